/* What /proc tells of threads that left the CPU before anyone was watching. */
#pragma once

#include "xperf/data/recording.h"
#include "xperf/symbol/kernel_lookup.h"
#include "xperf/system/target.h"

struct xp_sleeper {
	struct xp_task task;
	bool runnable;	      /* it is not asleep, and has no stack to show */
	uint32_t cpu;	      /* the last that it ran on */
	uint64_t seen;	      /* when all had been read, on the event's clock */
	struct xp_buf sample; /* as the event would have taken it */
};

XP_VEC_TYPE(xp_sleepers, struct xp_sleeper);

/* Removes those that are neither in the cgroup nor below it. */
void xp_tasks_keep_cgroup(struct xp_tasks *tasks, const char *cgroup);

/* Fills an empty list, leaving out threads that have ended. The caller takes the samples over. */
void xp_sleepers_read(const struct xp_tasks *tasks, const struct xp_recorded_event *event,
		      struct xp_kernel_functions *functions, struct xp_sleepers *out);

/* Sets `runnable` and `cpu` for the sleeper's task. False if it has ended. */
bool xp_sleeper_read_state(struct xp_sleeper *sleeper);
