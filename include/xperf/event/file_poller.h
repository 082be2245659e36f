/*
 * Polls the file events of an evlist over one run, for every command that takes -f and -F. All
 * reading of watched files happens here.
 *
 *	xp_file_poller_open()		with the workload forked and held
 *	xp_file_poller_enable()		when measuring starts, pauses or ends
 *	xp_file_poller_start_timer()	when the run starts
 *	xp_file_poller_tick()		at `due_ns`, or at any other time
 *
 * The results are either in the log, poll by poll, or in the watches, as sums.
 */
#pragma once

#include "xperf/base/keyset.h"
#include "xperf/event/evlist.h"
#include "xperf/event/file_log.h"
#include "xperf/event/file_watch.h"
#include "xperf/system/target.h"

struct xp_file_poller_options {
	/* {pid} is each process of the target, or else the workload. */
	const struct xp_target *target;
	pid_t workload;	     /* or 0 */
	bool starts_at_once; /* the first poll comes before the workload is let go */
	const struct xp_strings *cgroup_directories; /* {cgroup} is each of these */
	uint64_t interval_ns;
	/* Each poll ends the watches' interval, and is added to the log with times of this clock.
	 */
	bool logs;
	int clock;
};

/* A file event, in one cgroup if its path has {cgroup}. */
struct xp_polled_file {
	const struct xp_evsel *evsel;
	uint32_t cgroup; /* an index into the directories, or XP_NOT_FOUND */
	struct xp_file_watch *watch;
};

struct xp_file_poller {
	XP_VEC(struct xp_polled_file) files;
	struct xp_file_log log; /* a series for each file; its reader may clear it */
	uint64_t due_ns;	/* when the timer next asks for a poll */

	struct xp_notices *notices;
	uint64_t origin_ns, interval_ns;
	bool logs;
	int clock;
	uint64_t last_time;
	bool enabled;
};

/*
 * Refuses a file that cannot be watched. The poller starts disabled; the list and the notices
 * outlive it. Close it even on failure; a zeroed one is closed.
 */
XP_MUST_USE struct xp_error *xp_file_poller_open(struct xp_file_poller *poller,
						 const struct xp_evlist *list,
						 const struct xp_file_poller_options *options,
						 struct xp_notices *notices);
void xp_file_poller_close(struct xp_file_poller *poller);

/* A change of state reads the files: for a baseline, or for the last values. */
void xp_file_poller_enable(struct xp_file_poller *poller, bool enabled);
/* Polls fall due at each whole interval after the origin, a time of xp_now_ns(). */
void xp_file_poller_start_timer(struct xp_file_poller *poller, uint64_t origin_ns);
/* Reads the files, unless disabled. It also stands for a poll that is due. */
void xp_file_poller_poll(struct xp_file_poller *poller);
/* Polls if a poll is due. */
void xp_file_poller_tick(struct xp_file_poller *poller);

/* For matching globs with placeholders: the target's first process, and the first cgroup. */
struct xp_file_scope xp_file_scope_example(const struct xp_target *target,
					   const struct xp_strings *cgroup_directories);
