#include "scanner.h"

#include <inttypes.h>

#include "feature.h"

enum {
	/* A shorter run of a mapped file is copied, to share a batch with what follows. */
	SHORTEST_RUN_IN_PLACE = 64 << 10,
	LARGEST_TRACING_DATA = 256 << 20,
	/* zstd can expand 30,000-fold, and what is no sample stays in memory. */
	MOST_EXPANSION = 200,
	FREE_EXPANSION = 32 << 20,
};

enum stop {
	STOP_SHORT,   /* the next record is not all there */
	STOP_CARRIER, /* the next record carries compressed records, or a payload past its size */
	STOP_DAMAGED,
	STOP_END_MARK,
};

void xp_scanner_init(struct xp_scanner *scanner, struct xp_recording *recording,
		     struct xp_data_files *files, bool unfinished)
{
	*scanner = (struct xp_scanner){ .recording = recording,
					.file = files->items,
					.files_end = files->items + files->count,
					.unfinished = unfinished };
}

void xp_scanner_deinit(struct xp_scanner *scanner)
{
	ZSTD_freeDStream(scanner->inflater.stream);
	xp_buf_deinit(&scanner->inflater.tail);
	xp_tool_records_deinit(&scanner->tool_records);
}

static bool is_carrier(uint32_t type)
{
	return type == XP_RECORD_COMPRESSED || type == XP_RECORD_COMPRESSED2 ||
	       type == XP_RECORD_TRACING_DATA || type == XP_RECORD_AUXTRACE;
}

/*
 * Steps over the samples of one size that start the bytes. The next address depends on a predicted
 * branch and not on a load, so the processor runs ahead through its cache misses. Without it, the
 * benchmark's `report` takes 5% longer.
 */
static size_t skip_equal_samples(const uint8_t *bytes, size_t size, size_t sample_size,
				 size_t *count)
{
	const struct xp_record *record;
	size_t at = 0;
	size_t samples = 0;

	do {
		at += sample_size;
		samples++;
		record = (const struct xp_record *)(bytes + at);
	} while (at + sample_size <= size && record->type == PERF_RECORD_SAMPLE &&
		 record->size == sample_size);
	*count += samples;
	return at;
}

static bool index_other(struct xp_scanner *scanner, struct xp_batch *batch,
			const struct xp_record *record, uint32_t type)
{
	struct xp_recording *recording = scanner->recording;

	if (type >= XP_RECORD_FIRST_USER &&
	    !xp_tool_records_apply(&scanner->tool_records, recording, record))
		return false;
	if (xp_record_type_name(type))
		recording->record_counts[type]++;
	else
		recording->unknown_records++;
	/* The files of a directory come one after another, so their markers promise nothing. */
	batch->rounds += type == XP_RECORD_FINISHED_ROUND && !recording->file.directory;
	return true;
}

/* For samples of mixed sizes. Without it, the benchmark's `sched latency` takes 4% longer. */
#define READ_AHEAD 2048

/* Indexes the whole records that start the bytes as the batch's next ones. Returns their size. */
static size_t index_records(struct xp_scanner *scanner, struct xp_batch *batch,
			    const uint8_t *bytes, size_t size, enum stop *stop)
{
	size_t at = 0;

	*stop = STOP_SHORT;
	while (size - at >= sizeof(struct xp_record) && *stop == STOP_SHORT) {
		const struct xp_record *record = (const struct xp_record *)(bytes + at);
		const struct xp_record header = *record;

		if (header.size > size - at)
			break;
		if (XP_LIKELY(header.type == PERF_RECORD_SAMPLE && header.size >= sizeof(header))) {
			__builtin_prefetch(bytes + at + READ_AHEAD);
			__builtin_prefetch(bytes + at + READ_AHEAD + 64);
			at += skip_equal_samples(bytes + at, size - at, header.size,
						 &batch->sample_count);
		} else if (header.size >= sizeof(header) && is_carrier(header.type)) {
			*stop = STOP_CARRIER;
		} else if (header.size < sizeof(header) ||
			   !index_other(scanner, batch, record, header.type)) {
			*stop = STOP_DAMAGED;
		} else {
			xp_vec_push(&batch->others, (uint32_t)(batch->size + at));
			at += header.size;
			if (scanner->tool_records.end_seen && scanner->unfinished)
				*stop = STOP_END_MARK;
		}
	}
	return at;
}

static void consume(struct xp_scanner *scanner, size_t size)
{
	xp_data_file_consume(scanner->file, size);
	scanner->bytes_read += size;
}

static void end_file(struct xp_scanner *scanner)
{
	if (scanner->inflater.tail.size)
		xp_recording_mark_incomplete(scanner->recording,
					     "%s ends inside a compressed record",
					     scanner->file->name);
	ZSTD_freeDStream(XP_TAKE(scanner->inflater.stream));
	xp_buf_resize(&scanner->inflater.tail, 0);
	scanner->inflater.busy = false;
	scanner->file++;
}

static void abandon_file(struct xp_scanner *scanner, const char *problem)
{
	const struct xp_data_file *file = scanner->file;

	xp_recording_mark_incomplete(scanner->recording, "%s %s at byte %" PRIu64, file->name,
				     problem, file->at);
	end_file(scanner);
}

static bool expands_too_far(struct xp_scanner *scanner, const struct xp_batch *batch, size_t first)
{
	for (size_t i = first; i < batch->others.count; i++)
		scanner->inflater.bytes_kept +=
			xp_batch_record(batch, batch->others.items[i])->size;
	return scanner->inflater.bytes_kept >
	       FREE_EXPANSION + MOST_EXPANSION * scanner->inflater.bytes_in;
}

static void inflate_some(struct xp_scanner *scanner, struct xp_pooled_batch *pooled)
{
	struct xp_buf *tail = &scanner->inflater.tail;
	ZSTD_inBuffer *input = &scanner->inflater.input;
	uint8_t *bytes = xp_batch_end(pooled);
	ZSTD_outBuffer output = { bytes, XP_BATCH_CAPACITY - pooled->batch.size, tail->size };
	enum stop stop;

	memcpy(bytes, xp_buf_text(tail), tail->size);
	if (ZSTD_isError(ZSTD_decompressStream(scanner->inflater.stream, &output, input))) {
		abandon_file(scanner, "has damaged compressed data that ends");
		return;
	}
	scanner->inflater.busy = input->pos < input->size || output.pos == output.size;

	const size_t earlier_others = pooled->batch.others.count;
	const size_t whole = index_records(scanner, &pooled->batch, bytes, output.pos, &stop);

	pooled->batch.size += whole;
	xp_buf_resize(tail, 0);
	xp_buf_append(tail, bytes + whole, output.pos - whole);
	if (stop != STOP_SHORT)
		abandon_file(scanner, "has a damaged record in the compressed data that ends");
	else if (expands_too_far(scanner, &pooled->batch, earlier_others))
		abandon_file(scanner, "expands more than 200-fold in records other than samples,");
}

static void start_inflating(struct xp_scanner *scanner, uint32_t type, struct xp_cursor body)
{
	if (type == XP_RECORD_COMPRESSED2)
		body = xp_cursor_part(&body, xp_cursor_u64(&body));
	if (body.overrun) {
		abandon_file(scanner, "has a damaged record that ends");
		return;
	}
	if (!scanner->inflater.stream)
		scanner->inflater.stream = ZSTD_createDStream();
	if (!scanner->inflater.stream)
		xp_out_of_memory();
	scanner->inflater.input = (ZSTD_inBuffer){ .src = body.at, .size = body.left };
	scanner->inflater.bytes_in += body.left;
	scanner->inflater.busy = true;
}

/* Steps over the bytes that follow a record outside its size, and keeps them if given a buffer. */
static struct xp_error *take_payload(struct xp_scanner *scanner, uint64_t size, struct xp_buf *kept)
{
	struct xp_data_file *file = scanner->file;

	while (size) {
		XP_TRY(xp_data_file_fill(file, 1));

		const struct xp_cursor bytes = xp_data_file_peek(file);
		const size_t part = XP_MIN(size, bytes.left);

		if (!part) {
			abandon_file(scanner, "ends inside a record");
			break;
		}
		if (kept)
			xp_buf_append(kept, bytes.at, part);
		consume(scanner, part);
		size -= part;
	}
	return NULL;
}

static struct xp_error *take_tracing_data(struct xp_scanner *scanner, struct xp_cursor body)
{
	const uint32_t size = xp_cursor_u32(&body);
	XP_AUTO_BUF struct xp_buf data = { 0 };

	/* simpleperf puts it inside the record. */
	if (body.left >= size) {
		xp_feature_read(scanner->recording, XP_FEATURE_TRACING_DATA,
				xp_cursor_part(&body, size));
		return NULL;
	}
	if (size > LARGEST_TRACING_DATA) {
		abandon_file(scanner, "has a damaged record that ends");
		return NULL;
	}
	XP_TRY(take_payload(scanner, size, &data));
	if (data.size == size)
		xp_feature_read(scanner->recording, XP_FEATURE_TRACING_DATA,
				xp_cursor_over(data.data, data.size));
	return NULL;
}

static struct xp_error *take_carrier(struct xp_scanner *scanner)
{
	struct xp_cursor bytes = xp_data_file_peek(scanner->file);
	struct xp_record header;

	xp_cursor_read(&bytes, &header, sizeof(header));

	struct xp_cursor body = xp_cursor_part(&bytes, header.size - sizeof(header));

	/* It was whole a moment ago, but a mapped file can change. */
	if (body.overrun || !is_carrier(header.type)) {
		abandon_file(scanner, "changed while it was being read,");
		return NULL;
	}
	scanner->recording->record_counts[header.type]++;
	consume(scanner, header.size);
	if (header.type == XP_RECORD_AUXTRACE)
		return take_payload(scanner, xp_cursor_u64(&body), NULL);
	if (header.type == XP_RECORD_TRACING_DATA)
		return take_tracing_data(scanner, body);
	start_inflating(scanner, header.type, body);
	return NULL;
}

/* For when no whole record is at hand. */
static struct xp_error *wait_for_more(struct xp_scanner *scanner)
{
	struct xp_data_file *file = scanner->file;
	const size_t had = xp_data_file_peek(file).left;

	XP_TRY(xp_data_file_fill(file, had + 1));
	if (xp_data_file_peek(file).left > had)
		return NULL;
	if (had)
		abandon_file(scanner, "ends inside the record");
	else
		end_file(scanner);
	return NULL;
}

static void add_run(struct xp_pooled_batch *pooled, const struct xp_data_file *file,
		    const uint8_t *bytes, size_t size)
{
	if (file->map && !pooled->batch.size && size >= SHORTEST_RUN_IN_PLACE) {
		pooled->map = file->map;
		pooled->batch.bytes = bytes;
	} else {
		memcpy(xp_batch_end(pooled), bytes, size);
	}
	pooled->batch.size += size;
}

/* Takes the batch or the file a step further. Sets `ready` if the batch should go as it is. */
static struct xp_error *read_some(struct xp_scanner *scanner, struct xp_pooled_batch *pooled,
				  bool *ready)
{
	const struct xp_data_file *file = scanner->file;
	const struct xp_cursor bytes = xp_data_file_peek(file);
	struct xp_batch *batch = &pooled->batch;
	enum stop stop;
	const size_t whole =
		index_records(scanner, batch, bytes.at,
			      XP_MIN(bytes.left, XP_BATCH_CAPACITY - batch->size), &stop);

	if (whole) {
		add_run(pooled, file, bytes.at, whole);
		consume(scanner, whole);
	}
	/* Whoever follows a live pipe gets each round without waiting for the next. */
	*ready = pooled->map || (!file->map && !whole && stop == STOP_SHORT && batch->rounds);
	if (stop == STOP_CARRIER)
		return take_carrier(scanner);
	if (stop == STOP_DAMAGED)
		abandon_file(scanner, "has a damaged record");
	else if (stop == STOP_END_MARK)
		end_file(scanner);
	else if (!whole && !*ready)
		return wait_for_more(scanner);
	return NULL;
}

struct xp_error *xp_scanner_fill(struct xp_scanner *scanner, struct xp_pooled_batch *pooled)
{
	for (bool ready = false; !ready && pooled->batch.size < XP_BATCH_TARGET &&
				 scanner->file < scanner->files_end;) {
		const struct xp_data_file *file = scanner->file;
		const uint64_t start = file->at;

		if (scanner->inflater.busy)
			inflate_some(scanner, pooled);
		else
			XP_TRY(read_some(scanner, pooled, &ready));
		/* Pages that were copied or decompressed are dropped as the file moves on. */
		if (file->map && !pooled->map &&
		    file->at / XP_BATCH_CAPACITY != start / XP_BATCH_CAPACITY) {
			const uint64_t from = start - XP_MIN(start, 2 * XP_BATCH_CAPACITY);

			xp_drop_pages(file->map, file->map + from, file->at - from);
		}
	}
	scanner->recording->record_counts[PERF_RECORD_SAMPLE] += pooled->batch.sample_count;
	if (!pooled->batch.size && scanner->tool_records.begin_seen &&
	    !scanner->tool_records.end_seen)
		xp_recording_mark_incomplete(scanner->recording, "its recorder did not finish it");
	return NULL;
}
