/* A series as one line of bars, which are ASCII unless the locale is UTF-8. */
#pragma once

#include "xperf/base/buf.h"

/*
 * Appends at most `width` characters, from the lowest bar at `floor` or the least value, whichever
 * is lower, to the highest at the greatest. Where values share a bar it shows their mean. A NaN is
 * no value, and a bar without any is blank.
 */
void xp_sparkline(struct xp_buf *out, const double *values, size_t count, double floor,
		  size_t width);
