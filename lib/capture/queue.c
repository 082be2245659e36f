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
	bool was_rescued;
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

static void append(struct xp_batch_queue *queue, struct xp_live_batch *live, bool from_kernel)
{
	xp_batch_index(&live->batch);
	if (from_kernel) {
		queue->totals.records += live->batch.sample_count;
		XP_VEC_FOREACH(offset, &live->batch.others)
			tally(&queue->totals, xp_batch_record(&live->batch, *offset));
	}
	xp_vec_push(&queue->busy, live);
}

static void use_storage(struct xp_live_batch *live)
{
	live->batch.bytes = (const uint8_t *)live->storage.data;
	live->batch.size = live->storage.size;
}

static void make_own_copy(struct xp_live_batch *live)
{
	if (!live->storage.size)
		xp_buf_append(&live->storage, live->batch.bytes, live->batch.size);
	use_storage(live);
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
		use_storage(live);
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
	make_own_copy(live);

	uint8_t *bytes = (uint8_t *)live->storage.data;

	for (size_t at = 0; at < live->storage.size; at += record_size(bytes + at)) {
		const struct perf_event_header *header = (const void *)(bytes + at);

		if (header->type == PERF_RECORD_SAMPLE || header->type == PERF_RECORD_LOST)
			restore_id(queue, bytes + at + sizeof(*header));
		if (header->type != PERF_RECORD_SAMPLE)
			restore_id(queue, bytes + at + header->size - sizeof(uint64_t));
	}
	return live;
}

static uint64_t head_of(const struct xp_ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* It is full if the largest record would not fit. A ring has room for at least two. */
static void note_fill(struct xp_ring *ring)
{
	ring->was_full |=
		head_of(ring) - ring->control->data_tail + XP_MIN(ring->size / 2, UINT16_MAX) >=
		ring->size;
}

/* Lets the kernel overwrite what lies before the position. */
static void release_space(struct xp_ring *ring, uint64_t position)
{
	/* The ring is never fuller than now. */
	note_fill(ring);
	__atomic_store_n(&ring->control->data_tail, position, __ATOMIC_RELEASE);
}

bool xp_batch_queue_add_ring(struct xp_batch_queue *queue, struct xp_ring *ring)
{
	const size_t before = queue->busy.count;

	pthread_mutex_lock(&queue->lock);
	XP_VEC_FOREACH(live, &ring->rescued)
		append(queue, restore_ids(queue, *live), true);
	xp_vec_deinit(&ring->rescued);
	note_fill(ring);
	for (const uint64_t head = head_of(ring); ring->tail != head; ring->lent++)
		append(queue, restore_ids(queue, take_records(ring, head)), true);
	queue->totals.ring_filled |= ring->was_full;
	pthread_mutex_unlock(&queue->lock);
	return queue->busy.count > before;
}

/* A few large batches, however small the ring is. */
static void add_rescued(struct xp_ring *ring, const struct xp_batch *batch)
{
	if (!ring->rescued.count ||
	    xp_vec_last(&ring->rescued)->storage.size + batch->size > MOST_BATCH_BYTES)
		xp_vec_push(&ring->rescued, XP_NEW(struct xp_live_batch));

	struct xp_live_batch *live = xp_vec_last(&ring->rescued);

	xp_buf_append(&live->storage, batch->bytes, batch->size);
	use_storage(live);
	live->was_rescued = true;
}

void xp_batch_queue_rescue(struct xp_batch_queue *queue, struct xp_ring *ring, size_t limit)
{
	pthread_mutex_lock(&queue->lock);
	for (const uint64_t head = head_of(ring);
	     !ring->lent && ring->tail != head && queue->rescued_bytes < limit;) {
		struct xp_live_batch *taken = take_records(ring, head);

		add_rescued(ring, &taken->batch);
		queue->rescued_bytes += taken->batch.size;
		destroy_batch(taken);
		release_space(ring, ring->tail);
	}
	pthread_mutex_unlock(&queue->lock);
}

void xp_ring_drop_rescued(struct xp_ring *ring)
{
	XP_VEC_FOREACH(live, &ring->rescued)
		destroy_batch(*live);
	xp_vec_deinit(&ring->rescued);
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
	use_storage(live);
	append(queue, live, false);
}

bool xp_batch_queue_add_counts(struct xp_batch_queue *queue, struct xp_ring *ring)
{
	struct xp_buf counts = { 0 };
	struct xp_lost_record lost;

	xp_batch_queue_rescue(queue, ring, SIZE_MAX);
	pthread_mutex_lock(&queue->lock);
	XP_VEC_FOREACH(live, &ring->rescued) {
		struct xp_batch *batch = &(*live)->batch;

		queue->rescued_bytes -= batch->size;
		xp_batch_index(batch);
		XP_VEC_FOREACH(offset, &batch->others) {
			const struct xp_record *record = xp_batch_record(batch, *offset);

			if (record->type == PERF_RECORD_READ)
				xp_buf_append(&counts, record, record->size);
			else if (record->type == PERF_RECORD_LOST && xp_lost_decode(record, &lost))
				queue->lost_counts += lost.count;
		}
	}
	xp_ring_drop_rescued(ring);
	pthread_mutex_unlock(&queue->lock);

	const bool any = counts.size;

	xp_batch_queue_add_records(queue, &counts);
	return any;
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

/* The batch no longer lies in its ring. */
static void leave_ring(struct xp_batch_queue *queue, struct xp_live_batch *live)
{
	struct xp_ring *ring = XP_TAKE(live->ring);

	pthread_mutex_lock(&queue->lock);
	release_space(ring, --ring->lent ? oldest_position(queue, ring) : ring->tail);
	queue->totals.ring_filled |= ring->was_full;
	pthread_mutex_unlock(&queue->lock);
}

void xp_batch_queue_copy_out(struct xp_batch_queue *queue)
{
	for (size_t i = queue->yielded; i < queue->busy.count; i++) {
		struct xp_live_batch *live = queue->busy.items[i];

		if (!live->ring)
			continue;
		make_own_copy(live);
		leave_ring(queue, live);
	}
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
		leave_ring(queue, live);
	queue->rescued_bytes -= live->was_rescued ? live->batch.size : 0;
	destroy_batch(live);
}
