/*
 * Orders only what needs it. Samples are handed out in file order, a batch at a time; the few other
 * records wait in a queue and go into the machine by time, just before a sample needs them.
 *
 * A mapping can follow its samples in the file by up to one round. So a batch is held back until
 * two more round markers have been read: by then every record older than its samples is in the
 * queue. Without markers all batches are held until the stream ends.
 */
#pragma once

#include "xperf/data/stream.h"
#include "xperf/profile/machine.h"

struct xp_queued_record {
	uint64_t time;
	uint64_t position; /* in the stream */
	const struct xp_record *record;
};

struct xp_held_batch {
	const struct xp_batch *batch;
	uint64_t position;
	uint64_t rounds;      /* markers up to its end */
	uint64_t newest_time; /* of its queued records */
};

/* Set the first three, and zero the rest. */
struct xp_replay {
	struct xp_stream *stream;
	struct xp_machine *machine;
	bool live; /* where the stream runs dry, the batches of its last round stay held */

	XP_VEC(struct xp_held_batch) held;
	size_t first_held;
	bool handed_out; /* the first held batch is with the caller */
	XP_VEC(struct xp_queued_record) queue;
	size_t first_queued;
	bool unsorted;
	uint64_t due; /* the time of the first queued record */
	uint64_t position, rounds;
	bool ended;
	bool untimed; /* some records have no time, so the order of the file stands in for it */
};

void xp_replay_deinit(struct xp_replay *replay);

/* Takes the last batch back and yields the next; NULL at the end, when every record is applied. */
XP_MUST_USE struct xp_error *xp_replay_next(struct xp_replay *replay,
					    const struct xp_batch **batch);

void xp_replay_apply_until(struct xp_replay *replay, uint64_t time);

/*
 * Brings the machine up to the sample at that offset in the batch; returns the time to ask it with.
 */
static inline uint64_t xp_replay_reach(struct xp_replay *replay, uint64_t time, size_t offset)
{
	if (XP_UNLIKELY(replay->untimed))
		time = replay->held.items[replay->first_held].position + offset;
	if (XP_UNLIKELY(time >= replay->due))
		xp_replay_apply_until(replay, time);
	return time;
}
