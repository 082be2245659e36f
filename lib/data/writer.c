#include "xperf/data/writer.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "describe.h"
#include "destination.h"

enum {
	BUFFER_LIMIT = 256 << 10,
	/* From this size on, bytes are not copied first: 33 ms less for 160 MB of stack copies. */
	DIRECT_WRITE_SIZE = 32 << 10,
	/* Even if it does not compress at all, this much fits in one record. */
	COMPRESSION_STEP = 60 << 10,
};

struct xp_writer {
	struct xp_destination destination;
	struct xp_description description;
	bool pipe;
	struct xp_buf ready; /* as it will be in the file */
	struct xp_buf plain; /* records still to be compressed */
	ZSTD_CCtx *compressor;
	bool compressing;
	unsigned int markers_due;
	struct xp_writer_totals totals;
	int failure; /* the errno of the write that failed */
};

struct xp_error *xp_writer_create(const struct xp_writer_options *options, struct xp_writer **out)
{
	struct xp_writer *writer = XP_NEW(struct xp_writer);
	struct xp_error *error = xp_destination_init(&writer->destination, options->path);

	if (error) {
		xp_writer_destroy(writer);
		return error;
	}
	writer->destination.directory = options->directory;
	writer->pipe = options->pipe || !writer->destination.path;
	writer->description.compression_level = (uint32_t)options->compression_level;
	if (options->compression_level) {
		writer->compressor = ZSTD_createCCtx();
		if (!writer->compressor)
			xp_out_of_memory();
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
				       options->compression_level);
	}
	*out = writer;
	return NULL;
}

void xp_writer_destroy(struct xp_writer *writer)
{
	if (!writer)
		return;
	xp_destination_deinit(&writer->destination);
	xp_buf_deinit(&writer->description.more_binaries);
	xp_buf_deinit(&writer->ready);
	xp_buf_deinit(&writer->plain);
	ZSTD_freeCCtx(writer->compressor);
	free(writer);
}

static bool lacks_room(const struct xp_writer *writer)
{
	return writer->failure == ENOSPC || writer->failure == EDQUOT || writer->failure == EFBIG;
}

static struct xp_error *status(const struct xp_writer *writer)
{
	if (!writer->failure)
		return NULL;

	struct xp_error *error =
		xp_error_os(writer->failure, "cannot write %s", writer->destination.name);

	if (!lacks_room(writer))
		return error;
	return xp_error_remedy(error, "make room, or have 'xperf record' write less: with -z, or "
				      "at a lower rate");
}

static void write_bytes(struct xp_writer *writer, const void *bytes, size_t size)
{
	if (writer->failure)
		return;

	XP_AUTO_ERROR struct xp_error *error =
		xp_write_all(writer->destination.fd, writer->destination.name, bytes, size);

	if (error)
		writer->failure = error->code;
	else
		writer->totals.file_bytes += size;
}

static void write_header(struct xp_writer *writer)
{
	const struct xp_file_header *header = &writer->description.header;

	if (!writer->failure && pwrite(writer->destination.fd, header, sizeof(*header), 0) < 0)
		writer->failure = errno;
}

/* The header follows the data, so that perf too reads a file whose recorder is killed. */
static void write_records(struct xp_writer *writer, const void *records, size_t size)
{
	struct xp_section *data = &writer->description.header.data;

	if (!size)
		return;
	write_bytes(writer, records, size);
	if (writer->pipe)
		return;
	data->size = writer->totals.file_bytes - data->offset;
	write_header(writer);
}

static void write_ready(struct xp_writer *writer)
{
	write_records(writer, writer->ready.data, writer->ready.size);
	xp_buf_resize(&writer->ready, 0);
}

static void compress_step(struct xp_writer *writer, const void *bytes, size_t size)
{
	struct xp_record *record = xp_buf_reserve(&writer->ready, XP_RECORD_MAX_SIZE);
	ZSTD_outBuffer output = { record, XP_RECORD_MAX_SIZE, sizeof(*record) };
	ZSTD_inBuffer input = { .src = bytes, .size = size };

	/* With room for the worst case, only an allocation can fail. */
	if (ZSTD_compressStream2(writer->compressor, &output, &input, ZSTD_e_flush))
		xp_out_of_memory();
	*record = (struct xp_record){ .type = XP_RECORD_COMPRESSED, .size = (uint16_t)output.pos };
	xp_buf_resize(&writer->ready, writer->ready.size + output.pos);
	writer->totals.before_compression += size;
	writer->totals.after_compression += output.pos;
}

static void compress_plain(struct xp_writer *writer)
{
	for (size_t at = 0; at < writer->plain.size; at += COMPRESSION_STEP)
		compress_step(writer, writer->plain.data + at,
			      XP_MIN(writer->plain.size - at, COMPRESSION_STEP));
	xp_buf_resize(&writer->plain, 0);
}

static void add_marker(struct xp_writer *writer, uint32_t type)
{
	compress_plain(writer);
	xp_record_end(&writer->ready, xp_record_begin(&writer->ready, type, 0));
}

struct xp_error *xp_writer_flush(struct xp_writer *writer)
{
	compress_plain(writer);
	write_ready(writer);
	return status(writer);
}

struct xp_error *xp_writer_begin(struct xp_writer *writer, const struct xp_recording *recording)
{
	writer->description.recording = recording;
	if (writer->pipe)
		return xp_describe_pipe_start(&writer->description, &writer->ready);
	xp_describe_file_start(&writer->description, &writer->ready);
	return NULL;
}

struct xp_error *xp_writer_add(struct xp_writer *writer, const void *records, size_t size)
{
	/* A reader holds a record until the second marker after it, and a pipe's reader waits. */
	if (size)
		writer->markers_due = writer->pipe ? 2 : 1;
	if (!writer->compressing && size >= DIRECT_WRITE_SIZE) {
		write_ready(writer);
		write_records(writer, records, size);
	} else {
		xp_buf_append(writer->compressing ? &writer->plain : &writer->ready, records, size);
	}
	if (writer->plain.size + writer->ready.size >= BUFFER_LIMIT)
		return xp_writer_flush(writer);
	return status(writer);
}

struct xp_error *xp_writer_copy(struct xp_writer *writer, const struct xp_batch *batch)
{
	struct xp_description *description = &writer->description;
	size_t from = 0;

	if (writer->pipe)
		xp_describe_pipe_binaries(description, &writer->ready);
	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = xp_batch_record(batch, *offset);

		if (!record || *offset < from ||
		    !(xp_is_void_marker(batch, record) || xp_describes(description, record)))
			continue;
		XP_TRY(xp_writer_add(writer, batch->bytes + from, *offset - from));
		from = XP_MIN(*offset + record->size, batch->size);
	}
	description->is_under_way = true;
	return xp_writer_add(writer, batch->bytes + from, batch->size - from);
}

struct xp_error *xp_writer_end_startup(struct xp_writer *writer)
{
	add_marker(writer, XP_RECORD_FINISHED_INIT);
	writer->markers_due = 0;
	writer->compressing = writer->compressor;
	return xp_writer_flush(writer);
}

struct xp_error *xp_writer_commit(struct xp_writer *writer)
{
	XP_TRY(xp_writer_flush(writer));
	return xp_destination_commit(&writer->destination);
}

struct xp_error *xp_writer_end_round(struct xp_writer *writer)
{
	if (writer->markers_due) {
		writer->markers_due--;
		add_marker(writer, XP_RECORD_FINISHED_ROUND);
	}
	return status(writer);
}

void xp_writer_list_binary(struct xp_writer *writer, const struct xp_recorded_binary *binary)
{
	xp_build_id_write(binary, &writer->description.more_binaries);
}

static void write_features(struct xp_writer *writer)
{
	const uint64_t compressed = writer->totals.after_compression;

	if (compressed)
		writer->description.compression_ratio =
			(uint32_t)((writer->totals.before_compression + compressed / 2) /
				   compressed);
	xp_describe_file_end(&writer->description, &writer->ready);
	write_bytes(writer, writer->ready.data, writer->ready.size);
	xp_buf_resize(&writer->ready, 0);
	write_header(writer);
	/* A network file system reports failed writes when a descriptor is closed. */
	const int copy = dup(writer->destination.fd);

	if (copy >= 0 && close(copy) && !writer->failure)
		writer->failure = errno;
}

struct xp_error *xp_writer_finish(struct xp_writer *writer)
{
	compress_plain(writer);
	if (writer->pipe)
		xp_describe_pipe_binaries(&writer->description, &writer->ready);
	xp_describe_mark(XP_MESSAGE_END, &writer->ready);
	write_ready(writer);
	if (!writer->pipe)
		write_features(writer);
	return xp_writer_commit(writer);
}

uint64_t xp_writer_restart(struct xp_writer *writer)
{
	const struct xp_writer_totals totals = writer->totals;
	const int fd = writer->destination.fd;
	const off_t room = writer->pipe || !lacks_room(writer) ? 0 : lseek(fd, 0, SEEK_CUR);

	if (room <= 0 || ftruncate(fd, 0) || lseek(fd, 0, SEEK_SET))
		return 0;
	xp_buf_resize(&writer->ready, 0);
	xp_buf_resize(&writer->plain, 0);
	xp_buf_resize(&writer->description.more_binaries, 0);
	if (writer->compressor)
		ZSTD_CCtx_reset(writer->compressor, ZSTD_reset_session_only);
	writer->compressing = false;
	writer->failure = 0;
	writer->totals = (struct xp_writer_totals){ .restarts = totals.restarts + 1 };
	if (!totals.after_compression)
		return (uint64_t)room;
	return (uint64_t)((double)room * (double)totals.before_compression /
			  (double)totals.after_compression);
}

struct xp_error *xp_writer_move(struct xp_writer *writer, const char *suffix, bool replace)
{
	return xp_destination_move(&writer->destination, suffix, replace);
}

const char *xp_writer_path(const struct xp_writer *writer)
{
	return writer->destination.moved;
}

bool xp_writer_is_pipe(const struct xp_writer *writer)
{
	return writer->pipe;
}

struct xp_writer_totals xp_writer_totals(const struct xp_writer *writer)
{
	return writer->totals;
}
