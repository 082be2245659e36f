#include "xperf/data/lookahead.h"

#include "xperf/data/interval.h"

struct times_stage {
	struct xp_stage stage;
	const struct xp_recording *recording;
	struct xp_sample_times found;
};

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct times_stage *times = (struct times_stage *)stage;
	struct xp_sample_times *found = &times->found;
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		struct xp_sample_head head;
		const struct xp_recorded_event *event =
			xp_sample_head_of(times->recording, record, &head);

		if (!event || !head.time)
			continue;

		const bool is_interval = xp_event_is_interval(event);
		const uint64_t start = head.time - (is_interval ? head.period : 0);

		if (is_interval && !xp_interval_is_dated(&head))
			continue;
		if (!found->first || start < found->first)
			found->first = start;
		found->last = XP_MAX(found->last, head.time);
		found->waited_ns += (double)(head.time - start);
	}
	return xp_stage_pass(stage, batch);
}

static void destroy(struct xp_stage *stage)
{
	free(stage);
}

struct xp_error *xp_look_ahead(struct xp_pipeline *pipeline, struct xp_sample_times *out)
{
	struct times_stage *times = XP_NEW(struct times_stage);

	times->stage = (struct xp_stage){ .add = add, .destroy = destroy };
	times->recording = xp_pipeline_stream(pipeline)->recording;
	xp_pipeline_add_stage(pipeline, &times->stage);
	XP_TRY(xp_pipeline_read_ahead(pipeline));
	*out = times->found;
	return NULL;
}
