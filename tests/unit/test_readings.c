/* Scaling, merging, derived comments and rendering, on counts that are made up. */
#include "support/unit.h"

#include "cmd/stat/render.h"
#include "count/aggregate.h"
#include "xperf/count/repeats.h"

#define SECOND XP_NS_PER_SEC

struct bench {
	struct xp_evlist list;
	struct xp_counters counters;
	struct xp_meter_options options;
	struct xp_readings readings;
	char *text;
};

static void bench_deinit(struct bench *bench)
{
	xp_evlist_deinit(&bench->list);
	xp_vec_deinit(&bench->counters);
	xp_vec_deinit(&bench->readings);
	free(bench->text);
}

#define BENCH(name) XP_AUTO(bench_deinit) struct bench name = { .readings.elapsed_ns = SECOND }

static struct xp_evsel *event(struct bench *bench, const char *name, uint32_t type, uint64_t config)
{
	struct xp_evsel *evsel = xp_evlist_add(&bench->list, XP_EVSEL_COUNTER, name);

	evsel->attr.type = type;
	evsel->attr.config = config;
	return evsel;
}

static struct xp_evsel *hardware(struct bench *bench, const char *name, uint64_t config)
{
	return event(bench, name, PERF_TYPE_HARDWARE, config);
}

static void counted(struct bench *bench, const struct xp_evsel *evsel, int cpu, uint64_t value,
		    uint64_t enabled_ns, uint64_t running_ns)
{
	xp_vec_push(&bench->counters,
		    { .evsel = evsel, .cpu = cpu, .now = { value, enabled_ns, running_ns } });
}

static void whole(struct bench *bench, const struct xp_evsel *evsel, uint64_t value)
{
	counted(bench, evsel, -1, value, SECOND, SECOND);
}

static const struct xp_reading *aggregate(struct bench *bench, bool interval)
{
	const struct xp_domains domains = { 0 };
	const struct xp_strpool cgroups = { 0 };
	const struct xp_aggregation aggregation = { &bench->list, &bench->counters, &domains,
						    &cgroups,	  &bench->options,  -1 };

	bench->readings.count = 0;
	xp_aggregate(&aggregation, interval, &bench->readings);
	return bench->readings.items;
}

static const char *render(struct bench *bench, struct xp_stat_view view)
{
	XP_AUTO(xp_notices_deinit) struct xp_notices notices = { 0 };
	size_t size;

	aggregate(bench, false);
	free(bench->text);
	view.stream = open_memstream(&bench->text, &size);
	view.metrics = &(struct xp_metrics){ 0 };
	view.subject = "'test'";
	xp_stat_render(&view, XP_SPAN_RUN, &bench->readings, &notices);
	fclose(view.stream);
	return bench->text;
}

static void assert_value(const struct xp_reading *reading, const char *expected)
{
	assert_string_equal(xp_stat_value_text(reading).text, expected);
}

static void assert_has(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("expected '%s' in:\n%s", part, text);
}

TEST(each_counter_is_scaled_by_its_own_times)
{
	BENCH(bench);
	const struct xp_evsel *cycles = hardware(&bench, "cycles", PERF_COUNT_HW_CPU_CYCLES);

	counted(&bench, cycles, 0, 1000, 100, 25);
	counted(&bench, cycles, 1, 10, 100, 100);
	assert_string_equal(render(&bench, (struct xp_stat_view){ .separator = "," }),
			    "4010,,cycles,125,62.50,,\n");
	assert_has(render(&bench, (struct xp_stat_view){ 0 }), "(62.50%)\n");
	bench.options.no_scale = true;
	assert_value(aggregate(&bench, false), "1010");
}

TEST(a_counter_that_never_ran_is_estimated_only_from_others)
{
	BENCH(bench);
	const struct xp_evsel *cycles = hardware(&bench, "cycles", PERF_COUNT_HW_CPU_CYCLES);

	counted(&bench, cycles, 0, 0, 100, 0);
	assert_value(aggregate(&bench, false), "<not counted>");
	counted(&bench, cycles, 1, 70, 100, 100);
	assert_value(aggregate(&bench, false), "140");
}

TEST(large_counts_stay_exact)
{
	BENCH(bench);

	whole(&bench, hardware(&bench, "a", 0), UINT64_MAX);
	counted(&bench, hardware(&bench, "b", 0), -1, UINT64_MAX, 3 * SECOND, SECOND);
	assert_value(aggregate(&bench, false), "18446744073709551615");
	assert_value(aggregate(&bench, false) + 1, "55340232221128654845");
}

TEST(an_interval_is_scaled_alone_and_a_snapshot_is_no_difference)
{
	BENCH(bench);
	struct xp_evsel *level = hardware(&bench, "level", 0);

	level->snapshot = true;
	counted(&bench, level, 0, 1100, 200, 150);
	counted(&bench, hardware(&bench, "total", 0), 0, 1100, 200, 150);
	XP_VEC_FOREACH(counter, &bench.counters)
		counter->interval_start = (struct xp_count){ 1000, 100, 100 };
	assert_value(aggregate(&bench, true), "1100");
	assert_value(aggregate(&bench, true) + 1, "200");
}

static const struct xp_pmu big = { .type = 4 }, little = { .type = 8 };

static struct xp_evsel *on_core_type(struct bench *bench, const struct xp_pmu *core)
{
	struct xp_evsel *evsel = hardware(bench, "cycles", xp_pack32(core->type, 0));

	evsel->hybrid = true;
	evsel->group_pmu = core;
	return evsel;
}

static void spent(struct bench *bench, const struct xp_evsel *evsel, int cpu, uint64_t ns)
{
	counted(bench, evsel, cpu, 0, 100, ns);
	xp_vec_last(&bench->counters).timer_of = evsel->group_pmu;
}

TEST(time_on_another_core_type_is_not_extrapolated)
{
	BENCH(bench);
	struct xp_evsel *core = on_core_type(&bench, &big), *atom = on_core_type(&bench, &little);

	atom->first_instance = core;
	counted(&bench, core, -1, 900, 100, 90);
	counted(&bench, atom, -1, 50, 100, 10);
	spent(&bench, core, 0, 60);
	spent(&bench, core, 1, 30);
	spent(&bench, atom, 2, 10);
	assert_value(aggregate(&bench, false), "900");
	assert_value(aggregate(&bench, false) + 1, "50");

	/* Only the events of one type take turns. */
	bench.counters.items[0].now.running_ns = 30;
	assert_value(aggregate(&bench, false), "2700");
	assert_value(aggregate(&bench, false) + 1, "50");
	bench.options.hybrid_merge = true;
	assert_string_equal(render(&bench, (struct xp_stat_view){ .separator = "," }),
			    "2750,,cycles,40,40.00,,\n");

	bench.counters.items[1] =
		(struct xp_counter){ .evsel = atom, .cpu = -1, .fd = -1, .unsupported = true };
	assert_value(aggregate(&bench, false), "2700");
	assert_int_equal(bench.readings.items[0].instances, 1);
}

TEST(comments_are_perfs)
{
	BENCH(bench);
	struct xp_evsel *clock =
		event(&bench, "clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	const uint64_t miss = PERF_COUNT_HW_CACHE_RESULT_MISS << 16;

	clock->scale = 1e-6;
	whole(&bench, clock, SECOND / 2);
	whole(&bench, hardware(&bench, "cycles", PERF_COUNT_HW_CPU_CYCLES), 1500000000);
	whole(&bench, hardware(&bench, "insns", PERF_COUNT_HW_INSTRUCTIONS), 1800000000);
	whole(&bench, hardware(&bench, "branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS), 4000000);
	whole(&bench, hardware(&bench, "misses", PERF_COUNT_HW_BRANCH_MISSES), 50000);
	whole(&bench, event(&bench, "loads", PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL), 200);
	whole(&bench, event(&bench, "far", PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL | miss), 50);
	assert_has(render(&bench, (struct xp_stat_view){ .group_digits = true }),
		   "            500.00      clock                            #    0.500 CPUs "
		   "utilized\n"
		   "     1,500,000,000      cycles                           #    3.000 GHz\n"
		   "     1,800,000,000      insns                            #    1.20  insn per "
		   "cycle\n"
		   "         4,000,000      branches                         #    8.000 M/sec\n"
		   "            50,000      misses                           #    1.25% of all "
		   "branches\n"
		   "               200      loads                            #  400.000 /sec\n"
		   "                50      far                              #   25.00% of all "
		   "LL-cache");
}

TEST(a_ratio_takes_the_same_levels_and_prefers_its_own_group)
{
	BENCH(bench);
	struct xp_evsel *alone = hardware(&bench, "a", PERF_COUNT_HW_CPU_CYCLES);
	struct xp_evsel *leader = hardware(&bench, "b", PERF_COUNT_HW_CPU_CYCLES);
	struct xp_evsel *member = hardware(&bench, "c", PERF_COUNT_HW_INSTRUCTIONS);
	struct xp_evsel *user = hardware(&bench, "d", PERF_COUNT_HW_INSTRUCTIONS);

	member->leader = leader;
	user->attr.exclude_kernel = true;
	whole(&bench, alone, 10);
	whole(&bench, leader, 100);
	whole(&bench, member, 200);
	whole(&bench, user, 150);
	assert_has(render(&bench, (struct xp_stat_view){ .separator = "," }),
		   "200,,c,1000000000,100.00,2.00,insn per cycle\n150,,d,1000000000,100.00,,\n");
}

TEST(the_mean_leaves_out_runs_that_did_not_count)
{
	BENCH(bench);
	struct xp_repeats repeats = { 0 };
	struct xp_notices notices = { 0 };
	const uint64_t counts[] = { 0, 90, 0, 110 };

	whole(&bench, hardware(&bench, "cycles", 0), 0);
	for (size_t i = 0; i < XP_ARRAY_SIZE(counts); i++) {
		bench.counters.items[0].now =
			(struct xp_count){ counts[i], 10, counts[i] ? 10 : 0 };
		aggregate(&bench, false);
		xp_repeats_add(&repeats, &bench.readings);
	}
	xp_repeats_mean(&repeats, &notices, &bench.readings);
	xp_repeats_deinit(&repeats);
	assert_int_equal(notices.texts.count, 1);
	xp_notices_deinit(&notices);
	assert_int_equal(bench.readings.runs, 4);
	assert_value(bench.readings.items, "100");
	assert_float_equal(bench.readings.items[0].spread, 10, 1e-6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_counter_is_scaled_by_its_own_times),
		cmocka_unit_test(a_counter_that_never_ran_is_estimated_only_from_others),
		cmocka_unit_test(large_counts_stay_exact),
		cmocka_unit_test(an_interval_is_scaled_alone_and_a_snapshot_is_no_difference),
		cmocka_unit_test(time_on_another_core_type_is_not_extrapolated),
		cmocka_unit_test(comments_are_perfs),
		cmocka_unit_test(a_ratio_takes_the_same_levels_and_prefers_its_own_group),
		cmocka_unit_test(the_mean_leaves_out_runs_that_did_not_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
