#include "observer.h"

const struct xp_located *xp_observer_locate(struct xp_observer *observer,
					    const struct xp_space *space, uint64_t address,
					    uint64_t time)
{
	struct xp_located located;

	/* The first answer in a binary starts to load it. */
	pthread_mutex_lock(observer->lock);
	if (!xp_machine_find_located(observer->machine, space, address, time, false, &located))
		located.object = XP_NOT_FOUND;
	pthread_mutex_unlock(observer->lock);
	return xp_located_keep(&observer->cache, &located, address);
}

/* The words are mixed apart, so that two chains would have to collide in each. */
static inline void mix(struct xp_chain_digest *digest, struct xp_frame frame)
{
	digest->words[0] =
		xp_hash_mix(digest->words[0], frame.offset + frame.object * 0xbf58476d1ce4e5b9U);
	digest->words[1] =
		xp_hash_mix(digest->words[1], frame.offset + frame.object * 0x94d049bb133111ebU);
}

bool xp_observer_digest(struct xp_observer *observer, const struct xp_recorded_event *event,
			const struct xp_sample *sample, const struct xp_thread_state *state,
			uint64_t time, struct xp_chain_digest *out)
{
	const enum xp_chain_source source = xp_event_chain_source(event);

	if (source == XP_CHAINS_STACK_COPIES || source == XP_CHAINS_LBR)
		return false;

	uint8_t cpumode = sample->head.cpumode;
	struct xp_frame frame = xp_observer_frame(observer, state, cpumode, sample->head.ip, time);
	struct xp_chain_digest digest = { { xp_hash_mix(0x243f6a8885a308d3U, event->index),
					    xp_hash_mix(0x13198a2e03707344U, event->index) } };
	bool is_return = false, unknown = frame.object == XP_NOT_FOUND;

	mix(&digest, (struct xp_frame){ XP_NOT_FOUND, cpumode });
	mix(&digest, frame);
	for (size_t i = 0; i < sample->callchain.count; i++) {
		const uint64_t entry = sample->callchain.items[i];

		if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			mix(&digest, (struct xp_frame){ XP_NOT_FOUND, entry });
			cpumode = xp_cpumode_after(entry);
			is_return = false;
			continue;
		}
		frame = xp_observer_frame(observer, state, cpumode, entry - is_return, time);
		/*
		 * An unmapped caller ends a chain alike, unless it is the recorder's reason.
		 * Stopping here saves 6% of the benchmark's `broken-chains`.
		 */
		if (frame.object == XP_OBJECT_UNKNOWN_USER && is_return) {
			frame.offset = 2 * XP_MIN(entry, (uint64_t)XP_CUT_COUNT) +
				       (i + 1 < sample->callchain.count);
			mix(&digest, frame);
			break;
		}
		unknown |= frame.object == XP_NOT_FOUND;
		mix(&digest, frame);
		is_return = true;
	}
	*out = digest;
	return !unknown;
}
