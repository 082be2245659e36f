#include "queue.h"

#include "xperf/data/built_batch.h"
#include "xperf/data/sideband.h"

struct xp_live_batch {
	struct xp_batch batch;
	struct xp_ring *ring; /* or NULL */
	uint64_t position;    /* where it starts in the ring */
	struct xp_buf storage;
};

static void destroy_batch(struct xp_live_batch *live)
{
	xp_vec_deinit(&live->batch.others);
	xp_buf_deinit(&live->storage);
	free(live);
}

void xp_batch_queue_deinit(struct xp_batch_queue *queue)
{
	XP_VEC_FOREACH(live, &queue->busy)
		destroy_batch(*live);
	XP_VEC_FOREACH(live, &queue->spare)
		destroy_batch(*live);
	xp_vec_deinit(&queue->busy);
	xp_vec_deinit(&queue->spare);
}

static struct xp_live_batch *append_batch(struct xp_batch_queue *queue, struct xp_ring *ring)
{
	struct xp_live_batch *live = queue->spare.count ? queue->spare.items[--queue->spare.count]
							: XP_NEW(struct xp_live_batch);

	live->ring = ring;
	live->position = ring ? ring->tail : 0;
	xp_vec_push(&queue->busy, live);
	return live;
}

static void tally(struct xp_capture_totals *totals, const struct xp_record *record)
{
	struct xp_lost_record lost;

	if (record->type == PERF_RECORD_THROTTLE)
		totals->throttles++;
	else if (record->type == PERF_RECORD_LOST && xp_lost_decode(record, &lost))
		totals->lost += lost.count;
	else if (record->type == PERF_RECORD_LOST_SAMPLES && xp_lost_decode(record, &lost))
		totals->dropped += lost.count;
}

static void index_batch(struct xp_batch_queue *queue, struct xp_live_batch *live)
{
	xp_batch_index(&live->batch);
	if (live->ring)
		XP_VEC_FOREACH(offset, &live->batch.others)
			tally(&queue->totals, xp_batch_record(&live->batch, *offset));
}

bool xp_batch_queue_add_ring(struct xp_batch_queue *queue, struct xp_ring *ring)
{
	if (!xp_ring_refresh(ring))
		return false;
	while (ring->tail != ring->head) {
		struct xp_live_batch *live = append_batch(queue, ring);
		const void *records;

		live->batch.size = xp_ring_take(ring, &live->storage, &records);
		live->batch.bytes = records;
		index_batch(queue, live);
	}
	return true;
}

void xp_batch_queue_add_records(struct xp_batch_queue *queue, struct xp_buf *records)
{
	if (!records->size)
		return;

	struct xp_live_batch *live = append_batch(queue, NULL);

	xp_buf_deinit(&live->storage);
	live->storage = *records;
	*records = (struct xp_buf){ 0 };
	live->batch.bytes = (const uint8_t *)live->storage.data;
	live->batch.size = live->storage.size;
	index_batch(queue, live);
}

const struct xp_batch *xp_batch_queue_next(struct xp_batch_queue *queue)
{
	return queue->yielded < queue->busy.count ? &queue->busy.items[queue->yielded++]->batch
						  : NULL;
}

static uint64_t oldest_position(const struct xp_batch_queue *queue, const struct xp_ring *ring)
{
	XP_VEC_FOREACH(live, &queue->busy) {
		if ((*live)->ring == ring)
			return (*live)->position;
	}
	return ring->tail;
}

void xp_batch_queue_release(struct xp_batch_queue *queue, const struct xp_batch *batch)
{
	struct xp_live_batch **slot = queue->busy.items;

	while (&(*slot)->batch != batch)
		slot++;

	struct xp_live_batch *live = *slot;

	for (; slot < &xp_vec_last(&queue->busy); slot++)
		slot[0] = slot[1];
	queue->busy.count--;
	queue->yielded--;
	xp_vec_push(&queue->spare, live);
	if (!live->ring)
		return;
	/* Only a release empties a ring, so it is never fuller than now. */
	queue->totals.ring_filled |= xp_ring_is_full(live->ring);
	xp_ring_release(live->ring, oldest_position(queue, live->ring));
}
