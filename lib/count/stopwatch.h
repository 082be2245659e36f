/* The tool events: wall, user and system time, summed over the spans in which counting is on. */
#pragma once

#include "xperf/event/evsel.h"
#include "xperf/system/target.h"

#define XP_TOOL_EVENTS (XP_TOOL_SYSTEM_TIME + 1)

/* Indexed by enum xp_tool_event. */
struct xp_times {
	uint64_t ns[XP_TOOL_EVENTS];
};

/*
 * Sets the user and system time as procfs shows them, in clock ticks of about 10 ms. Those of a
 * process include the children that it has waited for. False if some could not be read.
 */
bool xp_cpu_times_read(const struct xp_target *target, struct xp_times *times);

struct xp_stopwatch {
	const struct xp_target *target;
	bool running;
	bool cpu_times_lost; /* a process ended before they were read */
	struct xp_times last, total, interval_start;
};

/* It starts paused. Without a target it takes only the wall time. */
void xp_stopwatch_init(struct xp_stopwatch *watch, const struct xp_target *target);
/* With `from_birth`, the target is a workload that has not yet run, and all its time counts. */
void xp_stopwatch_resume(struct xp_stopwatch *watch, bool from_birth);
/* Brings the total up to date. */
void xp_stopwatch_sample(struct xp_stopwatch *watch);
void xp_stopwatch_pause(struct xp_stopwatch *watch);
/* Replaces the clock ticks of the last sample by the exact times of the reaped workload. */
void xp_stopwatch_settle(struct xp_stopwatch *watch, uint64_t user_ns, uint64_t system_ns);
