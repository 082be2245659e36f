#include "xperf/profile/file_times.h"

static bool is_kept(const struct xp_series *series, const struct xp_poll *poll,
		    const struct xp_time_spans *times)
{
	if (!times)
		return true;
	if (series->kind == XP_FILE_DELTA)
		return xp_time_spans_contain(times, poll->since + (poll->ended - poll->since) / 2);
	return xp_time_spans_contain(times, poll->began) ||
	       xp_time_spans_contain(times, poll->ended);
}

static void summarize(enum xp_file_kind kind, struct xp_series_cut *cut)
{
	struct xp_decimal sum = { 0 };

	cut->min = cut->max = cut->points.items[0].value;
	XP_VEC_FOREACH(point, &cut->points) {
		sum = xp_decimal_add(sum, point->value);
		if (xp_decimal_compare(point->value, cut->min) < 0)
			cut->min = point->value;
		if (xp_decimal_compare(point->value, cut->max) > 0)
			cut->max = point->value;
	}
	cut->mean = xp_decimal_mean(sum, cut->points.count);
	cut->value = kind == XP_FILE_DELTA ? sum : xp_vec_last(&cut->points).value;
}

struct xp_series_cut xp_series_cut(const struct xp_series *series,
				   const struct xp_time_spans *times)
{
	struct xp_series_cut cut = { 0 };
	bool gap = false;

	XP_VEC_FOREACH(poll, &series->polls) {
		if (!is_kept(series, poll, times)) {
			gap = true;
			continue;
		}
		cut.missed += poll->skipped + (!poll->known && !poll->resumes);
		if (xp_poll_counts(poll, series->kind))
			xp_vec_push(&cut.points,
				    { series->kind == XP_FILE_LEVEL ? poll->ended : poll->since,
				      poll->ended, poll->number,
				      gap || poll->skipped || poll->resumes });
		gap = !xp_poll_counts(poll, series->kind);
	}
	if (cut.points.count)
		summarize(series->kind, &cut);
	return cut;
}

void xp_series_cut_deinit(struct xp_series_cut *cut)
{
	xp_vec_deinit(&cut->points);
}

void xp_file_log_append(struct xp_file_log *log, uint32_t index, const struct xp_series *more,
			const struct xp_time_spans *times, uint64_t shift_ns)
{
	struct xp_series *series = &log->series.items[index];

	XP_VEC_FOREACH(own, &more->polls) {
		struct xp_poll poll = *own;

		poll.began += shift_ns;
		poll.ended += shift_ns;
		poll.since += shift_ns;
		if (!is_kept(more, own, times) ||
		    (series->polls.count && poll.ended <= xp_vec_last(&series->polls).ended))
			continue;
		xp_vec_push(&log->polls, { index, (uint32_t)series->polls.count });
		xp_vec_push(&series->polls, poll);
	}
}
