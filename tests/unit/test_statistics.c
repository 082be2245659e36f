#include "support/unit.h"

#include <math.h>

#include "xperf/base/statistics.h"

static void assert_close(double value, double expected)
{
	assert_true(fabs(value - expected) <= 1e-6 * fabs(expected));
}

static void add(struct xp_distribution *distribution, uint64_t value)
{
	xp_distribution_add(distribution, value);
	xp_distribution_bin(distribution, value);
}

static void merged_means_equal_one_over_all_values(void **state)
{
	static const double values[] = { 2, 4, 4, 4, 5, 5, 7, 9 };
	struct xp_mean parts[2] = { 0 }, all = { 0 };

	(void)state;
	for (size_t i = 0; i < XP_ARRAY_SIZE(values); i++)
		xp_mean_add(&parts[i > 2], 1e9 + values[i]);
	xp_mean_merge(&all, &(struct xp_mean){ 0 });
	assert_true(xp_mean_error(&all) == 0 && xp_mean_error_percent(&all) == 0);
	xp_mean_merge(&all, &parts[0]);
	xp_mean_merge(&all, &parts[1]);
	assert_int_equal(all.count, 8);
	assert_close(all.value - 1e9, 5);
	assert_close(xp_mean_error(&all), sqrt(32.0 / 7 / 8));
	assert_close(xp_mean_error_percent(&all), 100 * sqrt(32.0 / 7 / 8) / 1e9);
}

static void percentiles_are_never_low_and_at_most_a_64th_high(void **state)
{
	XP_AUTO(xp_distribution_deinit) struct xp_distribution even = { 0 };
	XP_AUTO(xp_distribution_deinit) struct xp_distribution all = { 0 };

	(void)state;
	/* The cubes of 1 to 1000, out of order. */
	for (uint64_t i = 0; i < 1000; i++) {
		const uint64_t rank = i * 617 % 1000 + 1;

		add(i % 2 ? &all : &even, rank * rank * rank);
	}
	xp_distribution_merge(&all, &even);
	assert_int_equal(all.min, 1);
	assert_int_equal(all.max, 1000000000);
	assert_int_equal(all.total, UINT64_C(500500) * 500500);
	for (unsigned rank = 1; rank <= 1000; rank++) {
		const uint64_t exact = (uint64_t)rank * rank * rank;

		assert_in_range(xp_distribution_percentile(&all, rank), exact, exact + exact / 64);
	}
}

static int compare_values(const void *left, const void *right)
{
	return XP_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Each round has its own count and range of magnitudes, from a few values to a long tail. */
static void random_percentiles_are_within_2_percent_in_bounded_memory(void **state)
{
	uint64_t seed = 16;

	(void)state;
	for (int round = 0; round < 60; round++) {
		XP_AUTO(xp_distribution_deinit) struct xp_distribution part = { 0 };
		XP_AUTO(xp_distribution_deinit) struct xp_distribution all = { 0 };
		XP_AUTO_VEC XP_VEC(uint64_t) values = { 0 };
		const uint64_t count = 1 + test_random(&seed) % (round % 20 ? 3000 : 300000);
		const uint64_t magnitudes = 1 + test_random(&seed) % 20;
		const uint64_t least = test_random(&seed) % 24;

		for (uint64_t i = 0; i < count; i++) {
			const uint64_t start = UINT64_C(1)
					       << (least + test_random(&seed) % magnitudes);

			xp_vec_push(&values, start + test_random(&seed) % start);
			add(i % 3 ? &all : &part, xp_vec_last(&values));
		}
		xp_distribution_merge(&all, &part);
		xp_vec_sort(&values, compare_values);
		assert_in_range(all.bins.count, 1, 64 * magnitudes);
		for (unsigned thousandths = 1; thousandths <= 1000; thousandths++) {
			const uint64_t exact = values.items[(count * thousandths - 1) / 1000];

			assert_in_range(xp_distribution_percentile(&all, thousandths), exact,
					exact + exact / 50);
		}
	}
}

static void the_bins_are_bounded(void **state)
{
	XP_AUTO(xp_distribution_deinit) struct xp_distribution all = { 0 };

	(void)state;
	for (int shift = 0; shift <= 54; shift++)
		for (uint64_t value = 0; value < 1024; value++)
			add(&all, value << shift);
	add(&all, UINT64_MAX);
	assert_int_equal(all.bins.count, 59 * 64);
	assert_int_equal(xp_distribution_percentile(&all, 0), 0);
	assert_int_equal(xp_distribution_percentile(&all, 1000), UINT64_MAX);
}

static void a_change_is_weighed_by_sampling_noise_and_drift(void **state)
{
	const struct xp_sampled_cost before = { 1800, 10 }, after = { 2200, 10 };

	(void)state;
	assert_close(xp_change_z_score(before, after, 0), 2);
	assert_close(xp_change_z_score(after, before, 0.1), -M_SQRT2);
	assert_close(xp_p_value(-1.959964), 0.05);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merged_means_equal_one_over_all_values),
		cmocka_unit_test(percentiles_are_never_low_and_at_most_a_64th_high),
		cmocka_unit_test(random_percentiles_are_within_2_percent_in_bounded_memory),
		cmocka_unit_test(the_bins_are_bounded),
		cmocka_unit_test(a_change_is_weighed_by_sampling_noise_and_drift),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
