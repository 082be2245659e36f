/*
 * Asks a machine beside other threads, while no record is applied to it. An observer adds no thread
 * and no object, since their numbers would then depend on chance: such a question has no answer.
 */
#pragma once

#include <pthread.h>

#include "xperf/profile/chain.h"

struct xp_observer {
	struct xp_machine *machine;
	pthread_mutex_t *lock; /* shared by the machine's observers */
	struct xp_located_cache cache;
};

/* Where the machine would have to add an object, the answer's is XP_NOT_FOUND. */
const struct xp_located *xp_observer_locate(struct xp_observer *observer,
					    const struct xp_space *space, uint64_t address,
					    uint64_t time);

/* As xp_machine_frame(), but for that exception. */
XP_ALWAYS_INLINE struct xp_frame xp_observer_frame(struct xp_observer *observer,
						   const struct xp_thread_state *state,
						   uint8_t cpumode, uint64_t address, uint64_t time)
{
	if (XP_UNLIKELY(cpumode > PERF_RECORD_MISC_USER))
		return xp_machine_foreign_frame(cpumode, address);

	const struct xp_space *space = xp_machine_space(observer->machine, state, cpumode);
	const struct xp_located *located =
		xp_located_find(&observer->cache, space, address, time)
			?: xp_observer_locate(observer, space, address, time);

	return (struct xp_frame){ .object = located->object,
				  .offset = address + located->to_offset };
}

/*
 * Of the chain up to its first unmapped caller. False if the observer cannot tell, as for a stack
 * that is yet to be unwound.
 */
bool xp_observer_digest(struct xp_observer *observer, const struct xp_recorded_event *event,
			const struct xp_sample *sample, const struct xp_thread_state *state,
			uint64_t time, struct xp_chain_digest *out);
