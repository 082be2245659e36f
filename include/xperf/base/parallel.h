/*
 * Work that is shared among the CPUs. Each thread is a worker with a number, by which the caller
 * finds that worker's private state. The calling thread is worker 0, and all the others have ended
 * when a call returns. If a thread cannot be started, the rest do its share.
 */
#pragma once

#include "xperf/base/compiler.h"

#define XP_MOST_WORKERS 16

/*
 * As many as there are CPUs that the process may run on, or as $XPERF_THREADS says. Fewer under a
 * limit on memory, and at least 1.
 */
size_t xp_worker_count(void);

/* Each worker goes round these steps. */
struct xp_jobs {
	void *context;
	size_t workers; /* at most; a further one starts only when a job has been taken */
	/* Gets the worker its next job, or returns false to end. One worker at a time is here. */
	bool (*take)(void *context, size_t worker);
	/* Many at a time, and beside the other two steps. */
	void (*work)(void *context, size_t worker);
	/* One at a time, in the order of taking, so that results do not depend on chance. Optional.
	 */
	void (*finish)(void *context, size_t worker);
};

void xp_jobs_run(const struct xp_jobs *jobs);

/* Calls `work` once for each index below `count`. */
void xp_parallel_for(size_t count, void (*work)(void *context, size_t index), void *context);
