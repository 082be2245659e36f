/* A sample's call chain as frames, whichever way it was recorded. */
#pragma once

#include "xperf/data/off_cpu.h"
#include "xperf/profile/cuts.h"
#include "xperf/profile/machine.h"

enum {
	XP_KERNEL_DEPTH_LIMIT = 127, /* the default of kernel.perf_event_max_stack */
	XP_UNWOUND_DEPTH_LIMIT = 2048,
	XP_LARGEST_STACK_COPY = XP_RECORD_MAX_SIZE,
};

struct xp_chain_link {
	uint64_t address;
	/* For a return address, of the byte before it: that one lies in the call. */
	struct xp_frame frame;
	bool is_return;
};

/* Holds the chain that was resolved last. */
struct xp_chain {
	struct xp_machine *machine;
	size_t max_depth; /* 0 for no limit */

	/* From the sample's own address outwards; never empty. */
	XP_VEC(struct xp_chain_link) links;
	enum xp_cut cut; /* why it is known to lack its outer frames, or 0 */
	bool passes_gap; /* it goes on after an unmapped caller, as where C has called Go */

	/* Of 64-bit processes and of 32-bit ones, each made when a stack first needs it. */
	struct xp_unwinder *unwinders[2];
	struct xp_unwound_frame *unwound;
	struct xp_go_stacks *go_stacks; /* likewise */
};

/* 128 bits that stand for all that xp_chain_resolve() makes a chain from, but see `passes_gap`. */
struct xp_chain_digest {
	uint64_t words[2];
};

void xp_chain_init(struct xp_chain *chain, struct xp_machine *machine, size_t max_depth);
void xp_chain_deinit(struct xp_chain *chain);
/* After the machine has forgotten objects. */
void xp_chain_forget(struct xp_chain *chain);

/* Where the user part of an event's chains comes from. */
enum xp_chain_source {
	XP_CHAINS_NONE,
	XP_CHAINS_FRAME_POINTERS,
	XP_CHAINS_STACK_COPIES, /* --call-graph dwarf: they are unwound when read */
	XP_CHAINS_UNWOUND,	/* --call-graph unwind: they were unwound when recorded */
	XP_CHAINS_LBR,
};

enum xp_chain_source xp_event_chain_source(const struct xp_recorded_event *event);

static inline bool xp_event_has_chains(const struct xp_recorded_event *event)
{
	return xp_event_chain_source(event) != XP_CHAINS_NONE;
}

/*
 * Whether a chain of frame pointers that enters user code at this frame skips the caller: the
 * function has made no frame record, so the register still points to its caller's.
 */
bool xp_frame_hides_caller(struct xp_objects *objects, struct xp_frame frame);

static inline bool xp_event_may_hide_callers(const struct xp_recorded_event *event)
{
	/* The recorder mends the chains of waits. */
	return xp_event_chain_source(event) == XP_CHAINS_FRAME_POINTERS &&
	       !xp_event_is_off_cpu(event);
}

/* Whether a goroutine, a thread of Go's runtime or its scheduler begins a stack with it. */
bool xp_function_begins_go_stack(const char *name);
/* Whether its last frame is in a Go program, and is no such function. */
bool xp_chain_ends_within_go(struct xp_chain *chain);

/* Of the addresses that follow this PERF_CONTEXT_* marker in a stored chain. */
static inline uint8_t xp_cpumode_after(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_HYPERVISOR;
	}
}

/*
 * The state and the time are those that the machine is asked with. Whatever else of the sample it
 * depends on must be in xp_observer_digest() too.
 */
void xp_chain_resolve(struct xp_chain *chain, const struct xp_recorded_event *event,
		      const struct xp_sample *sample, const struct xp_thread_state *state,
		      uint64_t time);
