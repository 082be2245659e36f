#include "xperf/system/live_tasks.h"

#include "xperf/base/io.h"

/* Samples of a thread's last steps follow the record of its exit. */
#define LINGER_NS XP_NS_PER_SEC
/* A sweep costs as much as the table holds, so it waits for a quarter more, and for these. */
#define LEAST_GROWTH 4096
#define LEAST_INTERVAL_NS (250 * XP_NS_PER_MS)

void xp_task_exited(struct xp_task_life *life, uint64_t time)
{
	if (!life->gone || time + LINGER_NS < life->end)
		life->end = time + LINGER_NS;
}

bool xp_task_is_over(struct xp_task_life *life, uint64_t now, uint64_t reached)
{
	if (!life->gone) {
		const struct xp_task task = life->task;

		/* The last samples of a thread may name only its process. */
		life->gone = xp_task_is_gone(
			(struct xp_task){ task.pid, task.tid < 0 ? task.pid : task.tid });
		if (life->gone && (!life->end || life->end > now)) {
			life->end = now;
			/* Even a caller that has caught up did so before this. */
			return false;
		}
	}
	return life->gone && life->end <= reached;
}

bool xp_sweep_is_due(const struct xp_sweep *sweep, size_t size, uint64_t reached)
{
	return reached >= sweep->not_before &&
	       size > sweep->size_kept + sweep->size_kept / 4 + LEAST_GROWTH;
}

void xp_sweep_done(struct xp_sweep *sweep, size_t size, uint64_t now)
{
	*sweep = (struct xp_sweep){ .size_kept = size, .not_before = now + LEAST_INTERVAL_NS };
}
