#include "xperf/profile/sequence.h"

static bool decode_sample(struct xp_sequence *sequence, struct xp_moment *moment)
{
	struct xp_losses *losses = &sequence->machine->losses;

	moment->event = xp_sample_event(sequence->order.stream->recording, moment->record);
	const bool again = moment->event == moment->decoded;

	moment->decoded = moment->event;
	if (moment->event && (again ? xp_sample_decode_again : xp_sample_decode)(
				     &moment->event->plan, moment->record, &moment->sample))
		return true;
	++*(moment->event ? &losses->damaged : &losses->unknown_ids);
	return false;
}

static void apply_other(struct xp_sequence *sequence, struct xp_moment *moment)
{
	struct xp_trailer trailer = { .pid = XP_NO_ID, .tid = XP_NO_ID, .cpu = XP_NO_ID };

	moment->event =
		xp_trailer_decode(sequence->order.stream->recording, moment->record, &trailer);
	moment->sample.head = (struct xp_sample_head){
		.time = trailer.time,
		.id = trailer.id,
		.pid = trailer.pid,
		.tid = trailer.tid,
		.cpu = trailer.cpu,
		.cpumode = xp_record_cpumode(moment->record),
	};
	xp_machine_apply(sequence->machine, moment->record, moment->time);
}

bool xp_sequence_take(struct xp_sequence *sequence, struct xp_moment *out)
{
	struct xp_ordered ordered;

	while (xp_order_take(&sequence->order, &ordered)) {
		out->record = ordered.record;
		out->time = ordered.time;
		if (ordered.record->type != PERF_RECORD_SAMPLE)
			apply_other(sequence, out);
		else if (!decode_sample(sequence, out))
			continue;
		out->state = xp_machine_thread(sequence->machine, out->sample.head.pid,
					       out->sample.head.tid, out->time);
		return true;
	}
	return false;
}

void xp_sequence_notices(const struct xp_sequence *sequence, struct xp_notices *notices)
{
	xp_recording_notices(sequence->order.stream->recording, notices);
	xp_machine_notices(sequence->machine, 0, notices);
	xp_order_notices(&sequence->order, notices);
}
