#include "xperf/profile/sequence.h"

#include <inttypes.h>

void xp_sequence_init(struct xp_sequence *sequence, struct xp_machine *machine,
		      struct xp_stream *stream)
{
	*sequence = (struct xp_sequence){ .machine = machine, .stream = stream };
}

void xp_sequence_deinit(struct xp_sequence *sequence)
{
	xp_round_queue_deinit(&sequence->queue);
}

static void copy_batch(struct xp_sequence *sequence, const struct xp_batch *batch)
{
	const struct xp_recording *recording = sequence->stream->recording;
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (record->type != XP_RECORD_FINISHED_ROUND)
			xp_round_queue_push(&sequence->queue, record,
					    sequence->untimed ? sequence->position + at
							      : xp_record_time(recording, record));
		else if (batch->rounds)
			xp_round_queue_end_round(&sequence->queue);
	}
}

struct xp_error *xp_sequence_read(struct xp_sequence *sequence, bool *more)
{
	struct xp_stream *stream = sequence->stream;
	const struct xp_batch *batch = NULL;

	XP_TRY(stream->next(stream, &batch));
	*more = batch != NULL;
	if (!batch) {
		sequence->ended |= !stream->live;
		return NULL;
	}
	if (!sequence->position)
		sequence->untimed = xp_recording_is_untimed(stream->recording);

	const size_t size = batch->size;

	/* Rings need their room back, and only a copy can be given a time that it does not have. */
	if (stream->live || sequence->untimed) {
		copy_batch(sequence, batch);
		stream->release(stream, batch);
	} else {
		xp_round_queue_hold_batch(&sequence->queue, stream, batch);
	}
	sequence->position += size;
	return NULL;
}

void xp_sequence_finish(struct xp_sequence *sequence)
{
	sequence->ended = true;
}

static bool describes_threads(uint32_t type)
{
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT;
}

static void apply_other(struct xp_sequence *sequence, struct xp_timed_record next,
			struct xp_resolved_record *out)
{
	struct xp_trailer trailer = { .pid = XP_NO_ID, .tid = XP_NO_ID, .cpu = XP_NO_ID };

	out->record = next.record;
	out->event = xp_trailer_decode(sequence->stream->recording, next.record, &trailer);
	out->sample.head = (struct xp_sample_head){
		.time = trailer.time,
		.id = trailer.id,
		.pid = trailer.pid,
		.tid = trailer.tid,
		.cpu = trailer.cpu,
		.cpumode = xp_record_cpumode(next.record),
	};
	if (!sequence->skips_threads || !describes_threads(next.record->type))
		xp_machine_apply(sequence->machine, next.record, next.time);
}

bool xp_sequence_take(struct xp_sequence *sequence, struct xp_resolved_record *out)
{
	const uint64_t until =
		sequence->ended || sequence->untimed ? UINT64_MAX : sequence->queue.safe_time;

	for (struct xp_timed_record next; xp_round_queue_pop(&sequence->queue, until, &next);) {
		if (next.record->type == XP_RECORD_FINISHED_ROUND)
			continue;
		sequence->late += next.time && next.time < sequence->newest_taken;
		sequence->newest_taken = XP_MAX(sequence->newest_taken, next.time);
		if (next.record->type != PERF_RECORD_SAMPLE)
			apply_other(sequence, next, out);
		else if (!xp_resolve_fields(sequence->machine, next.record, XP_DECODE_ALL, out))
			continue;
		if (!sequence->skips_threads)
			xp_resolve_thread(sequence->machine, next.time, out);
		return true;
	}
	return false;
}

void xp_sequence_notice_late(const struct xp_sequence *sequence, struct xp_notices *notices)
{
	if (sequence->late)
		xp_notice(notices,
			  "%" PRIu64 " records were written too late to be put in time order, and "
			  "follow newer ones",
			  sequence->late);
}

void xp_sequence_notices(const struct xp_sequence *sequence, struct xp_notices *notices)
{
	xp_recording_notices(sequence->stream->recording, notices);
	xp_machine_notices(sequence->machine, 0, notices);
	xp_sequence_notice_late(sequence, notices);
}
