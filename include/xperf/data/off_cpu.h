/* Time off the CPU: each sample of perf's event offcpu-time is the interval of one wait. */
#pragma once

#include "xperf/data/interval.h"

/* In a sample's misc: the thread could have gone on running. */
#define XP_MISC_PREEMPTED PERF_RECORD_MISC_SWITCH_OUT_PREEMPT

static inline bool xp_event_is_off_cpu(const struct xp_recorded_event *event)
{
	return xp_event_is_interval(event) && !strcmp(event->name, XP_OFF_CPU_EVENT);
}

/* Shorter waits were not stored. */
static inline uint64_t xp_off_cpu_threshold_ns(const struct xp_recorded_event *event)
{
	return event->attr.config1;
}

/* To follow a notice about stacks that are not whole, whose remedy does not help these. */
static inline void xp_notice_sleepers(const struct xp_recording *recording,
				      struct xp_notices *notices)
{
	XP_VEC_FOREACH(event, &recording->events) {
		if (xp_event_is_off_cpu(*event) && !(*event)->attr.enable_on_exec)
			xp_notice(notices, "threads that were asleep from the start have their "
					   "stacks from /proc, and those may be cut in any mode");
	}
}
