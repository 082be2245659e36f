#include "queue.h"

#include "xperf/data/built_batch.h"
#include "xperf/data/sideband.h"

/*
 * A ring gets its space back batch by batch, and what stages copy of one stays in the cache.
 * Without a limit, -a --off-cpu --call-graph unwind lost 10% to 54% beside pgbench; with it,
 * nothing.
 */
#define MOST_BATCH_BYTES ((size_t)1 << 20)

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
	xp_map_deinit(&queue->former_ids);
}

static void tally(struct xp_capture_totals *totals, const struct xp_record *record)
{
	struct xp_lost_record lost;

	totals->throttles += record->type == PERF_RECORD_THROTTLE;
	if ((record->type != PERF_RECORD_LOST && record->type != PERF_RECORD_LOST_SAMPLES) ||
	    !xp_lost_decode(record, &lost)) {
		totals->records++;
		return;
	}
	totals->records += lost.count;
	*(lost.samples ? &totals->dropped : &totals->lost) += lost.count;
}

static void append(struct xp_batch_queue *queue, struct xp_live_batch *live)
{
	xp_batch_index(&live->batch);
	if (live->ring) {
		queue->totals.records += live->batch.sample_count;
		XP_VEC_FOREACH(offset, &live->batch.others)
			tally(&queue->totals, xp_batch_record(&live->batch, *offset));
	}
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
	const size_t most = XP_MIN(room, MOST_BATCH_BYTES);
	const uint8_t *start = ring->data + offset;
	struct xp_live_batch *live = XP_NEW(struct xp_live_batch);

	live->ring = ring;
	live->position = ring->tail;
	live->batch.bytes = start;
	live->batch.size = unread > most ? whole_records_within(start, most) : unread;
	if (!live->batch.size) {
		xp_buf_append(&live->storage, start, room);
		xp_buf_append(&live->storage, ring->data, record_size(start) - room);
		live->batch.bytes = (const uint8_t *)live->storage.data;
		live->batch.size = live->storage.size;
	}
	ring->tail += live->batch.size;
	return live;
}

static void restore_id(const struct xp_batch_queue *queue, uint8_t *word)
{
	const uint64_t *former = xp_map_find(&queue->former_ids, xp_load_u64(word));

	if (former)
		memcpy(word, former, sizeof(*former));
}

/* With several events, a sample starts with its id, and any other record ends with it. */
static struct xp_live_batch *restore_ids(const struct xp_batch_queue *queue,
					 struct xp_live_batch *live)
{
	if (!queue->former_ids.count)
		return live;
	if (!live->storage.size)
		xp_buf_append(&live->storage, live->batch.bytes, live->batch.size);

	uint8_t *bytes = (uint8_t *)live->storage.data;

	for (size_t at = 0; at < live->storage.size; at += record_size(bytes + at)) {
		const struct perf_event_header *header = (const void *)(bytes + at);

		if (header->type == PERF_RECORD_SAMPLE || header->type == PERF_RECORD_LOST)
			restore_id(queue, bytes + at + sizeof(*header));
		if (header->type != PERF_RECORD_SAMPLE)
			restore_id(queue, bytes + at + header->size - sizeof(uint64_t));
	}
	live->batch.bytes = bytes;
	return live;
}

/* It is full if the largest record would not fit. A ring has room for at least two. */
static void note_fill(struct xp_batch_queue *queue, const struct xp_ring *ring)
{
	const uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED);

	queue->totals.ring_filled |=
		head - ring->control->data_tail + XP_MIN(ring->size / 2, UINT16_MAX) >= ring->size;
}

bool xp_batch_queue_add_ring(struct xp_batch_queue *queue, struct xp_ring *ring)
{
	const uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	const bool any = ring->tail != head;

	note_fill(queue, ring);
	while (ring->tail != head)
		append(queue, restore_ids(queue, take_records(ring, head)));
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

const struct xp_batch *xp_batch_queue_at(const struct xp_batch_queue *queue, size_t index)
{
	return &queue->busy.items[index]->batch;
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
	/* The ring is never fuller than now. */
	note_fill(queue, ring);
	__atomic_store_n(&ring->control->data_tail, oldest_position(queue, ring), __ATOMIC_RELEASE);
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
