/* Means, errors, percentiles and tests of significance. Every zeroed struct here is empty. */
#pragma once

#include "xperf/base/vec.h"

/* Leaves out NaNs, and is NaN if nothing is left. */
double xp_mean_of_known(const double *values, size_t count);

/* A running mean and variance, by Welford's method. */
struct xp_mean {
	uint64_t count;
	double value;
	double squares; /* the sum of the squared deviations from the mean */
};

void xp_mean_add(struct xp_mean *mean, double value);
void xp_mean_merge(struct xp_mean *mean, const struct xp_mean *more);
/* The standard error; 0 for fewer than two values. */
double xp_mean_error(const struct xp_mean *mean);
/* The same in percent of the mean; 0 where that is 0. */
double xp_mean_error_percent(const struct xp_mean *mean);

/* Values that agree in their seven leading bits, and so differ by less than 1/64. */
struct xp_bin {
	uint64_t greatest;
	uint64_t count;
};

/* How whole numbers, such as the lengths of intervals, are spread. */
struct xp_distribution {
	uint64_t count, total, min, max;
	XP_VEC(struct xp_bin) bins; /* rising, and none empty; only percentiles need them */
};

void xp_distribution_deinit(struct xp_distribution *distribution);
void xp_distribution_merge(struct xp_distribution *distribution,
			   const struct xp_distribution *more);
/* For percentiles: call it for each value, beside xp_distribution_add(). */
void xp_distribution_bin(struct xp_distribution *distribution, uint64_t value);

static inline void xp_distribution_add(struct xp_distribution *distribution, uint64_t value)
{
	distribution->min = distribution->count++ ? XP_MIN(distribution->min, value) : value;
	distribution->max = XP_MAX(distribution->max, value);
	distribution->total += value;
}

/*
 * The least value that so many thousandths of all do not exceed. An estimate: a value that
 * occurred, never below the true one and less than 1/64 above it. 0 without bins.
 */
uint64_t xp_distribution_percentile(const struct xp_distribution *distribution,
				    unsigned thousandths);

/* A count of n samples is uncertain by about 1/sqrt(n): below this many, by more than a fifth. */
#define XP_FEW_SAMPLES 20

/* A cost that was estimated by sampling. */
struct xp_sampled_cost {
	double cost;
	double per_sample;
};

/*
 * The change in standard deviations, if both were samples of one cost: the counts are Poisson, and
 * the cost itself has the relative deviation `drift` between runs.
 */
double xp_change_z_score(struct xp_sampled_cost before, struct xp_sampled_cost after, double drift);
/* The chance that a normal variable lies so many deviations or more from its mean, either way. */
double xp_p_value(double z_score);
