/* A recording's polled files against time: what they read in a set of times, and the reverse. */
#pragma once

#include "xperf/data/series.h"
#include "xperf/profile/time_spans.h"

struct xp_series_point {
	uint64_t since, time; /* a change came about between these; for a level they are equal */
	struct xp_decimal value;
	bool follows_gap; /* since the point before, a poll was missed or left out */
};

/* The numbers mean nothing without points. */
struct xp_series_cut {
	XP_VEC(struct xp_series_point) points;
	size_t missed;			  /* polls that gave no number, or were not made */
	struct xp_decimal value;	  /* the last level, or the sum of the changes */
	struct xp_decimal min, mean, max; /* of the points */
};

/* NULL for all times. A change counts where the middle of its interval lies. */
struct xp_series_cut xp_series_cut(const struct xp_series *series,
				   const struct xp_time_spans *times);
void xp_series_cut_deinit(struct xp_series_cut *cut);
/*
 * Continues a series of the log with another's polls in those times, moved by the shift. It leaves
 * out what the series has reached already, as the baseline that opens a later file.
 */
void xp_file_log_append(struct xp_file_log *log, uint32_t index, const struct xp_series *more,
			const struct xp_time_spans *times, uint64_t shift_ns);

/*
 * The times between two polls at both of which the formula is other than 0. A running total stands
 * for its rate per second between two of its numbers. `out` starts empty.
 */
XP_MUST_USE struct xp_error *xp_file_log_when(const struct xp_file_log *log, const char *text,
					      struct xp_notices *notices,
					      struct xp_time_spans *out);
