/*
 * The steps that every use of a sample begins with: find its event, decode it, bring the machine up
 * to its time, and find its thread. This iterator gives the samples of a batch in file order;
 * sequence.h gives all records in time order.
 *
 *	struct xp_sample_iterator samples = xp_replay_samples(replay);
 *	struct xp_resolved_record sample = { 0 };
 *
 *	while (xp_samples_next(&samples, XP_DECODE_ALL, &sample))
 *		...
 *
 * All of it is inlined: it is the loop of a report, where a field that is not used costs nothing.
 * Samples that have no event or cannot be decoded are skipped, and counted in the machine's losses.
 */
#pragma once

#include "xperf/profile/replay.h"

/* Points into the batch. Reusing one, from `{ 0 }`, spares decoding the fields that stay absent. */
struct xp_resolved_record {
	const struct xp_record *record;
	const struct xp_recorded_event *event; /* never NULL for a sample */
	uint64_t time;			       /* to ask the machine with */
	struct xp_thread_state *state;
	struct xp_sample sample; /* of another record just the head, from its trailer */
	uint64_t decoded_fields; /* the sample_type that `sample` last had; others are still 0 */
};

enum xp_decoding {
	XP_DECODE_HEAD,
	XP_DECODE_ALL,
};

/* Sets the sample, from the record and the event. False if it is damaged. */
XP_ALWAYS_INLINE bool xp_decode_whole_sample(struct xp_resolved_record *out)
{
	const struct xp_sample_plan *plan = &out->event->plan;

	if (plan->sample_type == out->decoded_fields)
		return xp_sample_decode_again(plan, out->record, &out->sample);
	out->decoded_fields = plan->sample_type;
	return xp_sample_decode(plan, out->record, &out->sample);
}

/* Sets the record, the event and the sample. */
XP_ALWAYS_INLINE bool xp_resolve_fields(struct xp_machine *machine, const struct xp_record *record,
					enum xp_decoding decoding, struct xp_resolved_record *out)
{
	const struct xp_recorded_event *event = xp_sample_event(machine->objects.recording, record);
	bool whole;

	if (XP_UNLIKELY(!event)) {
		machine->losses.unknown_ids++;
		return false;
	}
	out->record = record;
	out->event = event;
	if (decoding == XP_DECODE_HEAD)
		whole = xp_sample_decode_head(&event->plan, record, &out->sample.head);
	else
		whole = xp_decode_whole_sample(out);
	if (XP_UNLIKELY(!whole))
		machine->losses.damaged++;
	return whole;
}

/* Sets the time and the state, from a machine that has reached that time. */
XP_ALWAYS_INLINE void xp_resolve_thread(struct xp_machine *machine, uint64_t time,
					struct xp_resolved_record *out)
{
	out->time = time;
	out->state = xp_machine_thread(machine, out->sample.head.pid, out->sample.head.tid, time);
}

struct xp_sample_iterator {
	struct xp_replay *replay;
	struct xp_machine *machine;
	const struct xp_batch *batch;
	size_t offset; /* of the next record */
};

/* Over the batch that the replay has just yielded. */
XP_ALWAYS_INLINE struct xp_sample_iterator xp_replay_samples(struct xp_replay *replay)
{
	return (struct xp_sample_iterator){ replay, replay->machine, replay->current.batch, 0 };
}

/* The two halves of xp_samples_next(), for a caller that skips samples by their fields. */
XP_ALWAYS_INLINE bool xp_samples_decode_next(struct xp_sample_iterator *samples,
					     enum xp_decoding decoding,
					     struct xp_resolved_record *out)
{
	const struct xp_record *record;

	while ((record = xp_batch_record(samples->batch, samples->offset))) {
		samples->offset += record->size;
		if (XP_LIKELY(record->type == PERF_RECORD_SAMPLE) &&
		    xp_resolve_fields(samples->machine, record, decoding, out))
			return true;
	}
	return false;
}

XP_ALWAYS_INLINE void xp_samples_resolve(const struct xp_sample_iterator *samples,
					 struct xp_resolved_record *out)
{
	xp_resolve_thread(samples->machine,
			  xp_replay_reach(samples->replay, out->record, out->sample.head.time),
			  out);
}

/* False at the end of the batch. */
XP_ALWAYS_INLINE bool xp_samples_next(struct xp_sample_iterator *samples, enum xp_decoding decoding,
				      struct xp_resolved_record *out)
{
	if (!xp_samples_decode_next(samples, decoding, out))
		return false;
	xp_samples_resolve(samples, out);
	return true;
}
