/*
 * Measures the counters, files and tool events of an evlist on a target, and yields readings.
 *
 *	xp_meter_create()
 *	for each run:
 *		xp_meter_open()		with the workload forked and held
 *		xp_meter_resume()	counting starts; xp_meter_pause() suspends it
 *		xp_meter_start_timer()
 *		xp_meter_tick()		meanwhile, at xp_meter_due_ns()
 *		xp_meter_sample()	reads everything once
 *		xp_meter_stop()		the same at the end, before reaping
 *		xp_meter_finish()	after reaping: waits for slow files
 *		xp_meter_interval(), xp_meter_total()	as of that sample
 *		xp_meter_close()
 */
#pragma once

#include <sys/resource.h>

#include "xperf/base/map.h"
#include "xperf/count/readings.h"
#include "xperf/event/file_poller.h"
#include "xperf/system/cgroups.h"

#define XP_CACHE_LEVELS 4

struct xp_meter_options {
	enum xp_grouping grouping;
	int cache_level;	     /* of XP_GROUP_CACHE; 0 for the last */
	struct xp_topology topology; /* for a grouping of CPUs */
	bool percore_threads; /* by CPU, an event with `percore` shows on each CPU of its core */
	bool hides_idle_threads;
	bool places_tool_events; /* they show in the first domain, as in perf */
	bool no_inherit;
	bool no_scale;	   /* show multiplexed counts as counted */
	bool no_merge;	   /* a reading for each uncore PMU */
	bool hybrid_merge; /* one reading for all core types */
	/* The user did not choose the events: a missing one needs no notice. */
	bool quiet_unsupported;
	bool verbose; /* a notice for each open */
	uint64_t poll_interval_ns;
	/* For the file poller. */
	uint64_t (*signal_ns)(const void *context);
	const void *context;
	/* The counted cgroups: those of the events, and those that {cgroup} stands for. */
	struct xp_strings cgroups, cgroup_directories;
	struct xp_cgroups hierarchy; /* initialised if there are any */
};

void xp_meter_options_deinit(struct xp_meter_options *options);

struct xp_meter;

/* Everything passed must outlast it. Destroy it even after a failure. */
XP_MUST_USE struct xp_error *xp_meter_create(struct xp_evlist *evlist,
					     const struct xp_target *target,
					     const struct xp_meter_options *options,
					     struct xp_notices *notices, struct xp_meter **out);
void xp_meter_destroy(struct xp_meter *meter);

/*
 * `workload` is its pid, or 0. With `at_once`, the first resume follows before the workload is let
 * go, whose counters start when it becomes its program. Refuses files that cannot be read.
 */
XP_MUST_USE struct xp_error *xp_meter_open(struct xp_meter *meter, pid_t workload, bool at_once);
void xp_meter_close(struct xp_meter *meter);

XP_MUST_USE struct xp_error *xp_meter_resume(struct xp_meter *meter);
XP_MUST_USE struct xp_error *xp_meter_pause(struct xp_meter *meter);
/* Files are polled, and cgroups looked after, by a timer whose origin is a time of xp_now_ns(). */
void xp_meter_start_timer(struct xp_meter *meter, uint64_t origin_ns);
uint64_t xp_meter_due_ns(const struct xp_meter *meter);
void xp_meter_tick(struct xp_meter *meter);

/* A file whose read takes longer than that shows in a later interval. */
XP_MUST_USE struct xp_error *xp_meter_sample(struct xp_meter *meter, uint64_t patience_ns);
XP_MUST_USE struct xp_error *xp_meter_stop(struct xp_meter *meter);
/* `usage` is that of the reaped workload, or NULL. */
void xp_meter_finish(struct xp_meter *meter, const struct rusage *usage);

/* These replace `out`, all but its end_ns. The first also begins the next interval. */
void xp_meter_interval(struct xp_meter *meter, struct xp_readings *out);
void xp_meter_total(struct xp_meter *meter, struct xp_readings *out);

/* The reading of a tool event that is of the whole target. */
struct xp_reading xp_time_reading(const struct xp_evsel *evsel, uint64_t ns, uint64_t elapsed_ns);

/* What follows is for storing counts; recount.h turns them into readings again. */

struct xp_count_place {
	uint32_t event;	 /* its index in the evlist */
	int32_t cpu;	 /* -1 in a thread */
	uint32_t thread; /* its index in xp_meter_threads() */
};

struct xp_raw_count {
	struct xp_count_place place;
	bool unsupported;
	struct xp_count now, interval_start;
};

XP_MAP_TYPE(xp_raw_counts, struct xp_count_place, struct xp_raw_count);

static inline void xp_raw_counts_deinit(struct xp_raw_counts *counts)
{
	xp_map_deinit(counts);
}

/* Adds it if there is none. */
static inline struct xp_raw_count *xp_raw_count_at(struct xp_raw_counts *counts,
						   struct xp_count_place place)
{
	struct xp_raw_count *raw = xp_map_get(counts, place);

	raw->place = place;
	return raw;
}

/* The totals of an open meter as of its last sample, without `interval_start`. */
void xp_meter_raw_counts(const struct xp_meter *meter, struct xp_raw_counts *out);
/* NULL where CPUs are counted. */
const struct xp_tasks *xp_meter_threads(const struct xp_meter *meter);
const struct xp_cpus *xp_meter_cpus(const struct xp_meter *meter);
