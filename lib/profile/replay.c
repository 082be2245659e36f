#include "xperf/profile/replay.h"

#include "xperf/data/order.h"

void xp_replay_deinit(struct xp_replay *replay)
{
	for (size_t i = replay->first_held; i < replay->held.count; i++)
		replay->stream->release(replay->stream, replay->held.items[i].batch);
	xp_vec_deinit(&replay->held);
	xp_vec_deinit(&replay->queue);
}

static uint64_t record_time(const struct xp_replay *replay, const struct xp_record *record,
			    uint64_t position)
{
	struct xp_trailer trailer = { 0 };

	if (replay->untimed)
		return position;
	xp_trailer_decode(replay->stream->recording, record, &trailer);
	return trailer.time == UINT64_MAX ? 0 : trailer.time;
}

static void hold(struct xp_replay *replay, const struct xp_batch *batch)
{
	struct xp_held_batch held = { .batch = batch, .position = replay->position };

	if (!replay->position)
		replay->untimed = xp_recording_is_untimed(replay->stream->recording);
	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = xp_batch_record(batch, *offset);

		if (!record || !xp_machine_takes(record->type))
			continue;
		const struct xp_queued_record queued = {
			.time = record_time(replay, record, held.position + *offset),
			.position = held.position + *offset,
			.record = record,
		};

		held.newest_time = XP_MAX(held.newest_time, queued.time);
		xp_vec_push(&replay->queue, queued);
		replay->unsorted = true;
	}
	replay->position += batch->size;
	replay->rounds += batch->rounds;
	held.rounds = replay->rounds;
	xp_vec_push(&replay->held, held);
}

static int compare_queued(const void *left, const void *right)
{
	const struct xp_queued_record *a = left, *b = right;

	return a->time != b->time ? XP_COMPARE(a->time, b->time)
				  : XP_COMPARE(a->position, b->position);
}

static void note_next_due(struct xp_replay *replay)
{
	replay->due = replay->first_queued < replay->queue.count
			      ? replay->queue.items[replay->first_queued].time
			      : UINT64_MAX;
}

static void sort_queue(struct xp_replay *replay)
{
	if (replay->unsorted) {
		xp_vec_drop_front(&replay->queue, replay->first_queued);
		xp_vec_sort(&replay->queue, compare_queued);
		replay->first_queued = 0;
		replay->unsorted = false;
	}
	note_next_due(replay);
}

void xp_replay_apply_until(struct xp_replay *replay, uint64_t time)
{
	while (replay->first_queued < replay->queue.count && replay->due <= time) {
		const struct xp_queued_record *queued =
			&replay->queue.items[replay->first_queued++];

		xp_machine_apply(replay->machine, queued->record, queued->time);
		note_next_due(replay);
	}
}

/* The queue points into the batch, so its records are applied before it goes. */
static void release_first(struct xp_replay *replay)
{
	const struct xp_held_batch *held = &replay->held.items[replay->first_held++];

	xp_replay_apply_until(replay, held->newest_time);
	replay->stream->release(replay->stream, held->batch);
	replay->handed_out = false;
	if (replay->first_held * 2 >= replay->held.count) {
		xp_vec_drop_front(&replay->held, replay->first_held);
		replay->first_held = 0;
	}
}

static bool first_is_ripe(const struct xp_replay *replay)
{
	return replay->first_held < replay->held.count &&
	       (replay->untimed ||
		replay->rounds >= replay->held.items[replay->first_held].rounds + 2);
}

struct xp_error *xp_replay_next(struct xp_replay *replay, const struct xp_batch **batch)
{
	if (replay->handed_out)
		release_first(replay);
	while (!replay->ended && !first_is_ripe(replay)) {
		const struct xp_batch *read = NULL;

		XP_TRY(replay->stream->next(replay->stream, &read));
		if (read)
			hold(replay, read);
		else if (replay->live)
			break;
		else
			replay->ended = true;
	}
	sort_queue(replay);
	replay->handed_out =
		replay->ended ? replay->first_held < replay->held.count : first_is_ripe(replay);
	*batch = replay->handed_out ? replay->held.items[replay->first_held].batch : NULL;
	return NULL;
}
