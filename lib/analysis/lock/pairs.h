/* Finds the begin that belongs to each end, and adds the waits to the profile. */
#pragma once

#include "xperf/analysis/lock_waits.h"
#include "xperf/profile/gaps.h"

/* What is kept of a begin or an end. */
struct xp_lock_event {
	uint64_t time, lock, cgroup;
	uint32_t stack, thread, flags; /* of a begin */
	uint32_t cpu;
	uint8_t context; /* an interrupt waits apart from the thread that it interrupts */
	bool wanted;	 /* of a begin */
};

/* One waiter's, with the innermost last. */
XP_VEC_TYPE(xp_open_waits, struct xp_open_wait);

struct xp_lock_pairs {
	struct xp_lock_waits *waits;
	struct xp_gaps *gaps;
	XP_MAP(uint64_t, struct xp_open_waits) waiters;
	/*
	 * Waits that may yet turn out to span a loss: a sleeper may have run on any CPU, and a CPU
	 * tells of its gap only with its next record.
	 */
	XP_VEC(struct xp_ended_wait) unconfirmed;
	struct xp_bucket facets; /* of the latest wait */
};

void xp_lock_pairs_init(struct xp_lock_pairs *pairs, struct xp_lock_waits *waits,
			struct xp_gaps *gaps);
void xp_lock_pairs_deinit(struct xp_lock_pairs *pairs);
/* These come in time order. `waiter` is any number that tells a task from the others. */
void xp_lock_pairs_begin(struct xp_lock_pairs *pairs, uint64_t waiter,
			 const struct xp_lock_event *begin);
void xp_lock_pairs_end(struct xp_lock_pairs *pairs, uint64_t waiter,
		       const struct xp_lock_event *end);
void xp_lock_pairs_finish(struct xp_lock_pairs *pairs);
