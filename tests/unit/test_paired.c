/* The statistics of `compare` on simulated runs, with its own rule for stopping. */
#include "support/unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "xperf/base/paired.h"

enum {
	TRIALS = 200,
	MOST_TURNS = 100,
	MEASURES = 3,
};

struct machine {
	uint64_t seed;
	size_t runs;
	bool busy;
};

typedef double model(struct machine *machine);

static double uniform(struct machine *machine)
{
	return ((double)(test_random(&machine->seed) >> 11) + 0.5) / 0x1p53;
}

static double quiet(struct machine *machine)
{
	return 100 + 3 * sqrt(-2 * log(uniform(machine))) * cos(2 * M_PI * uniform(machine));
}

static double skewed(struct machine *machine)
{
	return 98 + 2 / uniform(machine);
}

static double bimodal(struct machine *machine)
{
	const double mode = uniform(machine) < 0.5 ? 1 : 1.06;

	return mode * quiet(machine);
}

static double tied(struct machine *machine)
{
	return 4 * round(quiet(machine) / 4);
}

static double drifting(struct machine *machine)
{
	return quiet(machine) * (1 + 0.01 * (double)machine->runs);
}

static double bursty(struct machine *machine)
{
	machine->busy ^= uniform(machine) < 0.05;
	return quiet(machine) * (machine->busy ? 2 : 1);
}

/* Whichever runs first in a turn pays for both. */
static double alternating(struct machine *machine)
{
	return quiet(machine) * (machine->runs % 2 ? 1 : 1.04);
}

static double often_zero(struct machine *machine)
{
	return floor(2.5 * uniform(machine));
}

struct tally {
	int alarms; /* trials in which any measure has a verdict */
	int found, covered, early;
};

static void run_trial(model *draw, double percent, uint64_t seed, struct tally *tally)
{
	struct machine machine = { .seed = seed };
	struct xp_trial trial = { .commands = 2, .measures = MEASURES };
	double values[MEASURES][2][MOST_TURNS];
	bool alarm = false;

	while (trial.turns < MOST_TURNS && !trial.ends_early) {
		const bool first = uniform(&machine) < 0.5;

		for (int i = 0; i < 2; i++, machine.runs++)
			for (int measure = 0; measure < MEASURES; measure++)
				values[measure][i ^ first][trial.turns] =
					draw(&machine) * (i ^ first ? 1 + percent / 100 : 1);
		trial.turns++;
		trial.ends_early = xp_trial_is_precise(trial, values[0][0], values[0][1], 2);
	}
	for (size_t measure = 0; measure < MEASURES; measure++) {
		const struct xp_shift change =
			xp_paired_change(values[measure][0], values[measure][1], trial.turns,
					 xp_trial_risk(&trial, measure));

		alarm |= xp_shift_sign(change) != 0;
		tally->found += !measure && xp_shift_sign(change) > 0;
		tally->covered +=
			!measure && change.low <= percent + 1e-9 && change.high >= percent - 1e-9;
	}
	tally->alarms += alarm;
	tally->early += trial.ends_early;
}

static struct tally simulate(model *draw, double percent)
{
	struct tally tally = { 0 };

	for (uint64_t seed = 1; seed <= TRIALS; seed++)
		run_trial(draw, percent, seed << 32, &tally);
	printf("# %+.0f%%: %d alarms, %d found, %d covered, %d ended early\n", percent,
	       tally.alarms, tally.found, tally.covered, tally.early);
	return tally;
}

static model *const models[] = { quiet, skewed, bimodal, tied, drifting, bursty, alternating };

TEST(like_commands_get_a_verdict_in_at_most_one_trial_of_20)
{
	int alarms = simulate(often_zero, 0).alarms;

	for (size_t i = 0; i < XP_ARRAY_SIZE(models); i++) {
		const struct tally tally = simulate(models[i], 0);

		/* Two standard deviations above 5%. */
		assert_in_range(tally.alarms, 0, 16);
		alarms += tally.alarms;
	}
	assert_in_range(alarms, 1, (XP_ARRAY_SIZE(models) + 1) * TRIALS / 20);
}

TEST(five_percent_more_is_found_and_lies_in_the_interval)
{
	int early = 0;

	for (size_t i = 0; i < XP_ARRAY_SIZE(models); i++) {
		const struct tally tally = simulate(models[i], 5);

		assert_in_range(tally.found, TRIALS * 9 / 10, TRIALS);
		assert_in_range(tally.covered, TRIALS * 95 / 100, TRIALS);
		early += tally.early;
	}
	assert_true(early >= TRIALS);
}

static int compare_doubles(const void *left, const void *right)
{
	return XP_COMPARE(*(const double *)left, *(const double *)right);
}

/* At 5%, tables give the critical sums 8 for 10 pairs, 137 for 30 and 1955 for 100. */
TEST(the_bounds_are_those_of_the_signed_rank_tables)
{
	static const size_t sizes[][2] = { { 10, 9 }, { 30, 138 }, { 100, 1954 } };
	static double zeros[100], values[100], means[5050];
	struct machine machine = { .seed = 1 };

	for (size_t k = 0; k < XP_ARRAY_SIZE(sizes); k++) {
		const size_t turns = sizes[k][0], rank = sizes[k][1];
		size_t count = 0;

		for (size_t i = 0; i < turns; i++) {
			values[i] = quiet(&machine) - 100;
			for (size_t j = 0; j <= i; j++)
				means[count++] = (values[i] + values[j]) / 2;
		}
		qsort(means, count, sizeof(*means), compare_doubles);

		const struct xp_shift shift = xp_paired_difference(zeros, values, turns, 0.05);

		assert_true(shift.low == means[rank - 1] && shift.high == means[count - rank]);
		assert_true(shift.estimate == (means[(count - 1) / 2] + means[count / 2]) / 2);
	}
}

TEST(constants_zeros_gaps_and_few_turns)
{
	const double zeros[8] = { 0 }, twos[] = { 2, 2, 2, 2, 2, 2, 2, 2 };
	const double threes[] = { 3, 3, NAN, 3, 3, 3, 3, 3 };

	assert_int_equal(xp_shift_sign(xp_paired_change(twos, twos, 8, 0.05)), 0);
	assert_true(xp_paired_change(zeros, zeros, 8, 0.05).high == 0);
	assert_true(fabs(xp_paired_change(twos, threes, 8, 0.05).low - 50) < 1e-9);
	assert_true(xp_paired_change(twos, zeros, 8, 0.05).high == -100);
	assert_int_equal(xp_shift_sign(xp_paired_change(zeros, twos, 8, 0.05)), 1);
	assert_true(isnan(xp_paired_change(zeros, twos, 3, 0.05).low));
	assert_int_equal(xp_shift_sign(xp_paired_change(zeros, twos, 4, 0.05)), 1);
	assert_int_equal(xp_paired_least_turns(0.05), 4);
}

TEST(the_risks_of_all_intervals_and_looks_sum_to_5_percent)
{
	struct xp_trial trial = { .commands = 4, .measures = 6 };
	double sum = 0;

	for (trial.turns = 0; trial.turns < 100000; trial.turns++) {
		trial.ends_early = trial.turns > 0;
		if (!trial.ends_early || xp_trial_may_end(trial.turns))
			for (size_t measure = 0; measure < trial.measures; measure++)
				sum += 3 * xp_trial_risk(&trial, measure);
	}
	assert_true(sum > 0.049 && sum <= 0.05);
}

TEST(drift_and_outliers_are_told_from_noise)
{
	struct machine machine = { .seed = 1 };
	double steady[60], rising[60];

	for (; machine.runs < 60; machine.runs++) {
		steady[machine.runs] = quiet(&machine);
		rising[machine.runs] = drifting(&machine);
	}
	assert_true(xp_drift(steady, 60) == 0 && xp_drift(rising, 60) > 20);
	assert_int_equal(xp_count_outliers(steady, 60), 0);
	steady[7] = 200;
	assert_int_equal(xp_count_outliers(steady, 60), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(like_commands_get_a_verdict_in_at_most_one_trial_of_20),
		cmocka_unit_test(five_percent_more_is_found_and_lies_in_the_interval),
		cmocka_unit_test(the_bounds_are_those_of_the_signed_rank_tables),
		cmocka_unit_test(constants_zeros_gaps_and_few_turns),
		cmocka_unit_test(the_risks_of_all_intervals_and_looks_sum_to_5_percent),
		cmocka_unit_test(drift_and_outliers_are_told_from_noise),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
