/* The events of --off-cpu: what their records say about threads, and how waits are described. */
#pragma once

#include "stage.h"

struct xp_wait_events {
	const struct xp_recording *captured;
	bool of_cpus; /* they watch whole CPUs */
	const struct xp_recorded_event *switches;
	/* The event of the switch records: that one, or else one of all CPUs. */
	const struct xp_recorded_event *returns;
	const struct xp_recorded_event *wakers; /* or NULL */
	uint32_t first_serving; /* the index from which events only serve to make waits */
	/* Of the samples that are stored. */
	struct xp_sample_plan wait_plan, waker_plan;
};

/* Takes the events that only serve out of the stored description. */
void xp_wait_events_init(struct xp_wait_events *events, const struct xp_stage_context *context,
			 bool has_wakeups);

enum xp_wait_step_kind {
	XP_STEP_NONE,
	XP_STEP_SAMPLED, /* just before it leaves */
	XP_STEP_SLEEPS,
	XP_STEP_PREEMPTED,
	XP_STEP_RETURNS,
	XP_STEP_BEGINS, /* by fork, or by an exec that takes over the main thread's id */
	XP_STEP_ENDS,
	XP_STEP_MAPS, /* so it lives, although the kernel may have written an EXIT in its exec */
	XP_STEP_RENAMES,
	/* These are of no thread in particular. */
	XP_STEP_SCHEDULER,
	XP_STEP_LOSS,
};

/* What a record says about a thread. */
struct xp_wait_step {
	enum xp_wait_step_kind kind;
	uint64_t time;
	struct xp_task task;
	uint32_t cpu;
};

/* `*is_own` says whether the record is for making waits alone. A loss may have the time 0. */
struct xp_wait_step xp_wait_step_of(const struct xp_wait_events *events,
				    const struct xp_record *record, bool *is_own);
