/*
 * One file event, in one scope, over one run. Only a file in /proc/{pid} keeps a descriptor.
 *
 *	xp_file_event_check(), xp_file_watch_create()	before the workload starts
 *	xp_file_watch_resume()				when counting starts: takes the baseline
 *	xp_file_watch_poll()				every --file-interval, and before a reading;
 *							the last one before the workload is reaped
 *	xp_file_watch_interval(), xp_file_watch_total()	readings as of the last poll
 *
 * Nothing fails once the run is under way: trouble becomes "not counted", or a notice.
 */
#pragma once

#include "xperf/event/file.h"

/* Values are scaled, and in the event's unit. */
struct xp_file_reading {
	bool counted;
	const char *reason; /* why not; lasts until the watch is next used */
	struct xp_decimal value;
	/* For a level: over the polls that gave a number. 0 polls for a delta. */
	uint64_t polls;
	struct xp_decimal min, mean, max;
};

struct xp_file_watch;

/* It starts paused. The event and the notices must outlive it; the scope need not. */
XP_ALLOCATES struct xp_file_watch *xp_file_watch_create(const struct xp_file_event *event,
							const struct xp_file_scope *scope,
							struct xp_notices *notices);
void xp_file_watch_destroy(struct xp_file_watch *watch);

/* Each reads the file once, unless the watch is in that state already. */
void xp_file_watch_resume(struct xp_file_watch *watch);
void xp_file_watch_pause(struct xp_file_watch *watch);
/* Does nothing while paused. */
void xp_file_watch_poll(struct xp_file_watch *watch);

/* Since the previous call; begins the next interval. */
struct xp_file_reading xp_file_watch_interval(struct xp_file_watch *watch);
/* Since the first resume, without the pauses. */
struct xp_file_reading xp_file_watch_total(const struct xp_file_watch *watch);
