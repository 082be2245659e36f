/* Gets names out of the runtimes in a target: it asks JVMs, and turns on Python's perf support. */
#pragma once

#include "live/options.h"
#include "xperf/data/sideband.h"
#include "xperf/system/jvm.h"

/* A zeroed one does nothing. */
struct xp_runtimes {
	struct xp_jvm_watch *jvms; /* or NULL */
	bool has_begun;		   /* the mappings that were there at the start have been seen */
	bool wants_python, saw_python;
	struct xp_notices *notices;
};

/* Completes the options, so that the capture tells it of mappings. It must not move afterwards. */
XP_MUST_USE struct xp_error *xp_runtimes_plan(struct xp_runtimes *runtimes,
					      struct xp_live_options *options,
					      const struct xp_target *target,
					      struct xp_invocation *invocation);
/* After that, for the commands that have --no-jvm-attach. The others leave JVMs alone. */
void xp_runtimes_watch_jvms(struct xp_runtimes *runtimes, const struct xp_live_options *options);
void xp_runtimes_deinit(struct xp_runtimes *runtimes);
/* Adds the notices that have come up. Does not wait. */
void xp_runtimes_check(struct xp_runtimes *runtimes);
/* Once sampling has stopped, and before the workload is ended. */
void xp_runtimes_stop(struct xp_runtimes *runtimes);
/* Once the stream has been drained. */
void xp_runtimes_conclude(const struct xp_runtimes *runtimes);
