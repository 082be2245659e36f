/* --time and --when. */
#include "cli/input.h"

#include "xperf/profile/file_times.h"
#include "xperf/profile/time_ranges.h"

static struct xp_error *check_timed(const struct xp_recording *recording)
{
	XP_VEC_FOREACH(event, &recording->events)
		if ((*event)->plan.time)
			return NULL;
	return xp_error_remedy(xp_error_new("the samples of this recording have no times"),
			       "record with -T");
}

struct xp_error *xp_input_look_ahead(struct xp_input *input)
{
	if (input->looked_ahead)
		return NULL;
	input->looked_ahead = true;
	return xp_look_ahead(xp_reader_pipeline(input->file.reader), &input->sample_times);
}

struct xp_error *xp_input_sample_times(struct xp_input *input, struct xp_time_span *out)
{
	const struct xp_recording *recording = input->recording;

	*out = (struct xp_time_span){ recording->first_sample_time, recording->last_sample_time };
	if (out->start && out->end >= out->start)
		return NULL;
	XP_TRY(xp_input_look_ahead(input));
	*out = (struct xp_time_span){ input->sample_times.first, input->sample_times.last };
	return NULL;
}

static struct xp_error *apply_ranges(struct xp_input *input, const struct xp_time_options *options)
{
	struct xp_time_span samples = { 0 };

	if (xp_time_ranges_are_relative(options->ranges))
		XP_TRY(xp_input_sample_times(input, &samples));
	return xp_time_ranges_parse(options->ranges, samples, &input->chosen_times);
}

static struct xp_error *apply_when(struct xp_input *input, const struct xp_time_options *options,
				   struct xp_notices *notices)
{
	const struct xp_file_log *log = &input->recording->file_log;
	XP_AUTO_VEC struct xp_time_spans held = { 0 };

	if (log->series.count)
		XP_TRY(xp_input_look_ahead(input));
	XP_TRY(xp_file_log_when(log, options->when, notices, &held));
	xp_time_spans_intersect(&input->chosen_times, &held);
	return NULL;
}

struct xp_error *xp_input_choose_times(struct xp_input *input,
				       const struct xp_time_options *options,
				       struct xp_notices *notices)
{
	if (!options->ranges && !options->when)
		return NULL;
	XP_TRY(check_timed(input->recording));
	if (options->ranges)
		XP_TRY(xp_error_context(apply_ranges(input, options), "--time"));
	else
		xp_vec_push(&input->chosen_times, { 0, UINT64_MAX });
	if (options->when)
		XP_TRY(xp_error_context(apply_when(input, options, notices), "--when"));
	input->times = &input->chosen_times;
	return NULL;
}
