/* Time on and off the CPU as one event, whose periods are nanoseconds. */
#pragma once

#include "xperf/data/deltas.h"
#include "xperf/data/off_cpu.h"
#include "xperf/profile/chain.h"

/* In lower case. */
const char *xp_run_state_name(enum xp_run_state state);

struct xp_wall {
	/* Replaces the off-CPU event, whose tally takes the running time too. It owns nothing. */
	struct xp_recorded_event event;
	uint32_t clock; /* an event; XP_NOT_FOUND where samples of cycles have to do */
};

/* The first clock; or else cycles, if each sample stands for the same time; or else NULL. */
const struct xp_recorded_event *xp_running_event(const struct xp_recording *recording);

/* Fails if the recording lacks one of the two kinds of time. */
XP_MUST_USE struct xp_error *xp_wall_init(struct xp_wall *wall,
					  const struct xp_recording *recording,
					  struct xp_notices *notices);
/* The time on the CPU that a sample stands for: by its period, or by its group's deltas. */
uint64_t xp_wall_running_ns(const struct xp_wall *wall, const struct xp_recorded_event *event,
			    const struct xp_sample_head *head, const struct xp_deltas *deltas);
/* Ends a wait's stack with a frame for its state, which replaces a stack that is not known. */
void xp_wall_mark_stack(struct xp_chain *chain, enum xp_run_state state);
/* Every wait begins in the scheduler, so its own time goes to the innermost user code instead. */
struct xp_frame xp_wall_charged_frame(const struct xp_chain *marked);
