/* The argument of perf's --time, and what can be done with sets of times. */
#pragma once

#include "xperf/base/error.h"
#include "xperf/profile/time_spans.h"

/* Whether the text is in percent, and so needs the times of the first and the last sample. */
bool xp_time_ranges_are_relative(const char *text);

/*
 * START,END in seconds, either of which may be empty, with blanks between several; or with commas
 * between several, A%-B%, A%/N for the Nth such slice, and A% for the first. `out` starts empty.
 */
XP_MUST_USE struct xp_error *xp_time_ranges_parse(const char *text, struct xp_time_span samples,
						  struct xp_time_spans *out);

/* Whether it has times of day. Those need the same, to tell which day is meant. */
bool xp_time_ranges_are_of_day(const char *text);
/*
 * START,END as above, each like [2026-01-14T]09:30[:15[.5]][Z|+0100], and in local time without a
 * zone. With both ends and no date, a range is that of every day. The offset leads from the
 * samples' clock to nanoseconds since 1970.
 */
XP_MUST_USE struct xp_error *xp_times_of_day_parse(const char *text, struct xp_time_span samples,
						   int64_t wall_offset_ns,
						   struct xp_time_spans *out);

/* Makes any spans rising and disjoint. */
void xp_time_spans_merge(struct xp_time_spans *spans);
/* Keeps what the other set has too. */
void xp_time_spans_intersect(struct xp_time_spans *spans, const struct xp_time_spans *other);
