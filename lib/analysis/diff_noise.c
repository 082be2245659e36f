/* Tells changes from noise, and a change of the whole from changes of single rows. */
#include "diff_noise.h"

#include <math.h>

#include "xperf/base/statistics.h"

/* The chance that a comparison of two like runs flags any row at all; likewise the total. */
static const double false_alarm_rate = 0.005;
/* A whole run is faster or slower than another; shares drift less than costs. */
static const double share_drift_ratio = 0.5;
/* About the most that one preemption costs a thread. */
static const double time_slice_ns = 10 * XP_NS_PER_MS;

/* That many standard deviations have that chance. */
static const double false_alarm_deviations = 2.807;

/* Some rows together. */
struct part {
	double costs[XP_SIDES];
	double variance; /* that sampling gives to the change */
};

static double mean_period(const struct xp_sums *sums)
{
	return (double)sums->period / (double)XP_MAX(sums->samples, 1);
}

static double clock_period(const struct xp_profile *profile)
{
	if (profile->options.wall->clock == XP_NOT_FOUND)
		return XP_NS_PER_MS;

	const struct xp_attr *attr = &xp_profile_event(profile, profile->options.wall->clock)->attr;

	return attr->freq ? (double)XP_NS_PER_SEC / (double)XP_MAX(attr->sample_freq, 1)
			  : (double)attr->sample_period;
}

/*
 * Short waits, such as preemptions, come by chance as samples do. One of k time slices is hardly
 * chance, and counts as k * k samples. The mean over all rows says nothing here: idle threads set
 * it.
 */
static double wall_per_sample(const struct xp_diff *diff, const struct xp_diff_row *row, int side)
{
	const double own =
		fmax(mean_period(&row->sums[XP_SIDE_OLD]), mean_period(&row->sums[XP_SIDE_NEW]));

	return fmax(clock_period(diff->sides[side].hist->profile),
		    fmin(own, time_slice_ns * time_slice_ns / fmax(own, 1)));
}

static double pooled_cost(const struct xp_diff *diff, const struct xp_diff_row *row)
{
	return ((double)row->sums[XP_SIDE_OLD].period + (double)row->sums[XP_SIDE_NEW].period) /
	       (xp_diff_divisor(diff, XP_SIDE_OLD) + xp_diff_divisor(diff, XP_SIDE_NEW));
}

static struct xp_sampled_cost cost_of(const struct xp_diff *diff, const struct xp_diff_row *row,
				      int side, double scale)
{
	const struct xp_sums *total = &diff->sides[side].event->total, *own = &row->sums[side];
	const double mean =
		(xp_diff_cost(diff, row, XP_SIDE_OLD) + xp_diff_cost(diff, row, XP_SIDE_NEW)) / 2;
	double per_sample = diff->sides[side].hist->profile->options.wall
				    ? wall_per_sample(diff, row, side)
				    : fmax(mean_period(total), mean_period(own));

	/* A short side that had no samples by chance must not make the row look steady. */
	if (pooled_cost(diff, row) > mean)
		per_sample *= pooled_cost(diff, row) / mean;
	return (struct xp_sampled_cost){ xp_diff_cost(diff, row, side) * scale,
					 per_sample * scale / xp_diff_divisor(diff, side) };
}

/* `scale` brings the new side to the old one's measure. */
static double deviations(const struct xp_diff *diff, const struct xp_diff_row *row, double scale,
			 double drift)
{
	return xp_change_z_score(cost_of(diff, row, XP_SIDE_OLD, 1),
				 cost_of(diff, row, XP_SIDE_NEW, scale), drift);
}

/*
 * Either the cost changed by more than runs differ, or it changed and the rest of the run did not.
 */
bool xp_diff_is_significant(const struct xp_diff *diff, const struct xp_diff_row *row, double drift,
			    size_t judged)
{
	const double allowed_chance = false_alarm_rate / (double)judged;
	double rest[XP_SIDES];

	if (xp_p_value(deviations(diff, row, 1, drift)) < allowed_chance)
		return true;
	for (int side = 0; side < XP_SIDES; side++) {
		const double total =
			(double)diff->sides[side].event->total.period / xp_diff_divisor(diff, side);

		rest[side] = total - xp_diff_cost(diff, row, side);
		/* A small rest is too uncertain a yardstick. */
		if (rest[side] < total / 2)
			return false;
	}
	if (!rest[XP_SIDE_NEW])
		return false;
	const double closely = deviations(diff, row, 1, drift * share_drift_ratio);
	const double against_rest = deviations(diff, row, rest[XP_SIDE_OLD] / rest[XP_SIDE_NEW],
					       drift * share_drift_ratio);

	return closely * against_rest > 0 &&
	       xp_p_value(fmin(fabs(closely), fabs(against_rest))) < allowed_chance;
}

/* A sign of -1 takes the row away. */
static void add_row(struct part *part, const struct xp_diff *diff, const struct xp_diff_row *row,
		    int sign)
{
	const struct xp_sampled_cost old = cost_of(diff, row, XP_SIDE_OLD, 1);
	const struct xp_sampled_cost new = cost_of(diff, row, XP_SIDE_NEW, 1);

	part->costs[XP_SIDE_OLD] += sign * old.cost;
	part->costs[XP_SIDE_NEW] += sign * new.cost;
	part->variance += sign * (old.cost + new.cost) / 2 * (old.per_sample + new.per_sample);
}

static double mean_cost(const struct part *part)
{
	return (part->costs[XP_SIDE_OLD] + part->costs[XP_SIDE_NEW]) / 2;
}

/* The standard deviation of its change between like runs, as a fraction of its mean cost. */
static double relative_noise(const struct part *part, double drift)
{
	const double mean = mean_cost(part);

	return mean > 0 && part->variance > 0 ? hypot(sqrt(part->variance) / mean, drift)
					      : INFINITY;
}

/* 1 if it grew beyond noise, -1 if it shrank, and else 0. */
static int direction_of(const struct part *part, double drift)
{
	const double change = part->costs[XP_SIDE_NEW] - part->costs[XP_SIDE_OLD];
	const double limit = false_alarm_deviations * relative_noise(part, drift) * mean_cost(part);

	return mean_cost(part) > 0 && fabs(change) > limit ? XP_COMPARE(change, 0) : 0;
}

/* Likewise, for a row against what it would cost had it changed as the rest did. */
static int direction_against(const struct xp_diff *diff, const struct xp_diff_row *row,
			     const struct part *rest, double drift)
{
	if (rest->costs[XP_SIDE_OLD] <= 0 || rest->costs[XP_SIDE_NEW] <= 0)
		return 0;
	const double z = deviations(diff, row, rest->costs[XP_SIDE_OLD] / rest->costs[XP_SIDE_NEW],
				    relative_noise(rest, drift * share_drift_ratio));

	return xp_p_value(z) < false_alarm_rate / (double)diff->rows.count ? XP_COMPARE(z, 0) : 0;
}

/* Whether a row that went the total's way outran the rest, or made most of the change alone. */
static bool leads(const struct xp_diff *diff, const struct xp_diff_row *row, struct part rest,
		  double drift)
{
	const double delta = xp_diff_delta(diff, row);
	const int direction = XP_COMPARE(delta, 0);

	add_row(&rest, diff, row, -1);
	return direction_against(diff, row, &rest, drift) == direction ||
	       (fabs(delta) > fabs(xp_diff_delta(diff, &diff->total)) / 2 &&
		direction_of(&rest, drift) != direction);
}

/* The change is of the whole if it remains once the rows that lead it are set aside. */
static void find_scopes(struct xp_diff *diff, const struct part *whole, int direction, double drift)
{
	struct part rest = *whole;

	XP_VEC_FOREACH(row, &diff->rows) {
		if (row->significant && xp_diff_delta(diff, row) * direction > 0 &&
		    leads(diff, row, *whole, drift)) {
			row->scope = XP_SCOPE_ROW;
			diff->leading_rows++;
			add_row(&rest, diff, row, -1);
		}
	}
	diff->total.scope = direction_of(&rest, drift) == direction ? XP_SCOPE_ALL : XP_SCOPE_ROW;
	XP_VEC_FOREACH(row, &diff->rows) {
		if (row->scope || xp_diff_delta(diff, row) * direction <= 0)
			continue;
		if (diff->total.scope == XP_SCOPE_ROW)
			diff->leading_rows += row->significant;
		else if (direction_against(diff, row, &rest, drift) != -direction)
			row->scope = XP_SCOPE_ALL;
	}
}

void xp_diff_judge(struct xp_diff *diff, double drift)
{
	struct part whole = { 0 };

	XP_VEC_FOREACH(row, &diff->rows) {
		row->significant = xp_diff_is_significant(diff, row, drift, diff->rows.count);
		add_row(&whole, diff, row, 1);
	}
	const int direction = direction_of(&whole, drift);
	/* A fraction of the mean of both sides, which no growth takes beyond 2. */
	const double limit = false_alarm_deviations * relative_noise(&whole, drift);

	diff->least_growth = limit < 2 ? 100 * limit / (1 - limit / 2) : INFINITY;
	diff->total.significant = direction;
	if (direction)
		find_scopes(diff, &whole, direction, drift);
	XP_VEC_FOREACH(row, &diff->rows)
		if (row->significant && !row->scope)
			row->scope = XP_SCOPE_ROW;
}
