#include "support/unit.h"

#include "xperf/base/timer.h"
#include "xperf/event/file_poller.h"

#define HOUR_NS (3600 * XP_NS_PER_SEC)

struct fixture {
	struct xp_evlist list;
	struct xp_notices notices;
	struct xp_file_poller poller;
};

static void fixture_deinit(struct fixture *fixture)
{
	xp_file_poller_close(&fixture->poller);
	xp_evlist_deinit(&fixture->list);
	xp_notices_deinit(&fixture->notices);
}
#define FIXTURE(name) XP_AUTO(fixture_deinit) struct fixture name = { 0 }

/* Watches the running total in the file "total", which starts at 10. */
static struct xp_file_poller *open_total(struct fixture *fixture, bool logs)
{
	XP_AUTO(xp_file_events_deinit) struct xp_file_events events = { 0 };
	const struct xp_file_poller_options options = {
		.target = &(struct xp_target){ .kind = XP_TARGET_CPUS },
		.cgroup_directories = &(struct xp_strings){ 0 },
		.interval_ns = HOUR_NS,
		.logs = logs,
		.clock = CLOCK_MONOTONIC,
	};

	assert_null(
		xp_file_events_parse(test_write_file("total", "10"), XP_FILE_DELTA, NULL, &events));
	xp_evlist_add(&fixture->list, XP_EVSEL_FILE, "total")->file = XP_TAKE(events.items[0]);
	assert_null(
		xp_file_poller_open(&fixture->poller, &fixture->list, &options, &fixture->notices));
	return &fixture->poller;
}

/* The total rises by 2 and by 3 while it is measured, and by 85 during a pause. */
static void run_with_a_pause(struct xp_file_poller *poller)
{
	xp_file_poller_enable(poller, true);
	test_write_file("total", "12");
	xp_file_poller_enable(poller, false);
	test_write_file("total", "97");
	xp_file_poller_poll(poller);
	xp_file_poller_enable(poller, true);
	xp_file_poller_enable(poller, true);
	test_write_file("total", "100");
	xp_file_poller_poll(poller);
}

static void the_log_has_each_poll_and_marks_the_pauses(void **state)
{
	FIXTURE(fixture);
	struct xp_file_poller *poller = open_total(&fixture, true);
	const double changes[] = { 0, 2, 0, 3 };

	(void)state;
	run_with_a_pause(poller);
	assert_int_equal(poller->log.polls.count, XP_ARRAY_SIZE(changes));
	for (size_t i = 0; i < XP_ARRAY_SIZE(changes); i++) {
		const struct xp_polled_value value = poller->log.series.items[0].values.items[i];

		assert_int_equal(poller->log.polls.items[i].resumes, i % 2 == 0);
		assert_true(value.known && xp_decimal_to_double(value.number) == changes[i]);
	}
	xp_file_log_clear(&poller->log);
	assert_int_equal(poller->log.polls.count, 0);
	assert_int_equal(poller->log.series.items[0].values.count, 0);
}

static void without_a_log_the_interval_is_left_to_the_caller(void **state)
{
	FIXTURE(fixture);
	struct xp_file_poller *poller = open_total(&fixture, false);

	(void)state;
	run_with_a_pause(poller);
	assert_int_equal(poller->log.polls.count, 0);
	assert_true(xp_decimal_to_double(
			    xp_file_watch_interval(poller->files.items[0].watch).value) == 5);
}

static void a_tick_polls_only_when_due_and_does_not_drift(void **state)
{
	FIXTURE(fixture);
	struct xp_file_poller *poller = open_total(&fixture, true);
	const uint64_t origin = xp_now_ns();

	(void)state;
	xp_file_poller_enable(poller, true);
	assert_int_equal(poller->due_ns, XP_NO_DEADLINE);
	xp_file_poller_start_timer(poller, origin);
	xp_file_poller_tick(poller);
	assert_int_equal(poller->log.polls.count, 1);
	poller->due_ns = origin;
	xp_file_poller_tick(poller);
	assert_int_equal(poller->log.polls.count, 2);
	assert_int_equal(poller->due_ns, origin + HOUR_NS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_log_has_each_poll_and_marks_the_pauses),
		cmocka_unit_test(without_a_log_the_interval_is_left_to_the_caller),
		cmocka_unit_test(a_tick_polls_only_when_due_and_does_not_drift),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
