/*
 * Statistics of runs that were made in turns, one of each command in shuffled order. No
 * distribution is assumed. A NaN is a missing value.
 */
#pragma once

#include "xperf/base/compiler.h"

/* All are NaN if there is no value. */
struct xp_summary {
	double min, median, max;
	double deviation; /* the median distance from the median */
};

struct xp_summary xp_summarize(const double *values, size_t count);
/* How many lie far from the rest. */
size_t xp_count_outliers(const double *values, size_t count);
/* The change from the first half to the second in percent; 0 if that is small, or may be chance. */
double xp_drift(const double *values, size_t count);

/* With too few turns, the bounds are NaN. A percentage of nothing is infinite. */
struct xp_shift {
	double estimate, low, high;
};

/*
 * How far `after` lies above `before`: the Hodges-Lehmann estimate over the turns, and the interval
 * of Wilcoxon's signed-rank test, which misses the truth with at most the chance `risk`.
 */
struct xp_shift xp_paired_difference(const double *before, const double *after, size_t turns,
				     double risk);
/* The same in percent. */
struct xp_shift xp_paired_change(const double *before, const double *after, size_t turns,
				 double risk);

/* With fewer turns than this, there is no interval. */
size_t xp_paired_least_turns(double risk);

/* 1 for more, -1 for less, and 0 for noise. */
static inline int xp_shift_sign(struct xp_shift shift)
{
	return (shift.low > 0) - (shift.high < 0);
}

/* The chance that any interval of a comparison misses. It is shared out, and never spent twice. */
#define XP_COMPARISON_RISK 0.05

struct xp_trial {
	size_t commands, measures;
	size_t turns;
	bool ends_early; /* because the intervals are narrow after these turns */
};

/* Whether a trial may end early after so many turns. */
bool xp_trial_may_end(size_t turns);
/* The part of the risk that falls to one interval of that measure. The first measure gets most. */
double xp_trial_risk(const struct xp_trial *trial, size_t measure);
/* Whether the trial may end early as far as these values of its first measure are concerned. */
bool xp_trial_is_precise(struct xp_trial trial, const double *before, const double *after,
			 double percent);
