/*
 * An interval, such as a wait, is a sample with a length: its stack is that of its begin,
 * its time that of its end, and its period the nanoseconds in between.
 */
#pragma once

#include "xperf/data/recording.h"

#define XP_OFF_CPU_EVENT "offcpu-time"
#define XP_WALL_EVENT "wall-time" /* never stored: see profile/wall.h */

/* They are stored as perf stores its offcpu-time, and told apart by their names. */
static inline bool xp_event_is_interval(const struct xp_recorded_event *event)
{
	return xp_attr_is(&event->attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT) &&
	       (!strcmp(event->name, XP_OFF_CPU_EVENT) || !strcmp(event->name, XP_WALL_EVENT));
}

/* Whether its periods are nanoseconds. */
static inline bool xp_event_is_time(const struct xp_recorded_event *event)
{
	return xp_attr_is_clock(&event->attr) || xp_event_is_interval(event);
}

/* perf sums its waits by stack, and stamps the sums with times far in the future. */
static inline bool xp_interval_is_dated(const struct xp_sample_head *interval)
{
	return interval->time <= INT64_MAX && interval->period &&
	       interval->period <= interval->time;
}
