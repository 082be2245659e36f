/*
 * Holds records until no older one can still come, and gives them back in time order.
 *
 * A recorder reads its rings one after another and then writes a round marker. So a record can
 * follow newer ones of another ring, but after marker n nothing comes that is older than the newest
 * record before marker n - 1: that is the queue's safe time.
 *
 *	for each record:	xp_round_queue_push(&queue, record, time);
 *	for each marker:	xp_round_queue_end_round(&queue);
 *				while (xp_round_queue_pop(&queue, queue.safe_time, &next))
 *					...
 *
 * Each ring writes in time order, so the records form a few sorted runs, and the heap has an entry
 * per run, not per record. Records of equal time keep their order. A zeroed queue is empty.
 */
#pragma once

#include "xperf/data/stream.h"

/* A record is safe at the latest when this many markers have followed it. */
#define XP_ROUNDS_HELD 2

struct xp_timed_record {
	const struct xp_record *record;
	uint64_t time;
};

XP_VEC_TYPE(xp_timed_records, struct xp_timed_record);

struct xp_round_queue {
	uint64_t safe_time;
	uint64_t newest_time; /* of all that was pushed or noted */

	uint64_t newest_at_marker;
	XP_VEC(struct xp_sorted_run) heap;
	uint64_t runs_added;
	struct xp_run_block *filling; /* takes the copies */
	bool run_is_open; /* the last copy is still queued, so the next may join its run */
	uint64_t last_pushed_time;
	struct xp_run_block *popped; /* keeps the record that the caller has */
};

void xp_round_queue_deinit(struct xp_round_queue *queue);

/* Copies the record. */
void xp_round_queue_push(struct xp_round_queue *queue, const struct xp_record *record,
			 uint64_t time);
/*
 * Queues a whole batch where it lies, by xp_record_time(), and ends a round at each of its markers,
 * which are queued too. The batch goes back to the stream after its last record.
 */
void xp_round_queue_hold_batch(struct xp_round_queue *queue, struct xp_stream *stream,
			       const struct xp_batch *batch);
void xp_round_queue_end_round(struct xp_round_queue *queue);

/* Keeps the safe time moving by a record that is not queued. */
static inline void xp_round_queue_note_time(struct xp_round_queue *queue, uint64_t time)
{
	queue->newest_time = XP_MAX(queue->newest_time, time);
}

/*
 * Takes the oldest record, unless it is newer than `until`: the safe time, or UINT64_MAX once the
 * rings are known to be empty. The record lasts until the next pop.
 */
bool xp_round_queue_pop(struct xp_round_queue *queue, uint64_t until, struct xp_timed_record *out);
/* UINT64_MAX if the queue is empty. */
uint64_t xp_round_queue_oldest_time(const struct xp_round_queue *queue);
/* Appends what is queued, in the order in which it came. The records last until the next pop. */
void xp_round_queue_list(const struct xp_round_queue *queue, struct xp_timed_records *out);

/* 0 for a record that has none, or that a tool made up, unless it is a command line. */
uint64_t xp_record_time(const struct xp_recording *recording, const struct xp_record *record);
/* Whether some records lack a time, so that only their order in the stream is known. */
bool xp_recording_is_untimed(const struct xp_recording *recording);
