#include "xperf/base/statistics.h"

#include <math.h>

enum {
	BIN_BITS = 7
};

double xp_mean_of_known(const double *values, size_t count)
{
	double sum = 0;
	size_t known = 0;

	for (size_t i = 0; i < count; i++) {
		if (!isnan(values[i])) {
			sum += values[i];
			known++;
		}
	}
	return known ? sum / (double)known : NAN;
}

void xp_mean_add(struct xp_mean *mean, double value)
{
	const double deviation = value - mean->value;

	mean->count++;
	mean->value += deviation / (double)mean->count;
	mean->squares += deviation * (value - mean->value);
}

void xp_mean_merge(struct xp_mean *mean, const struct xp_mean *more)
{
	if (!more->count)
		return;
	const double distance = more->value - mean->value;
	const double share = (double)more->count / (double)(mean->count + more->count);

	mean->squares += more->squares + distance * distance * (double)mean->count * share;
	mean->value += distance * share;
	mean->count += more->count;
}

double xp_mean_error(const struct xp_mean *mean)
{
	const double count = (double)mean->count;

	return count > 1 ? sqrt(mean->squares / (count - 1) / count) : 0;
}

double xp_mean_error_percent(const struct xp_mean *mean)
{
	return mean->value != 0 ? 100 * xp_mean_error(mean) / fabs(mean->value) : 0;
}

void xp_distribution_deinit(struct xp_distribution *distribution)
{
	xp_vec_deinit(&distribution->bins);
}

/* The least value of its bin. */
static uint64_t bin_start(uint64_t value)
{
	const int dropped = XP_MAX(64 - __builtin_clzll(value | 1) - BIN_BITS, 0);

	return value >> dropped << dropped;
}

static void add_bin(struct xp_distribution *distribution, struct xp_bin added)
{
	const uint64_t start = bin_start(added.greatest);
	size_t at = 0;

	/* A binary search without branches, which no CPU could predict. */
	for (size_t left = distribution->bins.count; left; left /= 2)
		at += (left - left / 2) *
		      (distribution->bins.items[at + left / 2].greatest < start);
	const size_t later = distribution->bins.count - at;

	if (later && bin_start(distribution->bins.items[at].greatest) == start) {
		added.greatest = XP_MAX(added.greatest, distribution->bins.items[at].greatest);
		added.count += distribution->bins.items[at].count;
	} else {
		xp_vec_push(&distribution->bins, added);
		memmove(distribution->bins.items + at + 1, distribution->bins.items + at,
			later * sizeof(added));
	}
	distribution->bins.items[at] = added;
}

void xp_distribution_bin(struct xp_distribution *distribution, uint64_t value)
{
	add_bin(distribution, (struct xp_bin){ value, 1 });
}

void xp_distribution_merge(struct xp_distribution *distribution, const struct xp_distribution *more)
{
	if (!more->count)
		return;
	distribution->min = distribution->count ? XP_MIN(distribution->min, more->min) : more->min;
	distribution->max = XP_MAX(distribution->max, more->max);
	distribution->count += more->count;
	distribution->total += more->total;
	XP_VEC_FOREACH(bin, &more->bins)
		add_bin(distribution, *bin);
}

uint64_t xp_distribution_percentile(const struct xp_distribution *distribution,
				    unsigned thousandths)
{
	uint64_t seen = 0;

	XP_VEC_FOREACH(bin, &distribution->bins) {
		seen += bin->count;
		if (seen * 1000 >= distribution->count * thousandths)
			return bin->greatest;
	}
	return 0;
}

double xp_change_z_score(struct xp_sampled_cost before, struct xp_sampled_cost after, double drift)
{
	const double mean = (before.cost + after.cost) / 2;
	const double variance =
		mean * (before.per_sample + after.per_sample) + mean * drift * mean * drift;

	return variance > 0 ? (after.cost - before.cost) / sqrt(variance) : 0;
}

double xp_p_value(double z_score)
{
	return erfc(fabs(z_score) / M_SQRT2);
}
