#include "xperf/data/sample_counts.h"

#include "xperf/data/deltas.h"
#include "xperf/data/sideband.h"

static void count_sample(struct xp_sample_counts *counts, struct xp_deltas *deltas,
			 const struct xp_recording *recording, const struct xp_record *record)
{
	const struct xp_recorded_event *event = xp_sample_event(recording, record);

	if (!event)
		return;
	if (!(event->plan.sample_type & PERF_SAMPLE_READ))
		counts->items[event->index].samples++;
	else if (xp_deltas_take(deltas, recording, event, record))
		XP_VEC_FOREACH(delta, &deltas->moved)
			counts->items[delta->event->index].samples++;
}

static void count_lost(struct xp_sample_counts *counts, const struct xp_recording *recording,
		       const struct xp_record *record)
{
	struct xp_trailer trailer;
	struct xp_lost_record lost;
	const struct xp_recorded_event *event = xp_trailer_decode(recording, record, &trailer);

	if (event && xp_lost_decode(record, &lost) && !lost.filtered)
		counts->items[event->index].lost_samples += lost.count;
}

struct xp_error *xp_count_samples(struct xp_stream *stream, struct xp_sample_counts *counts)
{
	XP_AUTO(xp_deltas_deinit) struct xp_deltas deltas = { 0 };
	const struct xp_record *record;

	for (const struct xp_batch *batch;; stream->release(stream, batch)) {
		XP_TRY(stream->next(stream, &batch));
		xp_vec_resize(counts, stream->recording->events.count);
		if (!batch)
			return NULL;
		for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
			if (record->type == PERF_RECORD_SAMPLE)
				count_sample(counts, &deltas, stream->recording, record);
			else if (record->type == PERF_RECORD_LOST_SAMPLES)
				count_lost(counts, stream->recording, record);
		}
	}
}
