#include "xperf/profile/parallelism.h"

#include "xperf/base/sort.h"

/* Each has a time as its key, and as its index 1 where a thread starts to run. */
XP_VEC_TYPE(edges, struct xp_sort_item);

static void add_run(struct edges *edges, uint64_t begin, uint64_t end)
{
	if (begin >= end)
		return;
	xp_vec_push(edges, { begin, 1 });
	xp_vec_push(edges, { end, 0 });
}

void xp_parallelism_init(struct xp_parallelism *out, const struct xp_timeline *timeline)
{
	XP_AUTO_VEC struct edges edges = { 0 };
	uint32_t level = 0;

	XP_VEC_FOREACH(thread, &timeline->threads) {
		uint64_t since = thread->begin;

		if (!thread->ran)
			continue;
		XP_VEC_FOREACH(absence, &thread->absences) {
			add_run(&edges, since, absence->begin);
			since = absence->end;
		}
		/* The recording's last sample is taken at its very end. */
		add_run(&edges, since, thread->end + (!thread->exited && since < thread->end));
	}
	xp_sort_items(edges.items, edges.count);
	XP_VEC_FOREACH(edge, &edges) {
		level = edge->index ? level + 1 : level - 1;
		if (edge == &xp_vec_last(&edges) || edge[1].key != edge->key)
			xp_vec_push(out, { edge->key, level });
	}
}

uint32_t xp_parallelism_at(const struct xp_parallelism *parallelism, uint64_t time)
{
	size_t low = 0, high = parallelism->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (parallelism->items[middle].from <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? parallelism->items[low - 1].level : 0;
}
