/* --time and --when. */
#include "cli/input_set.h"

#include <time.h>

#include "xperf/base/io.h"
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

static struct xp_error *look_at_member(void *whole, void *input, const struct xp_member *member)
{
	XP_TRY(xp_input_open_member(input, whole, member));
	return xp_input_look_ahead(input);
}

static void add_member_times(void *whole, void *input, struct xp_member *member)
{
	const struct xp_sample_times *times = &((const struct xp_input *)input)->sample_times;

	member->span = (struct xp_time_span){ times->first, times->last };
	((struct xp_input *)whole)->sample_times.waited_ns += times->waited_ns;
}

static bool lacks_times(void *whole, const struct xp_member *member)
{
	(void)whole;
	return !member->span.start;
}

static struct xp_error *look_at_set(struct xp_input *input, bool at_all)
{
	input->sample_times = (struct xp_sample_times){ 0 };
	XP_TRY(xp_input_set_read(input->set,
				 &(struct xp_member_steps){ .context = input,
							    .state_size = sizeof(*input),
							    .wants = at_all ? NULL : lacks_times,
							    .read = look_at_member,
							    .add = add_member_times,
							    .release = xp_input_release }));

	const struct xp_time_span span = xp_input_set_span(input->set);

	input->recording->first_sample_time = input->sample_times.first = span.start;
	input->recording->last_sample_time = input->sample_times.last = span.end;
	return NULL;
}

struct xp_error *xp_input_look_ahead(struct xp_input *input)
{
	if (input->looked_ahead)
		return NULL;
	input->looked_ahead = true;
	if (input->set)
		return look_at_set(input, true);
	return xp_look_ahead(xp_reader_pipeline(input->file.reader), &input->sample_times);
}

struct xp_error *xp_input_sample_times(struct xp_input *input, struct xp_time_span *out)
{
	const struct xp_recording *recording = input->recording;

	*out = (struct xp_time_span){ recording->first_sample_time, recording->last_sample_time };
	if (!input->set && out->start && out->end >= out->start)
		return NULL;
	XP_TRY(input->set && !input->looked_ahead ? look_at_set(input, false)
						  : xp_input_look_ahead(input));
	*out = (struct xp_time_span){ input->sample_times.first, input->sample_times.last };
	return NULL;
}

struct xp_error *xp_input_check_clock(const struct xp_input *input)
{
	if (!input->set || !input->set->clocks_differ || !input->set->unclocked)
		return NULL;
	return xp_error_context(xp_no_time_of_day(input->set->unclocked),
				"the recordings have different clocks");
}

struct xp_error *xp_input_need_clock(struct xp_input *input, struct xp_notices *notices)
{
	if (!input->set || !input->set->clocks_differ)
		return NULL;
	xp_input_set_skip_unclocked(input->set);
	XP_TRY(xp_input_check_clock(input));
	if (input->set->clocks_differ)
		xp_notice(notices,
			  "the recordings have different clocks, so times are seconds since 1970");
	return NULL;
}

struct date {
	char text[64];
};

static struct date local_date(uint64_t wall_ns)
{
	const time_t second = (time_t)(wall_ns / XP_NS_PER_SEC);
	struct date date = { "?" };
	struct tm local;

	if (localtime_r(&second, &local))
		strftime(date.text, sizeof(date.text), "%FT%T%z", &local);
	return date;
}

static bool spans_meet(const struct xp_time_spans *spans, struct xp_time_span span)
{
	const size_t index = xp_time_spans_search(spans, span.start);

	return index < spans->count && spans->items[index].start <= span.end;
}

static struct xp_error *apply_times_of_day(struct xp_input *input, const char *ranges,
					   struct xp_notices *notices)
{
	const struct xp_env *env = &input->recording->env;
	struct xp_time_span samples = { 0 };

	if (input->set)
		xp_input_set_skip_unclocked(input->set);
	XP_TRY(xp_input_sample_times(input, &samples));
	if (!env->clock.wall_ns)
		return xp_no_time_of_day(input->set ? input->set->unclocked : input->path);

	const int64_t offset = xp_env_wall_offset(env);

	XP_TRY(xp_times_of_day_parse(ranges, samples, offset, &input->chosen_times));
	/* Most likely the day or the zone is another. */
	if (samples.start && !spans_meet(&input->chosen_times, samples))
		xp_notice(notices, "the samples are from %s to %s",
			  local_date(samples.start + (uint64_t)offset).text,
			  local_date(samples.end + (uint64_t)offset).text);
	return NULL;
}

static struct xp_error *apply_ranges(struct xp_input *input, const char *ranges,
				     struct xp_notices *notices)
{
	const bool is_relative = xp_time_ranges_are_relative(ranges);
	struct xp_time_span samples = { 0 };

	if (xp_time_ranges_are_of_day(ranges))
		return apply_times_of_day(input, ranges, notices);
	XP_TRY(xp_input_need_clock(input, is_relative ? NULL : notices));
	if (is_relative)
		XP_TRY(xp_input_sample_times(input, &samples));
	return xp_time_ranges_parse(ranges, samples, &input->chosen_times);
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
		XP_TRY(xp_error_context(apply_ranges(input, options->ranges, notices), "--time"));
	else
		xp_vec_push(&input->chosen_times, { 0, UINT64_MAX });
	/* Each member has polls of its own. */
	if (options->when && !input->set)
		XP_TRY(xp_error_context(apply_when(input, options, notices), "--when"));
	input->times = &input->chosen_times;
	return NULL;
}

static void times_of_member(const struct xp_input *whole, const struct xp_member *member,
			    struct xp_time_spans *out)
{
	const uint64_t shift = member->shift_ns;

	XP_VEC_FOREACH(span, whole->times)
		if (span->end >= shift)
			xp_vec_push(out, { span->start - XP_MIN(span->start, shift),
					   span->end - shift });
}

bool xp_member_meets_times(const struct xp_input *whole, const struct xp_member *member)
{
	return !whole->times || !member->span.start || !member->ends_with_samples ||
	       spans_meet(whole->times,
			  (struct xp_time_span){ member->span.start + member->shift_ns,
						 member->span.end + member->shift_ns });
}

struct xp_error *xp_member_choose_times(struct xp_input *input, const struct xp_input *whole,
					const struct xp_member *member,
					const struct xp_time_options *options,
					struct xp_notices *notices)
{
	if (!whole->times)
		return NULL;
	XP_TRY(check_timed(input->recording));
	times_of_member(whole, member, &input->chosen_times);
	input->times = &input->chosen_times;
	return options->when ? xp_error_context(apply_when(input, options, notices), "--when")
			     : NULL;
}
