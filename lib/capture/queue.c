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
	xp_vec_deinit(&queue->busy);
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

static void append(struct xp_batch_queue *queue, struct xp_live_batch *live)
{
	xp_batch_index(&live->batch);
	if (live->ring)
		XP_VEC_FOREACH(offset, &live->batch.others)
			tally(&queue->totals, xp_batch_record(&live->batch, *offset));
	xp_vec_push(&queue->busy, live);
}

/* Records are aligned to 8 bytes, so a header never wraps. */
static size_t record_size(const uint8_t *record)
{
	return ((const struct perf_event_header *)record)->size;
}

static size_t whole_records_within(const uint8_t *start, size_t room)
{
	size_t size = 0;

	while (size < room && size + record_size(start + size) <= room)
		size += record_size(start + size);
	return size;
}

/* The next run of whole records. Only the one record that wraps around the end is copied. */
static struct xp_live_batch *take_records(struct xp_ring *ring, uint64_t head)
{
	const size_t offset = ring->tail & (ring->size - 1);
	const size_t room = ring->size - offset, unread = head - ring->tail;
	const uint8_t *start = ring->data + offset;
	struct xp_live_batch *live = XP_NEW(struct xp_live_batch);

	live->ring = ring;
	live->position = ring->tail;
	live->batch.bytes = start;
	live->batch.size = unread > room ? whole_records_within(start, room) : unread;
	if (!live->batch.size) {
		xp_buf_append(&live->storage, start, room);
		xp_buf_append(&live->storage, ring->data, record_size(start) - room);
		live->batch.bytes = (const uint8_t *)live->storage.data;
		live->batch.size = live->storage.size;
	}
	ring->tail += live->batch.size;
	return live;
}

bool xp_batch_queue_add_ring(struct xp_batch_queue *queue, struct xp_ring *ring)
{
	const uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	const bool any = ring->tail != head;

	while (ring->tail != head)
		append(queue, take_records(ring, head));
	return any;
}

void xp_batch_queue_add_records(struct xp_batch_queue *queue, struct xp_buf *records)
{
	if (!records->size) {
		xp_buf_deinit(records);
		return;
	}

	struct xp_live_batch *live = XP_NEW(struct xp_live_batch);

	live->storage = *records;
	*records = (struct xp_buf){ 0 };
	live->batch.bytes = (const uint8_t *)live->storage.data;
	live->batch.size = live->storage.size;
	append(queue, live);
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

/* Lets the kernel overwrite what no batch holds any more. */
static void release_space(struct xp_batch_queue *queue, struct xp_ring *ring)
{
	struct perf_event_mmap_page *control = ring->control;
	const uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_RELAXED);

	/* The ring is never fuller than now. It is full if the largest record would not fit. */
	queue->totals.ring_filled |= head - control->data_tail + UINT16_MAX >= ring->size;
	__atomic_store_n(&control->data_tail, oldest_position(queue, ring), __ATOMIC_RELEASE);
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
	if (live->ring)
		release_space(queue, live->ring);
	destroy_batch(live);
}
