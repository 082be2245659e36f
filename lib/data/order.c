#include "xperf/data/order.h"

#include <inttypes.h>

#include "xperf/data/sideband.h"

struct xp_run_batch {
	struct xp_batch view;
	const struct xp_batch *held; /* NULL where the view is of a copy */
	uint64_t position;
	size_t runs;
};

/* Records of one batch that follow each other with times that never fall. */
struct xp_run {
	uint64_t time; /* of the record at `at` */
	struct xp_run_batch *batch;
	uint32_t at, end;
};

static void leave_batch(struct xp_order *order, struct xp_run_batch *batch)
{
	if (!batch || --batch->runs)
		return;
	if (batch->held)
		order->stream->release(order->stream, batch->held);
	else
		free((void *)batch->view.bytes);
	free(batch);
}

void xp_order_deinit(struct xp_order *order)
{
	leave_batch(order, XP_TAKE(order->spent));
	XP_VEC_FOREACH(run, &order->heap)
		leave_batch(order, run->batch);
	xp_vec_deinit(&order->heap);
}

static inline uint64_t time_of(const struct xp_order *order, const struct xp_run_batch *batch,
			       const struct xp_record *record)
{
	const uint8_t *bytes = (const uint8_t *)record;
	uint64_t time = 0;

	if (XP_UNLIKELY(order->untimed))
		return batch->position + (uint64_t)(bytes - batch->view.bytes);
	if (XP_LIKELY(record->type == PERF_RECORD_SAMPLE)) {
		const struct xp_recorded_event *event =
			xp_sample_event(order->stream->recording, record);

		if (event && event->plan.time && record->size >= event->plan.head_size)
			time = xp_load_u64(bytes + event->plan.time);
	} else {
		struct xp_trailer trailer = { 0 };

		xp_trailer_decode(order->stream->recording, record, &trailer);
		time = trailer.time;
	}
	return time == UINT64_MAX ? 0 : time;
}

static bool precedes(const struct xp_run *a, const struct xp_run *b)
{
	if (a->time != b->time)
		return a->time < b->time;
	return a->batch->position + a->at < b->batch->position + b->at;
}

static void add_run(struct xp_order *order, struct xp_run run)
{
	size_t slot = order->heap.count;

	if (run.at == run.end)
		return;
	run.batch->runs++;
	xp_vec_push(&order->heap, run);
	for (; slot && precedes(&run, &order->heap.items[(slot - 1) / 2]); slot = (slot - 1) / 2)
		order->heap.items[slot] = order->heap.items[(slot - 1) / 2];
	order->heap.items[slot] = run;
}

static void replace_first(struct xp_order *order, struct xp_run run)
{
	struct xp_run *heap = order->heap.items;
	size_t slot = 0;

	for (size_t child; (child = 2 * slot + 1) < order->heap.count; slot = child) {
		child += child + 1 < order->heap.count && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &run))
			break;
		heap[slot] = heap[child];
	}
	heap[slot] = run;
}

static void split_into_runs(struct xp_order *order, struct xp_run_batch *batch)
{
	struct xp_run run = { .batch = batch };
	const struct xp_record *record;
	uint64_t previous = 0;

	while ((record = xp_batch_record(&batch->view, run.end))) {
		const uint64_t time = time_of(order, batch, record);

		if (time < previous) {
			add_run(order, run);
			run.at = run.end;
		}
		if (run.at == run.end)
			run.time = time;
		run.end += record->size;
		previous = time;
		order->newest = XP_MAX(order->newest, time);
		if (record->type == XP_RECORD_FINISHED_ROUND && batch->view.rounds) {
			order->limit = XP_MAX(order->limit, order->newest_at_marker);
			order->newest_at_marker = order->newest;
		}
	}
	add_run(order, run);
}

struct xp_error *xp_order_read(struct xp_order *order, bool *more)
{
	const struct xp_batch *read = NULL;

	XP_TRY(order->stream->next(order->stream, &read));
	*more = read != NULL;
	if (!order->position)
		order->untimed = xp_recording_is_untimed(order->stream->recording);
	if (order->untimed || (!read && !order->live))
		xp_order_finish(order);
	if (!read)
		return NULL;
	struct xp_run_batch *batch = XP_NEW(struct xp_run_batch);

	*batch = (struct xp_run_batch){
		.view = { .bytes = read->bytes, .size = read->size, .rounds = read->rounds },
		.held = read,
		.position = order->position,
		.runs = 1,
	};
	order->position += read->size;
	if (order->live) {
		batch->view.bytes = xp_memdup(read->bytes, read->size);
		order->stream->release(order->stream, XP_TAKE(batch->held));
	}
	split_into_runs(order, batch);
	leave_batch(order, batch);
	return NULL;
}

void xp_order_finish(struct xp_order *order)
{
	order->limit = UINT64_MAX;
}

/* Yields NULL if the file was changed meanwhile. */
static const struct xp_record *pop_record(struct xp_order *order)
{
	struct xp_run run = order->heap.items[0];
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a batch is freed only after its last run */
	const struct xp_batch view = run.batch->view;
	const struct xp_record *record = xp_batch_record(&view, run.at);

	run.at = record ? run.at + record->size : run.end;
	const struct xp_record *next = run.at < run.end ? xp_batch_record(&view, run.at) : NULL;

	if (next) {
		run.time = time_of(order, run.batch, next);
	} else {
		order->spent = run.batch;
		run = order->heap.items[--order->heap.count];
	}
	replace_first(order, run);
	return record;
}

bool xp_order_take(struct xp_order *order, struct xp_ordered *out)
{
	do {
		leave_batch(order, XP_TAKE(order->spent));
		if (!order->heap.count || order->heap.items[0].time > order->limit)
			return false;
		out->time = order->heap.items[0].time;
		out->record = pop_record(order);
	} while (!out->record || out->record->type == XP_RECORD_FINISHED_ROUND);
	order->late += out->time && out->time < order->delivered;
	order->delivered = XP_MAX(order->delivered, out->time);
	return true;
}

void xp_order_notices(const struct xp_order *order, struct xp_notices *notices)
{
	if (order->late)
		xp_notice(notices,
			  "%" PRIu64 " records were written too late to be put in time order, and "
			  "follow newer ones",
			  order->late);
}
