/* Sums of the runs that switches end, by task and by CPU. Zeroed sums are empty. */
#pragma once

#include "xperf/analysis/sched.h"
#include "xperf/base/statistics.h"

struct xp_task_runs {
	uint64_t count, migrations;
	/* In nanoseconds, of those that could be timed: */
	struct xp_distribution lengths; /* without bins */
	struct xp_mean mean;
	uint64_t sleep, iowait, preempted, delay;
};

/* Idle time, after a task with this stack had left the CPU. */
struct xp_idle_stack {
	uint32_t cpu, stack;
	uint64_t count, ns;
};

struct xp_sched_runs {
	XP_VEC(struct xp_task_runs) by_task; /* by its index */
	XP_MAP(uint64_t, struct xp_idle_stack) idle_stacks;
};

void xp_sched_runs_deinit(struct xp_sched_runs *runs);
/* Adding a task moves the others. */
struct xp_task_runs *xp_sched_runs_of(struct xp_sched_runs *runs, const struct xp_sched_task *task);
/* The length may be XP_UNTIMED. */
void xp_task_runs_add(struct xp_task_runs *runs, const struct xp_sched_arrival *arrival,
		      uint64_t length);
/* `stack` is a number of the caller's. */
void xp_sched_runs_add_idle(struct xp_sched_runs *runs, uint32_t cpu, uint32_t stack, uint64_t ns);
/* Orders the idle stacks by CPU, and then by falling time. None may be added afterwards. */
void xp_sched_runs_finish(struct xp_sched_runs *runs);
