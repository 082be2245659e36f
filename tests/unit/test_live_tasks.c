#include "support/unit.h"

#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/system/live_tasks.h"

#define FIRST_IMPOSSIBLE_PID (1 << 23)
#define NOW (100 * XP_NS_PER_SEC)

struct entry {
	struct xp_task_life life;
};

typedef XP_LIVE_TASKS(pid_t, struct entry) table;

static struct xp_task_life *add(table *tasks, pid_t pid)
{
	struct entry *entry = xp_map_get(tasks, pid);

	entry->life = xp_task_alive((struct xp_task){ pid, pid });
	return &entry->life;
}

static void count_release(void *count, struct entry *entry)
{
	assert_true(entry->life.gone);
	++*(size_t *)count;
}

/* Returns how many it dropped. */
static size_t sweep(table *tasks, uint64_t now, uint64_t reached)
{
	size_t count = 0;

	xp_live_tasks_sweep(tasks, now, reached, count_release, &count);
	return count;
}

TEST(a_task_without_an_exit_stays_until_the_stream_passes_the_time_it_was_found_gone)
{
	table tasks = { 0 };

	add(&tasks, FIRST_IMPOSSIBLE_PID);
	add(&tasks, getpid());
	add(&tasks, 0);
	assert_int_equal(sweep(&tasks, NOW, XP_CAUGHT_UP), 0);
	assert_int_equal(sweep(&tasks, 2 * NOW, NOW - 1), 0);
	assert_int_equal(sweep(&tasks, 3 * NOW, NOW), 1);
	assert_non_null(xp_map_find(&tasks, getpid()));
	assert_non_null(xp_map_find(&tasks, 0));
	xp_map_deinit(&tasks);
}

TEST(an_exit_lets_a_task_go_at_once_unless_it_is_recent_or_the_kernel_still_has_it)
{
	table tasks = { 0 };

	xp_task_exited(add(&tasks, FIRST_IMPOSSIBLE_PID), NOW / 4);
	xp_task_exited(add(&tasks, FIRST_IMPOSSIBLE_PID + 1), NOW / 2 - 1);
	xp_task_exited(add(&tasks, getpid()), NOW / 4);
	assert_int_equal(sweep(&tasks, NOW, NOW / 2), 1);
	assert_null(xp_map_find(&tasks, FIRST_IMPOSSIBLE_PID));
	xp_map_deinit(&tasks);
}

TEST(a_task_that_is_seen_again_starts_afresh)
{
	table tasks = { 0 };

	add(&tasks, FIRST_IMPOSSIBLE_PID);
	sweep(&tasks, NOW, XP_CAUGHT_UP);
	add(&tasks, FIRST_IMPOSSIBLE_PID);
	assert_int_equal(sweep(&tasks, 2 * NOW, XP_CAUGHT_UP), 0);
	xp_map_deinit(&tasks);
}

TEST(tasks_that_come_and_go_keep_the_table_small_with_few_sweeps)
{
	table tasks = { 0 };
	size_t most = 0, sweeps = 0;

	for (pid_t i = 1; i <= 100000; i++) {
		const uint64_t time = (uint64_t)i * XP_NS_PER_MS;

		add(&tasks, FIRST_IMPOSSIBLE_PID + i);
		most = XP_MAX(most, tasks.count);
		if (xp_sweep_is_due(&tasks.sweep, tasks.count, time)) {
			sweep(&tasks, time + XP_NS_PER_SEC, time);
			sweeps++;
		}
	}
	assert_in_range(most, 1, 12000);
	assert_in_range(sweeps, 1, 25);
	xp_map_deinit(&tasks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_task_without_an_exit_stays_until_the_stream_passes_the_time_it_was_found_gone),
		cmocka_unit_test(
			an_exit_lets_a_task_go_at_once_unless_it_is_recent_or_the_kernel_still_has_it),
		cmocka_unit_test(a_task_that_is_seen_again_starts_afresh),
		cmocka_unit_test(tasks_that_come_and_go_keep_the_table_small_with_few_sweeps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
