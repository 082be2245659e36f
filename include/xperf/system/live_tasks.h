/*
 * A table of what a long run knows about tasks, which drops those that have ended. It is an XP_MAP
 * whose values have a member `struct xp_task_life life`. A zeroed one is empty.
 *
 *	XP_LIVE_TASKS(pid_t, struct thread) threads = { 0 };
 *
 *	on a record:	xp_map_get(&threads, task.tid)->life = xp_task_alive(task);
 *	now and then:	if (xp_sweep_is_due(&threads.sweep, threads.count, reached))
 *				xp_live_tasks_sweep(&threads, now, reached, NULL, NULL);
 *
 * An exit can be lost, or be that of a child that is not followed, so a sweep asks the kernel which
 * tasks are gone. Their last records may still be on the way: they stay until the caller has
 * reached that time in the stream. `reached` is the time up to which it has seen all records, and
 * `now` is read from the records' clock.
 */
#pragma once

#include "xperf/base/map.h"
#include "xperf/system/target.h"

/* For `reached`, from a caller that has emptied the rings since its last sweep. */
#define XP_CAUGHT_UP UINT64_MAX

struct xp_task_life {
	struct xp_task task; /* one with the id 0 is never gone */
	uint64_t end;	     /* no record of it is newer than this; 0 while that is not known */
	bool gone;	     /* the kernel has said so */
};

struct xp_sweep {
	size_t size_kept;    /* by the last one */
	uint64_t not_before; /* in the stream */
};

#define XP_LIVE_TASKS(key_type, value_type)   \
	struct {                              \
		XP_MAP(key_type, value_type); \
		struct xp_sweep sweep;        \
	}

/* Assign it whenever a record shows a task that may be a new one with an old id. */
static inline struct xp_task_life xp_task_alive(struct xp_task task)
{
	return (struct xp_task_life){ .task = task };
}

/* Optional: with the time of its exit, a task can go at the first sweep that finds it gone. */
void xp_task_exited(struct xp_task_life *life, uint64_t time);
/* Whether nothing more can come of it. Asks the kernel, unless that has said already. */
bool xp_task_is_over(struct xp_task_life *life, uint64_t now, uint64_t reached);

/* `size` is the table's count, or a measure of its memory in like units. */
bool xp_sweep_is_due(const struct xp_sweep *sweep, size_t size, uint64_t reached);
void xp_sweep_done(struct xp_sweep *sweep, size_t size, uint64_t now);

/* Removes the tasks that are over. `release`, unless it is NULL, first gets each one's value. */
#define xp_live_tasks_sweep(table, now, reached, release, context)                         \
	do {                                                                               \
		void (*const xp_release_)(void *, __typeof__((table)->items)) = (release); \
		const uint64_t xp_now_ = (now);                                            \
		XP_MAP_FOREACH_REVERSE(xp_value_, table) {                                 \
			if (!xp_task_is_over(&xp_value_->life, xp_now_, (reached)))        \
				continue;                                                  \
			if (xp_release_)                                                   \
				xp_release_((context), xp_value_);                         \
			xp_map_remove(table, xp_value_);                                   \
		}                                                                          \
		xp_sweep_done(&(table)->sweep, (table)->count, xp_now_);                   \
	} while (0)
