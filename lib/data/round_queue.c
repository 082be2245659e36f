#include "xperf/data/round_queue.h"

#include "xperf/data/cmdline.h"
#include "xperf/data/sideband.h"

/* Has room for the longest record, and stays below the size that malloc() maps on its own. */
#define COPIES_CAPACITY (96 << 10)

/* The memory of some runs: a batch of a stream, or copies that each follow their time. */
struct xp_run_block {
	struct xp_batch records;
	struct xp_stream *stream; /* NULL for copies */
	const struct xp_batch *held;
	size_t users;
	uint8_t copies[];
};

/* Records of a block whose times never fall. A run of copies can grow, so its end is not noted. */
struct xp_sorted_run {
	uint64_t time; /* of the record at the offset */
	uint64_t serial;
	struct xp_run_block *block;
	uint32_t offset, end;
};

static inline uint64_t record_time(const struct xp_recording *recording,
				   const struct xp_record *record)
{
	uint64_t time = 0;

	if (XP_LIKELY(record->type == PERF_RECORD_SAMPLE)) {
		const struct xp_recorded_event *event = xp_sample_event(recording, record);

		if (event && event->plan.time && record->size >= event->plan.head_size)
			time = xp_load_u64((const uint8_t *)record + event->plan.time);
	} else if (record->type == XP_RECORD_EVENT_UPDATE) {
		struct xp_cmdline_record cmdline;

		time = xp_cmdline_decode(record, &cmdline) ? cmdline.time : 0;
	} else {
		struct xp_trailer trailer;

		xp_trailer_decode(recording, record, &trailer);
		time = trailer.time;
	}
	return time == UINT64_MAX ? 0 : time;
}

uint64_t xp_record_time(const struct xp_recording *recording, const struct xp_record *record)
{
	return record_time(recording, record);
}

bool xp_recording_is_untimed(const struct xp_recording *recording)
{
	XP_VEC_FOREACH(event, &recording->events)
		if (!(*event)->plan.time || !(*event)->attr.sample_id_all)
			return true;
	return false;
}

static void release_block(struct xp_run_block *block)
{
	if (!block || --block->users)
		return;
	if (block->stream)
		block->stream->release(block->stream, block->held);
	free(block);
}

void xp_round_queue_deinit(struct xp_round_queue *queue)
{
	release_block(queue->popped);
	release_block(queue->filling);
	XP_VEC_FOREACH(run, &queue->heap)
		release_block(run->block);
	xp_vec_deinit(&queue->heap);
	*queue = (struct xp_round_queue){ 0 };
}

static bool precedes(const struct xp_sorted_run *a, const struct xp_sorted_run *b)
{
	return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

static void add_run(struct xp_round_queue *queue, struct xp_run_block *block, size_t offset,
		    size_t end, uint64_t time)
{
	const struct xp_sorted_run run = { time, queue->runs_added++, block, (uint32_t)offset,
					   (uint32_t)end };
	size_t slot = queue->heap.count;

	block->users++;
	xp_vec_push(&queue->heap, run);
	for (; slot && precedes(&run, &queue->heap.items[(slot - 1) / 2]); slot = (slot - 1) / 2)
		queue->heap.items[slot] = queue->heap.items[(slot - 1) / 2];
	queue->heap.items[slot] = run;
}

static void replace_first(struct xp_round_queue *queue, struct xp_sorted_run run)
{
	struct xp_sorted_run *heap = queue->heap.items;
	size_t slot = 0;

	for (size_t child; (child = 2 * slot + 1) < queue->heap.count; slot = child) {
		child += child + 1 < queue->heap.count && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &run))
			break;
		heap[slot] = heap[child];
	}
	heap[slot] = run;
}

void xp_round_queue_push(struct xp_round_queue *queue, const struct xp_record *record,
			 uint64_t time)
{
	const size_t size = record->size;
	struct xp_run_block *block = queue->filling;

	if (!block || block->records.size + sizeof(time) + size > COPIES_CAPACITY) {
		release_block(block);
		block = queue->filling = xp_realloc(NULL, 1, sizeof(*block) + COPIES_CAPACITY);
		*block = (struct xp_run_block){ .records.bytes = block->copies, .users = 1 };
		queue->run_is_open = false;
	}

	const size_t offset = block->records.size + sizeof(time);

	memcpy(mempcpy(block->copies + block->records.size, &time, sizeof(time)), record, size);
	/* A mapped file can change between the two readings of the size. */
	((struct xp_record *)(block->copies + offset))->size = (uint16_t)size;
	block->records.size = offset + size;
	if (!queue->run_is_open || time < queue->last_pushed_time)
		add_run(queue, block, offset, COPIES_CAPACITY, time);
	queue->run_is_open = true;
	queue->last_pushed_time = time;
	xp_round_queue_note_time(queue, time);
}

void xp_round_queue_hold_batch(struct xp_round_queue *queue, struct xp_stream *stream,
			       const struct xp_batch *batch)
{
	struct xp_run_block *block = XP_NEW(struct xp_run_block);
	const struct xp_record *record;
	uint64_t first_time = 0, previous = 0;
	size_t start = 0, at = 0;

	*block = (struct xp_run_block){
		.records = *batch, .stream = stream, .held = batch, .users = 1
	};
	for (; (record = xp_batch_record(batch, at)); at += record->size) {
		const uint64_t time = record_time(stream->recording, record);

		if (time < previous) {
			add_run(queue, block, start, at, first_time);
			start = at;
		}
		if (at == start)
			first_time = time;
		previous = time;
		xp_round_queue_note_time(queue, time);
		if (record->type == XP_RECORD_FINISHED_ROUND && batch->rounds)
			xp_round_queue_end_round(queue);
	}
	if (start < at)
		add_run(queue, block, start, at, first_time);
	release_block(block);
}

void xp_round_queue_end_round(struct xp_round_queue *queue)
{
	queue->safe_time = queue->newest_at_marker;
	queue->newest_at_marker = queue->newest_time;
}

/*
 * Yields the run's first record, which is NULL if a mapped file was changed meanwhile, and steps
 * over it. False if that ended the run.
 */
static inline bool advance(struct xp_sorted_run *run, struct xp_timed_record *first)
{
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a block is freed only after its last run */
	const struct xp_stream *stream = run->block->stream;
	const struct xp_batch *records = &run->block->records;

	*first = (struct xp_timed_record){ xp_batch_record(records, run->offset), run->time };
	if (XP_UNLIKELY(!first->record))
		return false;
	run->offset += first->record->size + (stream ? 0 : sizeof(run->time));

	const struct xp_record *next = xp_batch_record(records, run->offset);

	if (!next || run->offset >= run->end)
		return false;
	run->time = stream ? record_time(stream->recording, next)
			   : xp_load_u64((const uint8_t *)next - sizeof(run->time));
	return stream || run->time >= first->time;
}

bool xp_round_queue_pop(struct xp_round_queue *queue, uint64_t until, struct xp_timed_record *out)
{
	do {
		release_block(XP_TAKE(queue->popped));
		if (!queue->heap.count || queue->heap.items[0].time > until)
			return false;

		struct xp_sorted_run run = queue->heap.items[0];

		if (!advance(&run, out)) {
			if (run.block == queue->filling && run.offset >= run.block->records.size)
				queue->run_is_open = false;
			queue->popped = run.block;
			run = queue->heap.items[--queue->heap.count];
		}
		replace_first(queue, run);
	} while (!out->record);
	return true;
}

uint64_t xp_round_queue_oldest_time(const struct xp_round_queue *queue)
{
	return queue->heap.count ? queue->heap.items[0].time : UINT64_MAX;
}

static int by_serial(const void *left, const void *right)
{
	const struct xp_sorted_run *a = left, *b = right;

	return XP_COMPARE(a->serial, b->serial);
}

void xp_round_queue_list(const struct xp_round_queue *queue, struct xp_timed_records *out)
{
	XP_AUTO_VEC XP_VEC(struct xp_sorted_run) runs = { 0 };
	struct xp_timed_record next;

	XP_VEC_FOREACH(run, &queue->heap)
		xp_vec_push(&runs, *run);
	xp_vec_sort(&runs, by_serial);
	XP_VEC_FOREACH(run, &runs) {
		for (bool more = true; more;) {
			more = advance(run, &next);
			if (next.record)
				xp_vec_push(out, next);
		}
	}
}
