#include "xperf/base/paired.h"

#include <math.h>

#include "xperf/base/statistics.h"

enum {
	/* Beyond this the normal curve is close to the sum of ranks, and errs on the safe side. */
	MOST_EXACT_TURNS = 60,
	FIRST_LOOK = 20,
};

/* Of the risk, what all chances to end early take together. */
static const double early_share = 0.2;
/* About seven standard deviations of a normal variable. */
static const double outlier_deviations = 10;
static const double least_outlier = 0.1, least_drift_percent = 5, drift_risk = 0.001;

XP_VEC_TYPE(numbers, double);

static int compare_numbers(const void *left, const void *right)
{
	return XP_COMPARE(*(const double *)left, *(const double *)right);
}

static double sort_for_median(struct numbers *numbers)
{
	xp_vec_sort(numbers, compare_numbers);
	return (numbers->items[(numbers->count - 1) / 2] + numbers->items[numbers->count / 2]) / 2;
}

struct xp_summary xp_summarize(const double *values, size_t count)
{
	XP_AUTO_VEC struct numbers known = { 0 };
	struct xp_summary summary = { NAN, NAN, NAN, NAN };

	for (size_t i = 0; i < count; i++)
		if (isfinite(values[i]))
			xp_vec_push(&known, values[i]);
	if (!known.count)
		return summary;
	summary.median = sort_for_median(&known);
	summary.min = known.items[0];
	summary.max = xp_vec_last(&known);
	XP_VEC_FOREACH(value, &known)
		*value = fabs(*value - summary.median);
	summary.deviation = sort_for_median(&known);
	return summary;
}

size_t xp_count_outliers(const double *values, size_t count)
{
	const struct xp_summary summary = xp_summarize(values, count);
	const double limit =
		fmax(outlier_deviations * summary.deviation, least_outlier * fabs(summary.median));
	size_t outliers = 0;

	for (size_t i = 0; i < count; i++)
		outliers += fabs(values[i] - summary.median) > limit;
	return outliers;
}

double xp_drift(const double *values, size_t count)
{
	const size_t half = count / 2;
	const struct xp_shift shift =
		xp_paired_change(values, values + count - half, half, drift_risk);

	return xp_shift_sign(shift) && fabs(shift.estimate) >= least_drift_percent ? shift.estimate
										   : 0;
}

static uint64_t pair_count(size_t count)
{
	return (uint64_t)count * (count + 1) / 2;
}

/*
 * Of the means of all pairs of the sorted values, each with itself too, the one of that rank from
 * 1. It bisects, as a fast command has too many pairs to list.
 */
static double pair_mean(const struct numbers *sorted, uint64_t rank)
{
	const double *values = sorted->items;
	double low = 2 * values[0], high = 2 * xp_vec_last(sorted);

	while (low < high) {
		const double middle = fmin(low + (high - low) / 2, nextafter(high, low));
		double below = low, above = high;
		uint64_t count = 0;

		for (size_t i = 0, end = sorted->count; i < end; i++) {
			for (; end > i && values[i] + values[end - 1] > middle; end--)
				above = fmin(above, values[i] + values[end - 1]);
			if (end > i)
				below = fmax(below, values[i] + values[end - 1]);
			count += end - i;
		}
		if (count >= rank)
			high = below;
		else
			low = above;
	}
	return low / 2;
}

static uint64_t approximate_rank(size_t turns, double risk)
{
	const double pairs = (double)pair_count(turns);
	const double deviation = sqrt(pairs * (2 * (double)turns + 1) / 12);
	double low = 0, high = 40;

	while (high - low > 1e-6)
		*(xp_p_value((low + high) / 2) > risk ? &low : &high) = (low + high) / 2;
	return (uint64_t)fmax(pairs / 2 - high * deviation, 1);
}

/* The rank of the pair's mean that bounds the interval, from either end; 0 if none is sure enough.
 */
static uint64_t bounding_rank(size_t turns, double risk)
{
	if (turns > MOST_EXACT_TURNS)
		return approximate_rank(turns, risk);

	/* Of each sum of ranks, if a coin decides whether a rank is in it. */
	XP_AUTO_FREE double *chances = XP_NEW_ARRAY(double, pair_count(turns) + 1);
	uint64_t rank = 0;

	chances[0] = ldexp(1, -(int)turns);
	for (size_t turn = 1; turn <= turns; turn++)
		for (uint64_t sum = pair_count(turn); sum >= turn; sum--)
			chances[sum] += chances[sum - turn];
	for (double tail = chances[0]; 2 * tail <= risk;)
		tail += chances[++rank];
	return rank;
}

/* That independent runs of one command would all fall below those of its twin, or all above. */
static double chance_of_separation(size_t turns)
{
	double chance = 2;

	for (size_t i = 1; i <= turns; i++)
		chance *= (double)i / (double)(turns + i);
	return chance;
}

size_t xp_paired_least_turns(double risk)
{
	size_t turns = 1;

	while (chance_of_separation(turns) > risk)
		turns++;
	return turns;
}

static struct xp_shift shift_of(const double *before, const double *after, size_t turns,
				double risk, double (*scale)(double))
{
	XP_AUTO_VEC struct numbers differences = { 0 };
	struct xp_shift shift = { NAN, NAN, NAN };

	for (size_t i = 0; i < turns; i++)
		if (isfinite(before[i]) && isfinite(after[i]))
			xp_vec_push(&differences, scale(after[i]) - scale(before[i]));
	if (!differences.count)
		return shift;
	xp_vec_sort(&differences, compare_numbers);

	const uint64_t pairs = pair_count(differences.count);
	const uint64_t rank = bounding_rank(differences.count, risk);

	shift.estimate = (pair_mean(&differences, (pairs + 1) / 2) +
			  pair_mean(&differences, pairs / 2 + 1)) /
			 2;
	if (rank) {
		shift.low = pair_mean(&differences, rank);
		shift.high = pair_mean(&differences, pairs + 1 - rank);
	} else if (chance_of_separation(differences.count) <= risk) {
		/* Too few turns for their signs to tell. This is Mann and Whitney's widest
		 * interval. */
		const struct xp_summary old = xp_summarize(before, turns),
					new = xp_summarize(after, turns);

		shift.low = scale(new.min) - scale(old.max);
		shift.high = scale(new.max) - scale(old.min);
	}
	return shift;
}

static double unchanged(double value)
{
	return value;
}

struct xp_shift xp_paired_difference(const double *before, const double *after, size_t turns,
				     double risk)
{
	return shift_of(before, after, turns, risk, unchanged);
}

static double percent_of(double part, double whole)
{
	return part == 0 ? 0 : 100 * part / whole;
}

/* Ratios, as a busy machine stretches both runs of a turn; differences where there are zeros. */
struct xp_shift xp_paired_change(const double *before, const double *after, size_t turns,
				 double risk)
{
	const struct xp_summary old = xp_summarize(before, turns);

	if (old.min > 0 && xp_summarize(after, turns).min > 0) {
		const struct xp_shift logs = shift_of(before, after, turns, risk, log);

		return (struct xp_shift){ 100 * expm1(logs.estimate), 100 * expm1(logs.low),
					  100 * expm1(logs.high) };
	}

	const struct xp_shift shift = xp_paired_difference(before, after, turns, risk);
	const double whole = fabs(old.median);

	return (struct xp_shift){ percent_of(shift.estimate, whole), percent_of(shift.low, whole),
				  percent_of(shift.high, whole) };
}

/* Each look comes half as many turns after the last again. From 1; 0 if there is none now. */
static size_t look_number(size_t turns)
{
	size_t number = 1, due = FIRST_LOOK;

	for (; due < turns; due += due / 2)
		number++;
	return due == turns ? number : 0;
}

bool xp_trial_may_end(size_t turns)
{
	return look_number(turns);
}

/* Look k takes 1 / (k (k + 1)) of the early share, and those sum to 1. */
double xp_trial_risk(const struct xp_trial *trial, size_t measure)
{
	const double look = (double)look_number(trial->turns);
	const double of_looks =
		trial->ends_early ? early_share / (look * (look + 1)) : 1 - early_share;
	const double of_measures = trial->measures == 1 ? 1
				   : measure		? 0.5 / (double)(trial->measures - 1)
							: 0.5;

	return XP_COMPARISON_RISK * of_looks * of_measures / (double)(trial->commands - 1);
}

bool xp_trial_is_precise(struct xp_trial trial, const double *before, const double *after,
			 double percent)
{
	if (!xp_trial_may_end(trial.turns))
		return false;
	trial.ends_early = true;

	const struct xp_shift change =
		xp_paired_change(before, after, trial.turns, xp_trial_risk(&trial, 0));

	/* Of the slower command, or a tenfold change would take a hundred times the runs. */
	return change.high - change.low < 2 * percent * fmax(1, 1 + change.estimate / 100);
}
