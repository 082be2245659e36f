/*
 * Time off the CPU: each sample of perf's event offcpu-time is the interval of one wait.
 *
 * Where wake-ups were seen, a thread that blocks has two, both with the stack at which it blocked:
 * a sleeping one that ends at the wake-up, and a queued one from exactly then until it has a CPU.
 * Both name the waker. A queued one stands alone if the thread was woken while still leaving the
 * CPU, or is new: it then begins at the fork, has the parent as its waker, and has no user stack.
 *
 * A sleep has no waker if its wake-up was missed (it then lasts until the thread runs), or if it
 * was cut by a pause, by the end of the recording, or by a new file, which has the rest.
 */
#pragma once

#include "xperf/data/interval.h"

/* With --off-cpu=wakers, a sample of the waker comes just before the sleep that it ended. */
#define XP_WAKER_EVENT "offcpu-waker"

/* In a sample's misc. A wait with neither is a sleep. */
#define XP_MISC_PREEMPTED PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
#define XP_MISC_QUEUED PERF_RECORD_MISC_SWITCH_OUT
/* Of a sleep whose wake-up was seen: it was in state D, as for a lock of the kernel's or a disk. */
#define XP_MISC_UNINTERRUPTIBLE (1 << 12)

/* The values of XP_FACET_STATE. */
enum xp_run_state {
	XP_STATE_RUNNING,
	XP_STATE_SLEEPING,
	XP_STATE_PREEMPTED, /* it could have gone on running */
	XP_STATE_QUEUED,    /* it has been woken, and has no CPU yet */
	XP_STATE_COUNT,
};

/* The numbers of these two enums, and the layout of the two structs, are in files. */
enum xp_waker_kind {
	XP_WAKER_UNKNOWN,
	XP_WAKER_THREAD, /* also by a soft interrupt that it raised and ran, as on loopback */
	XP_WAKER_INTERRUPT,
	XP_WAKER_TIMER,
};

enum xp_blocker_kind {
	XP_BLOCKER_UNKNOWN,
	XP_BLOCKER_THREAD,
	XP_BLOCKER_IDLE,      /* the CPU was free, and took this long to wake */
	XP_BLOCKER_THROTTLED, /* by the CPU limit of the waiter's cgroup */
};

#define XP_COMM_LENGTH 15

/* It may be a thread of which the recording has nothing else. */
struct xp_waker {
	uint32_t pid, tid;	   /* 0 unless it is a thread in the recorder's PID namespace */
	char comm[XP_COMM_LENGTH]; /* padded with NULs, if there is room */
	uint8_t kind;
};

/* What had the CPU for the longest part of a queued or preempted wait. */
struct xp_blocker {
	uint64_t cgroup; /* the id, or 0 */
	char comm[XP_COMM_LENGTH];
	uint8_t kind;
};

/* A sample's AUX data. What a shorter one lacks is 0. */
struct xp_wait_causes {
	struct xp_waker waker;
	struct xp_blocker blocker;
};

struct xp_wait {
	enum xp_run_state state;
	bool uninterruptible;
	uint64_t begin, end; /* if xp_interval_is_dated() */
	struct xp_waker waker;
	struct xp_blocker blocker;
};

static inline bool xp_event_is_off_cpu(const struct xp_recorded_event *event)
{
	return xp_event_is_interval(event) && !strcmp(event->name, XP_OFF_CPU_EVENT);
}

/* If not, its sleeps include queueing, and its waits have no wakers or blockers. */
static inline bool xp_off_cpu_has_wakeups(const struct xp_recorded_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_AUX;
}

/* That of the thread during a sample of any event. */
static inline enum xp_run_state xp_interval_run_state(const struct xp_recorded_event *event,
						      const struct xp_record *sample)
{
	if (!xp_event_is_off_cpu(event))
		return XP_STATE_RUNNING;
	if (sample->misc & XP_MISC_QUEUED)
		return XP_STATE_QUEUED;
	return sample->misc & XP_MISC_PREEMPTED ? XP_STATE_PREEMPTED : XP_STATE_SLEEPING;
}

/* Takes a sample of any event, decoded whole. False if it is no wait. */
bool xp_wait_decode(const struct xp_recorded_event *event, const struct xp_record *record,
		    const struct xp_sample *sample, struct xp_wait *out);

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
