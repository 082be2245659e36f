/* The open counters of an evlist, and what the kernel last said of each. */
#pragma once

#include "xperf/count/readings.h"
#include "xperf/event/evlist.h"
#include "xperf/system/cgroups.h"
#include "xperf/system/target.h"

/* Reading a group gives these, then a value for each member. */
enum {
	XP_READ_MEMBERS,
	XP_READ_ENABLED,
	XP_READ_RUNNING,
	XP_READ_HEADER_WORDS
};

/* How counting first starts. After that, and after a pause, it is always by request. */
enum xp_counter_start {
	XP_START_ON_REQUEST,
	XP_START_ON_EXEC,
	/*
	 * It runs from its opening, and what it has counted by the start is taken off. That
	 * is for counters of whole CPUs. One that is opened disabled may never count if another
	 * program closes that CPU's last event meanwhile. And the kernel reschedules a CPU's events
	 * for each cgroup event that is opened disabled, and again to enable it.
	 */
	XP_START_FROM_READING,
};

/* One event on one CPU or in one thread. */
struct xp_counter {
	const struct xp_evsel *evsel;
	int cpu;       /* -1 in a thread */
	uint32_t task; /* its index among the tasks */
	int fd;	       /* -1 if it could not be opened */
	bool unsupported, inherits;
	/*
	 * On a hybrid CPU, a thread also has a timer on each CPU of this core type: a counter with
	 * no reading, whose running time is the thread's time there. Its evsel is any of that type.
	 */
	const struct xp_pmu *timer_of;
	enum xp_counter_start start;
	/* In the counter that leads: how many are open in its group. The others follow it. */
	uint32_t group_size;
	struct xp_count before_start;
	struct xp_count now, interval_start; /* without before_start */
};

/* Whether it stands still while its thread is on a core of another type. */
static inline bool xp_counter_moves_between_core_types(const struct xp_counter *counter)
{
	return counter->evsel->hybrid && counter->evsel->group_pmu && counter->cpu < 0;
}

static inline struct xp_count xp_count_since(struct xp_count now, struct xp_count then)
{
	return (struct xp_count){ now.value - then.value, now.enabled_ns - then.enabled_ns,
				  now.running_ns - then.running_ns };
}

XP_VEC_TYPE(xp_counters, struct xp_counter);

struct xp_counter_scope {
	const struct xp_cpus *cpus;
	const struct xp_tasks *tasks; /* NULL to count everything on the CPUs */
	const struct xp_cgroups *cgroups;
	const char *only_cgroup; /* opens just the events of this one; or NULL */
	bool inherit;
	bool start_at_once;	/* xp_counters_enable() follows the opening */
	bool start_on_exec;	/* of the tasks; other counters wait for xp_counters_enable() */
	bool quiet_unsupported; /* on a machine with a PMU, missing events need no notice */
	struct xp_notices *notices;
	struct xp_notices *attempts; /* for each open that is tried, or NULL */
};

/* May split weak groups and mark events that count less than was asked. Close even on failure. */
XP_MUST_USE struct xp_error *xp_counters_open(struct xp_evlist *evlist,
					      const struct xp_counter_scope *scope,
					      struct xp_counters *counters);
void xp_counters_close(struct xp_counters *counters);
/* Closes and removes those from this index on. */
void xp_counters_truncate(struct xp_counters *counters, size_t count);

XP_MUST_USE struct xp_error *xp_counters_enable(struct xp_counters *counters);
XP_MUST_USE struct xp_error *xp_counters_disable(struct xp_counters *counters);
XP_MUST_USE struct xp_error *xp_counters_read(struct xp_counters *counters);
