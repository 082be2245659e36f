#include "interval_parts.h"

#include "facets.h"
#include "path_sums.h"

enum {
	MOST_STEPS = 1 << 16
};

/* From the start up to, and without, the end. */
static void add_steps(struct xp_profile *profile, uint64_t start, uint64_t end,
		      struct xp_interval_parts *parts)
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
	for (bool continues = false; start < end; continues = true) {
		const uint64_t length =
			XP_MIN(end - start, step - xp_into_step(profile, start, step));

		xp_vec_push(parts, { start, length, continues });
		start += length;
	}
}

void xp_interval_divide(struct xp_profile *profile, const struct xp_sample_head *interval,
			struct xp_interval_parts *parts)
{
	const struct xp_time_spans *times =
		profile->options.path ? xp_path_waiting(profile->options.path, interval->tid)
				      : profile->options.times;
	const uint64_t start = interval->time - interval->period;

	parts->count = 0;
	if (!interval->period)
		return;
	if (!xp_interval_is_dated(interval)) {
		if (profile->options.facets & XP_FACETS_DISTRIBUTION)
			xp_notice(
				&profile->machine->notices,
				"perf stored sums of waits, so these are not the lengths of single "
				"ones; record with 'xperf record --off-cpu'");
		if (times)
			xp_notice(&profile->machine->notices,
				  "perf stored its waits without times, so they lie in none");
		else
			xp_vec_push(parts, { interval->time, interval->period, false });
		return;
	}
	if (!times) {
		add_steps(profile, start, interval->time, parts);
		return;
	}
	for (size_t i = xp_time_spans_search(times, start);
	     i < times->count && times->items[i].start < interval->time; i++)
		add_steps(profile, XP_MAX(start, times->items[i].start),
			  XP_MIN(interval->time - 1, times->items[i].end) + 1, parts);
}
