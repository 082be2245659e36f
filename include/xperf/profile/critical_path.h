/*
 * The chain of running and waiting on which the end of a run depended. It is found backwards: from
 * a sleep to the thread that ended it, and from a thread's start to its parent. So at each time
 * exactly one thread is on it.
 */
#pragma once

#include "xperf/profile/time_spans.h"
#include "xperf/profile/timeline.h"

/* When one tid is on the path. */
struct xp_path_thread {
	uint32_t pid, tid;
	struct xp_time_spans running, waiting;
	uint64_t running_ns;
};

/* A zeroed one is empty. */
struct xp_critical_path {
	XP_MAP(uint32_t, struct xp_path_thread) threads; /* by tid */
	uint64_t begin, end;
	uint32_t last_tid; /* where it ends */
	/* Sleeps that are on it because it could not be followed to their wakers: */
	uint64_t unknown_waker_ns, outside_waker_ns;
};

void xp_critical_path_deinit(struct xp_critical_path *path);

/*
 * The lifeline at whose end the run ends: the workload's last if that has exited, and otherwise the
 * one that ran last. XP_NOT_FOUND if there is none.
 */
uint32_t xp_critical_path_end(const struct xp_timeline *timeline);
/*
 * Back from the end of that lifeline, or of the one that the user chose. It keeps only what lies in
 * `times`, unless that is NULL.
 */
void xp_critical_path_init(struct xp_critical_path *path, const struct xp_timeline *timeline,
			   uint32_t last, bool is_chosen, const struct xp_time_spans *times);
