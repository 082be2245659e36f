/* Replaces a machine's table of threads by one that holds only the present. */
#pragma once

#include "xperf/profile/machine.h"

/* Set the machine and zero the rest. */
struct xp_survivors {
	struct xp_machine *machine;
	struct xp_threads former;
	XP_VEC(struct xp_thread *) threads; /* the copies, by former index */
	struct xp_keyset space_keys;
	XP_VEC(struct xp_space *) spaces; /* the copies, beside those */
	size_t living_weight; /* about what the threads that are not gone add to the table's */
};

/* Grows with all that the table holds. */
size_t xp_threads_weight(const struct xp_threads *threads);

/* Threads that were gone at the call before stay behind: their last samples have come by now. */
void xp_survivors_move(struct xp_survivors *survivors);
/* These take a former index along, be its thread alive or not, and return the new one. */
uint32_t xp_survivors_thread(struct xp_survivors *survivors, uint32_t thread);
uint32_t xp_survivors_comm(struct xp_survivors *survivors, uint32_t comm);
void xp_survivors_deinit(struct xp_survivors *survivors);
