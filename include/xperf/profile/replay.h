/*
 * Orders only what needs it. Samples are handed out in file order, a batch at a time; the few other
 * records wait in a round queue and go into the machine by time, just before a sample needs them.
 * samples.h walks the samples of such a batch.
 *
 * A mapping can follow its samples in the file by up to one round. So a batch is held back until
 * two more round markers have been read: by then every record older than its samples is in the
 * queue. Without markers all batches are held until the stream ends.
 */
#pragma once

#include "xperf/data/round_queue.h"
#include "xperf/profile/machine.h"

struct xp_held_batch {
	const struct xp_batch *batch;
	uint64_t position;    /* in the stream */
	uint64_t rounds;      /* markers up to its end */
	uint64_t newest_time; /* of its queued records */
};

struct xp_replay {
	struct xp_machine *machine;
	struct xp_stream *stream;

	struct xp_held_batch current; /* the one that the caller has, if `batch` is set */
	XP_VEC(struct xp_held_batch) held;
	size_t first_held;
	struct xp_round_queue queue;
	uint64_t next_time; /* of the oldest queued record */
	uint64_t position, rounds;
	bool ended;
	bool untimed; /* some records have no time, so their position stands in for it */
};

/* A stage has no stream to read: it gives NULL, adds each batch, and releases them itself. */
void xp_replay_init(struct xp_replay *replay, struct xp_machine *machine, struct xp_stream *stream);
void xp_replay_deinit(struct xp_replay *replay);

/*
 * Takes the last batch back and reads on until it can yield the next. Yields NULL at the end, when
 * every record is applied, or when a live stream has run dry.
 */
XP_MUST_USE struct xp_error *xp_replay_next(struct xp_replay *replay,
					    const struct xp_batch **batch);

/*
 * Takes the last batch back, reads on until *count batches are safe or the stream has ended, and
 * applies their records. xp_replay_take() then yields those, and moves the list.
 */
XP_MUST_USE struct xp_error *
xp_replay_look_ahead(struct xp_replay *replay, const struct xp_held_batch **batches, size_t *count);

/* The steps of xp_replay_next(), for a stage. The batch has to last until it has been taken. */
void xp_replay_add(struct xp_replay *replay, const struct xp_batch *batch);
/* Nothing more will be added, so every batch is safe. */
void xp_replay_finish(struct xp_replay *replay);
/* The oldest batch, or NULL if that is not safe yet. */
const struct xp_batch *xp_replay_take(struct xp_replay *replay);

void xp_replay_apply_until(struct xp_replay *replay, uint64_t time);

/* Brings the machine up to a sample of the current batch. Returns the time to ask it with. */
static inline uint64_t xp_replay_reach(struct xp_replay *replay, const struct xp_record *sample,
				       uint64_t time)
{
	if (XP_UNLIKELY(replay->untimed))
		time = replay->current.position +
		       (uint64_t)((const uint8_t *)sample - replay->current.batch->bytes);
	if (XP_UNLIKELY(time >= replay->next_time))
		xp_replay_apply_until(replay, time);
	return time;
}
