/* The batches of a capture, from when they are queued until they are released. */
#pragma once

#include <pthread.h>

#include "xperf/base/map.h"
#include "xperf/capture/capture.h"

/* A ring buffer that the kernel writes records to. */
struct xp_ring {
	struct perf_event_mmap_page *control; /* NULL while unmapped */
	const uint8_t *data;
	uint64_t size;
	uint64_t tail; /* where the queued and the rescued records end */
	size_t lent;   /* how many batches lie in it */
	bool was_full;
	XP_VEC(struct xp_live_batch *) rescued;
};

/* A zeroed one is empty. */
struct xp_batch_queue {
	XP_VEC(struct xp_live_batch *) busy; /* oldest first */
	size_t yielded;			     /* how many of those have left the queue */
	struct xp_capture_totals totals;     /* of all that was queued */
	uint64_t lost_counts;		     /* in the rings of twins */
	/* A recording cannot gain ids, so an event that is opened again goes by its former ones. */
	XP_MAP(uint64_t, uint64_t) former_ids;
	pthread_mutex_t lock; /* of the rings' state, which xp_batch_queue_rescue() shares */
	_Atomic size_t rescued_bytes; /* until they are released */
};

void xp_batch_queue_deinit(struct xp_batch_queue *queue);

/* Queues what the ring holds, and tells whether there was anything. */
bool xp_batch_queue_add_ring(struct xp_batch_queue *queue, struct xp_ring *ring);
/* Likewise for the ring of a twin. What that loses is no sample, and stays out of the stream. */
bool xp_batch_queue_add_counts(struct xp_batch_queue *queue, struct xp_ring *ring);
/* Takes the buffer's records and leaves it empty. */
void xp_batch_queue_add_records(struct xp_batch_queue *queue, struct xp_buf *records);

/* Copies the batches that have not left the queue out of their rings, and frees that space. */
void xp_batch_queue_copy_out(struct xp_batch_queue *queue);
/*
 * For another thread: copies what the ring holds, for xp_batch_queue_add_ring() to find, unless a
 * batch lies in it or the copies have reached the limit.
 */
void xp_batch_queue_rescue(struct xp_batch_queue *queue, struct xp_ring *ring, size_t limit);
/* Frees what was rescued and never queued. */
void xp_ring_drop_rescued(struct xp_ring *ring);

/* One of `busy`. */
const struct xp_batch *xp_batch_queue_at(const struct xp_batch_queue *queue, size_t index);
/* NULL if the queue is empty. */
const struct xp_batch *xp_batch_queue_next(struct xp_batch_queue *queue);
void xp_batch_queue_release(struct xp_batch_queue *queue, const struct xp_batch *batch);
