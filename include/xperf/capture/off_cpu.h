/* The events of record --off-cpu. */
#pragma once

#include "xperf/capture/sampling.h"
#include "xperf/data/recording.h"
#include "xperf/system/target.h"

/* These serve to make waits of switches. They come last, and are not stored. */
#define XP_WAKEUP_EVENT "offcpu-wakeup" /* sched_waking, unless XP_WAKER_EVENT is that */
#define XP_SWITCH_EVENT "offcpu-switch" /* sched_switch */
#define XP_RETURN_EVENT "offcpu-return" /* under -C and -G: the switch records of all CPUs */

/* In a tracepoint's common_flags. */
#define XP_TRACE_IN_HARD_INTERRUPT 0x08
#define XP_TRACE_IN_INTERRUPT 0x18

/* Whether it is one of those three, or XP_WAKER_EVENT. */
bool xp_event_serves_waits(const char *name);
/* The last event of that name, or NULL. */
const struct xp_recorded_event *xp_wait_event(const struct xp_recording *recording,
					      const char *name);

/*
 * Appends a clock unless the list has one, and an event that samples every context switch and
 * reports when threads run again. Turns call graphs on. Fails where waits could not be measured,
 * and lowers the mode where wake-ups could not.
 */
XP_MUST_USE struct xp_error *xp_sampling_add_off_cpu(struct xp_sampling *sampling,
						     struct xp_evlist *list,
						     const struct xp_target *target,
						     struct xp_notices *notices);
