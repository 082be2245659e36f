/* The timeline's lanes: one for all threads, and one for each busy thread or process. */
#include <inttypes.h>

#include "export/html/parts.h"

enum {
	MAX_LANES = 12,
	BUSY_FRACTION = 50, /* a busy task has this part of what the busiest has */
};

/* A thread or a process. */
struct task {
	uint32_t index; /* in the machine's threads; of a process, its main thread's */
	uint64_t period, running;
	uint64_t busy; /* its running time, or its period if no task ran */
};

/* Those with samples, the busiest first. */
struct ranking {
	XP_VEC(struct task) tasks;
	size_t busy;
	bool by_process;
};

static void ranking_deinit(struct ranking *ranking)
{
	xp_vec_deinit(&ranking->tasks);
}

static const struct xp_thread *thread_at(const struct xp_flame_layer *layer, uint32_t index)
{
	return layer->hist->machine->threads.all.items[index];
}

static uint32_t task_of(const struct xp_flame_layer *layer, const struct xp_flame_weight *weight,
			bool by_process)
{
	return by_process ? thread_at(layer, weight->thread)->process->index : weight->thread;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct task *a = left, *b = right;

	return XP_COMPARE(b->busy, a->busy) ?: XP_COMPARE(a->index, b->index);
}

static struct ranking rank_tasks(const struct xp_flame_layer *layer, bool by_process)
{
	const size_t count = layer->hist->machine->threads.all.count;
	XP_AUTO_FREE struct task *all = XP_NEW_ARRAY(struct task, count);
	struct ranking ranking = { .by_process = by_process };
	bool any_ran = false;

	XP_VEC_FOREACH(weight, &layer->weights) {
		struct task *task = &all[task_of(layer, weight, by_process)];

		task->period += weight->sums.period;
		task->running += weight->state == XP_STATE_RUNNING ? weight->sums.period : 0;
		any_ran |= task->running > 0;
	}
	for (uint32_t i = 0; i < count; i++) {
		all[i].index = i;
		all[i].busy = any_ran ? all[i].running : all[i].period;
		if (all[i].period)
			xp_vec_push(&ranking.tasks, all[i]);
	}
	xp_vec_sort(&ranking.tasks, compare_tasks);
	XP_VEC_FOREACH(task, &ranking.tasks)
		ranking.busy += task->busy >= ranking.tasks.items[0].busy / BUSY_FRACTION;
	return ranking;
}

/* By thread, unless too many are busy and they belong to several processes. */
static struct ranking choose_tasks(const struct xp_flame_layer *layer)
{
	struct ranking threads = rank_tasks(layer, false);

	if (threads.busy <= MAX_LANES)
		return threads;
	struct ranking processes = rank_tasks(layer, true);
	const bool by_process = processes.busy > 1;

	ranking_deinit(by_process ? &threads : &processes);
	return by_process ? processes : threads;
}

/* By slice and state, each with a period: how far it lies past the one before, and that period. */
static void write_lane(struct xp_json *json, const char *name, const uint64_t *periods,
		       size_t count)
{
	XP_AUTO_BUF struct xp_buf cells = { 0 };

	for (size_t i = 0, previous = 0; i < count; i++) {
		if (!periods[i])
			continue;
		xp_html_pack(&cells, i - previous);
		xp_html_pack(&cells, periods[i]);
		previous = i;
	}
	xp_json_begin_object(json, NULL);
	xp_html_text(json, "name", name);
	xp_json_string(json, "cells", xp_buf_text(&cells));
	xp_json_end_object(json);
}

static char *lane_name(const struct xp_flame_layer *layer, const struct ranking *ranking,
		       size_t position, size_t named)
{
	const struct xp_thread *thread = thread_at(layer, ranking->tasks.items[position].index);

	if (position == named && ranking->tasks.count > named + 1)
		return xp_format("%zu other %s", ranking->tasks.count - named,
				 ranking->by_process ? "processes" : "threads");
	return xp_format("%s, %s %" PRId32, thread->comm, ranking->by_process ? "pid" : "tid",
			 (int32_t)thread->tid);
}

void xp_html_lanes(struct xp_html_draft *draft, const struct xp_flame_layer *layer,
		   const struct xp_html_slicing *slicing)
{
	XP_AUTO(ranking_deinit) struct ranking ranking = choose_tasks(layer);
	const size_t named = XP_MIN(ranking.busy, (size_t)MAX_LANES);
	/* The last lane may be that of all the others. A lone task needs none. */
	const size_t lanes = ranking.tasks.count > 1 ? XP_MIN(named + 1, ranking.tasks.count) : 0;
	const size_t size = slicing->count * XP_STATE_COUNT;
	XP_AUTO_FREE uint64_t *all = XP_NEW_ARRAY(uint64_t, size);
	XP_AUTO_FREE uint64_t *periods = XP_NEW_ARRAY(uint64_t, (named + 1) * size);
	XP_AUTO_FREE size_t *lane_of =
		XP_NEW_ARRAY(size_t, layer->hist->machine->threads.all.count);

	for (size_t i = 0; i < ranking.tasks.count; i++)
		lane_of[ranking.tasks.items[i].index] = XP_MIN(i, named);
	XP_VEC_FOREACH(weight, &layer->weights) {
		const size_t cell =
			xp_html_slice(slicing, weight->time) * XP_STATE_COUNT + weight->state;

		all[cell] += weight->sums.period;
		periods[lane_of[task_of(layer, weight, ranking.by_process)] * size + cell] +=
			weight->sums.period;
	}
	xp_json_begin_array(&draft->json, "states");
	for (enum xp_run_state state = 0; state < XP_STATE_COUNT; state++)
		xp_json_string(&draft->json, NULL, xp_run_state_name(state));
	xp_json_end_array(&draft->json);
	xp_json_begin_array(&draft->json, "lanes");
	write_lane(&draft->json, "all threads", all, size);
	for (size_t i = 0; i < lanes; i++) {
		XP_AUTO_FREE char *name = lane_name(layer, &ranking, i, named);

		write_lane(&draft->json, name, periods + i * size, size);
	}
	xp_json_end_array(&draft->json);
}
