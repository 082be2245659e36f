#include "wait_parts.h"

enum {
	MOST_STEPS = 1 << 16
};

/* From the start up to, and without, the end. */
static void add_steps(struct xp_profile *profile, uint64_t start, uint64_t end,
		      struct xp_wait_parts *parts)
{
	uint64_t step = profile->options.facets & XP_FACET(TIME)
				? XP_MAX(profile->options.time_quantum_ns, 1)
				: UINT64_MAX;

	if ((end - start) / step > MOST_STEPS) {
		step *= (end - start) / step / MOST_STEPS + 1;
		xp_notice(&profile->machine->notices,
			  "some waits last more than %d steps of time, and are charged to only so "
			  "many of them; raise --time-quantum",
			  MOST_STEPS);
	}
	while (start < end) {
		const uint64_t length = XP_MIN(end - start, step - start % step);

		xp_vec_push(parts, { start, length });
		start += length;
	}
}

void xp_wait_divide(struct xp_profile *profile, const struct xp_sample_head *wait,
		    struct xp_wait_parts *parts)
{
	const struct xp_time_spans *times = profile->options.times;
	const uint64_t start = wait->time - wait->period;

	parts->count = 0;
	if (!wait->period)
		return;
	if (!xp_wait_is_dated(wait)) {
		if (times)
			xp_notice(&profile->machine->notices,
				  "perf stored its waits without times, so they lie in none");
		else
			xp_vec_push(parts, { wait->time, wait->period });
		return;
	}
	if (!times) {
		add_steps(profile, start, wait->time, parts);
		return;
	}
	for (size_t i = xp_time_spans_search(times, start);
	     i < times->count && times->items[i].start < wait->time; i++)
		add_steps(profile, XP_MAX(start, times->items[i].start),
			  XP_MIN(wait->time - 1, times->items[i].end) + 1, parts);
}
