#pragma once

#include "xperf/analysis/diff.h"

/* What turns a side's periods into costs. */
static inline double xp_diff_divisor(const struct xp_diff *diff, int side)
{
	return diff->sides[side].seconds > 0 ? diff->sides[side].seconds : 1;
}

/* Sets the significance and the scope of the total and of each row. */
void xp_diff_judge(struct xp_diff *diff, double drift);
