#include "xperf/analysis/sched_runs.h"

void xp_sched_runs_deinit(struct xp_sched_runs *runs)
{
	xp_vec_deinit(&runs->by_task);
	xp_map_deinit(&runs->idle_stacks);
}

struct xp_task_runs *xp_sched_runs_of(struct xp_sched_runs *runs, const struct xp_sched_task *task)
{
	if (task->index >= runs->by_task.count)
		xp_vec_resize(&runs->by_task, task->index + 1);
	return &runs->by_task.items[task->index];
}

void xp_task_runs_add(struct xp_task_runs *runs, const struct xp_sched_arrival *arrival,
		      uint64_t length)
{
	uint64_t *waits = arrival->left_as == 'R'   ? &runs->preempted
			  : arrival->left_as == 'D' ? &runs->iowait
						    : &runs->sleep;

	runs->count++;
	if (length != XP_UNTIMED) {
		xp_distribution_add(&runs->lengths, length);
		xp_mean_add(&runs->mean, (double)length);
	}
	if (arrival->wait != XP_UNTIMED)
		*waits += arrival->wait;
	if (arrival->delay != XP_UNTIMED)
		runs->delay += arrival->delay;
}

void xp_sched_runs_add_idle(struct xp_sched_runs *runs, uint32_t cpu, uint32_t stack, uint64_t ns)
{
	struct xp_idle_stack *idle = xp_map_get_or_add(&runs->idle_stacks, xp_pack32(cpu, stack),
						       { .cpu = cpu, .stack = stack });

	idle->count++;
	idle->ns += ns;
}

static int compare_idle(const void *left, const void *right)
{
	const struct xp_idle_stack *a = left, *b = right;

	return XP_COMPARE(a->cpu, b->cpu) ?: XP_COMPARE(b->ns, a->ns) ?: XP_COMPARE(a->stack, b->stack);
}

void xp_sched_runs_finish(struct xp_sched_runs *runs)
{
	xp_vec_sort(&runs->idle_stacks, compare_idle);
}
