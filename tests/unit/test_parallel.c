#include "support/unit.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "xperf/base/parallel.h"

enum {
	JOBS = 2000,
	WORKERS = 4,
};

struct line {
	size_t taken, finished, out_of_order;
	size_t job_of[WORKERS];
	_Atomic size_t worked;
};

static bool take(void *context, size_t worker)
{
	struct line *line = context;

	line->job_of[worker] = line->taken;
	return line->taken++ < JOBS;
}

/* The first job ends only after a later one, so another thread must be at work. */
static void work(void *context, size_t worker)
{
	struct line *line = context;

	while (!line->job_of[worker] && !line->worked)
		sched_yield();
	line->worked++;
}

static void finish(void *context, size_t worker)
{
	struct line *line = context;

	line->out_of_order += line->job_of[worker] != line->finished++;
}

TEST(jobs_run_side_by_side_and_finish_in_order)
{
	struct line line = { 0 };

	xp_jobs_run(&(struct xp_jobs){ &line, WORKERS, take, work, finish });
	assert_int_equal(line.taken, JOBS + 1);
	assert_int_equal(line.finished, JOBS);
	assert_int_equal(line.out_of_order, 0);
}

static void count_call(void *context, size_t index)
{
	((uint8_t *)context)[index]++;
}

TEST(a_loop_has_each_index_once)
{
	uint8_t calls[JOBS + 1] = { 0 };

	setenv("XPERF_THREADS", "3", true);
	xp_parallel_for(0, count_call, calls);
	xp_parallel_for(JOBS, count_call, calls);
	for (size_t i = 0; i <= JOBS; i++)
		assert_int_equal(calls[i], i < JOBS);
}

TEST(the_workers_follow_the_variable_or_else_the_affinity)
{
	cpu_set_t one;

	setenv("XPERF_THREADS", "1000", true);
	assert_int_equal(xp_worker_count(), XP_MOST_WORKERS);
	unsetenv("XPERF_THREADS");
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	assert_int_equal(xp_worker_count(), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(jobs_run_side_by_side_and_finish_in_order),
		cmocka_unit_test(a_loop_has_each_index_once),
		cmocka_unit_test(the_workers_follow_the_variable_or_else_the_affinity),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
