/*
 * What was measured over one span of time: a reading for each event, domain and cgroup. Counters,
 * files and tool events all take this form, so outputs and formulas treat them alike.
 */
#pragma once

#include "xperf/base/decimal.h"
#include "xperf/event/evsel.h"

/* What gets a reading of its own. Each such CPU, core, thread and so on is a domain. The numbers
 * are in files. */
enum xp_grouping {
	XP_GROUP_NONE,
	XP_GROUP_CPU,
	XP_GROUP_CORE,
	XP_GROUP_DIE,
	XP_GROUP_SOCKET,
	XP_GROUP_NODE,
	XP_GROUP_THREAD,
	XP_GROUP_CLUSTER,
	XP_GROUP_CACHE,
	XP_GROUPINGS
};

static inline bool xp_grouping_is_of_cpus(enum xp_grouping grouping)
{
	return grouping != XP_GROUP_NONE && grouping != XP_GROUP_THREAD;
}

/* A counter as the kernel gives it. */
struct xp_count {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

static inline void xp_count_add(struct xp_count *sum, struct xp_count count)
{
	sum->value += count.value;
	sum->enabled_ns += count.enabled_ns;
	sum->running_ns += count.running_ns;
}

enum xp_reading_status {
	XP_COUNTED,
	XP_NOT_COUNTED,
	XP_NOT_SUPPORTED,
};

/* Its strings and its event belong to the meter that made it, and to that meter's evlist. */
struct xp_reading {
	const struct xp_evsel *evsel; /* the first, where instances are merged */
	const char *name;
	const char *cgroup; /* or NULL */
	/* "CPU0", "S0-D0-C1", "ls-123"; NULL for the whole target, as for files and tool events. */
	const char *domain;
	uint64_t scope;	    /* equal for readings of the same domain and cgroup */
	uint32_t cpus;	    /* how many CPUs were summed */
	uint32_t instances; /* how many PMUs' instances of the event were merged */

	enum xp_reading_status status;
	const char *reason; /* why a file was not counted, or NULL */
	bool late;	    /* that is only because a read has not returned yet */
	uint64_t missed;    /* polls of a file that gave no number, or were not made */
	/* In the event's unit, and extrapolated if the counter ran for only a part of the time. */
	struct xp_decimal value;
	/* For formulas: a counter's value without its unit's scale, a file's as it is. */
	double count;
	/* For a file's total, both are the time in which its change came about. */
	uint64_t enabled_ns, running_ns;
	bool own_span; /* and that is not the elapsed time, as the file was slow or had a gap */

	bool has_range; /* a polled level */
	struct xp_decimal min, mean, max;
	double spread; /* over several runs: the standard error, in percent of the mean */
};

/* Tells the readings of one span apart, and is the same in every run. */
struct xp_reading_key {
	uint64_t evsel_index;
	uint64_t scope;
};

/* A zeroed one is empty. Release it with xp_vec_deinit(). */
struct xp_readings {
	struct xp_reading *items;
	size_t count;
	size_t capacity;
	uint64_t end_ns;     /* when the span ended, from the start of the run */
	uint64_t elapsed_ns; /* without the time in which counting was off */
	bool has_cpu_times;  /* those of a workload that has ended */
	uint64_t user_ns, system_ns;
	size_t runs;		 /* how many these are the mean of, or 0 for a single one */
	double elapsed_error_ns; /* the standard error over those runs */
};

/* The percentage of the time for which it was really counted. */
static inline double xp_reading_share(const struct xp_reading *reading)
{
	if (reading->running_ns >= reading->enabled_ns)
		return 100;
	return 100.0 * (double)reading->running_ns / (double)reading->enabled_ns;
}
