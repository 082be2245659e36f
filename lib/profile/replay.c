#include "xperf/profile/replay.h"

void xp_replay_init(struct xp_replay *replay, struct xp_machine *machine, struct xp_stream *stream)
{
	*replay =
		(struct xp_replay){ .machine = machine, .stream = stream, .next_time = UINT64_MAX };
}

static void release(struct xp_replay *replay, const struct xp_batch *batch)
{
	if (batch && replay->stream)
		replay->stream->release(replay->stream, batch);
}

void xp_replay_deinit(struct xp_replay *replay)
{
	release(replay, replay->current.batch);
	for (size_t i = replay->first_held; i < replay->held.count; i++)
		release(replay, replay->held.items[i].batch);
	xp_vec_deinit(&replay->held);
	xp_round_queue_deinit(&replay->queue);
}

void xp_replay_add(struct xp_replay *replay, const struct xp_batch *batch)
{
	const struct xp_recording *recording = replay->machine->objects.recording;
	struct xp_held_batch held = { batch, replay->position, replay->rounds + batch->rounds, 0 };

	if (!replay->position)
		replay->untimed = xp_recording_is_untimed(recording);
	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = xp_batch_record(batch, *offset);

		if (!record || !(xp_machine_takes(record->type) || xp_record_is_cmdline(record)))
			continue;
		const uint64_t time = replay->untimed ? held.position + *offset
						      : xp_record_time(recording, record);

		held.newest_time = XP_MAX(held.newest_time, time);
		xp_round_queue_push(&replay->queue, record, time);
	}
	replay->next_time = xp_round_queue_oldest_time(&replay->queue);
	replay->position += batch->size;
	replay->rounds = held.rounds;
	xp_vec_push(&replay->held, held);
}

void xp_replay_finish(struct xp_replay *replay)
{
	replay->ended = true;
}

void xp_replay_apply_until(struct xp_replay *replay, uint64_t time)
{
	for (struct xp_timed_record next; xp_round_queue_pop(&replay->queue, time, &next);)
		xp_machine_apply(replay->machine, next.record, next.time);
	replay->next_time = xp_round_queue_oldest_time(&replay->queue);
}

static void take_back(struct xp_replay *replay)
{
	/* No sample may ever ask for the batch's own records, and they would pile up. */
	if (replay->current.batch)
		xp_replay_apply_until(replay, replay->current.newest_time);
	release(replay, XP_TAKE(replay->current.batch));
}

/* Whether the nth of the batches that are yet to be taken is there, and safe. */
static bool is_safe(const struct xp_replay *replay, size_t nth)
{
	const size_t index = replay->first_held + nth;

	return index < replay->held.count &&
	       (replay->ended || replay->untimed ||
		replay->rounds >= replay->held.items[index].rounds + XP_ROUNDS_HELD);
}

const struct xp_batch *xp_replay_take(struct xp_replay *replay)
{
	take_back(replay);
	if (!is_safe(replay, 0))
		return NULL;
	replay->current = replay->held.items[replay->first_held];
	if (++replay->first_held * 2 >= replay->held.count) {
		xp_vec_drop_front(&replay->held, replay->first_held);
		replay->first_held = 0;
	}
	return replay->current.batch;
}

static struct xp_error *read_until_safe(struct xp_replay *replay, size_t nth)
{
	take_back(replay);
	while (!is_safe(replay, nth) && !replay->ended) {
		const struct xp_batch *read = NULL;

		XP_TRY(replay->stream->next(replay->stream, &read));
		if (read)
			xp_replay_add(replay, read);
		else if (replay->stream->live)
			break;
		else
			xp_replay_finish(replay);
	}
	return NULL;
}

struct xp_error *xp_replay_next(struct xp_replay *replay, const struct xp_batch **batch)
{
	XP_TRY(read_until_safe(replay, 0));
	*batch = xp_replay_take(replay);
	return NULL;
}

struct xp_error *xp_replay_look_ahead(struct xp_replay *replay,
				      const struct xp_held_batch **batches, size_t *count)
{
	size_t safe = 0;

	XP_TRY(read_until_safe(replay, *count - 1));
	for (; safe < *count && is_safe(replay, safe); safe++)
		xp_replay_apply_until(replay,
				      replay->held.items[replay->first_held + safe].newest_time);
	*batches = safe ? &replay->held.items[replay->first_held] : NULL;
	*count = safe;
	return NULL;
}
