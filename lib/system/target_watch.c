/* All tasks must end, so it is enough to watch the first that has not. */
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/system/target.h"

void xp_target_watch_init(struct xp_target_watch *watch, const struct xp_target *target)
{
	*watch = (struct xp_target_watch){ 0 };
	if (target->kind == XP_TARGET_PROCESSES || target->kind == XP_TARGET_THREADS)
		*watch = (struct xp_target_watch){ .target = target, .fd = -1 };
}

void xp_target_watch_deinit(struct xp_target_watch *watch)
{
	if (watch->target)
		xp_close(&watch->fd);
	*watch = (struct xp_target_watch){ 0 };
}

/* Its first thread may end before the others. */
static bool has_live_thread(pid_t pid)
{
	XP_AUTO_VEC struct xp_tasks threads = { 0 };

	xp_error_destroy(xp_tasks_of_process(pid, &threads));
	XP_VEC_FOREACH(thread, &threads)
		if (xp_task_is_alive(*thread))
			return true;
	return false;
}

static bool is_running(struct xp_target_watch *watch, struct xp_task task)
{
	if (watch->target->kind == XP_TARGET_THREADS)
		return xp_task_is_alive(task);
	if (watch->fd < 0)
		watch->fd = (int)syscall(SYS_pidfd_open, task.pid, 0);
	if (watch->fd < 0)
		return has_live_thread(task.pid);
	return poll(&(struct pollfd){ .fd = watch->fd, .events = POLLIN }, 1, 0) <= 0;
}

bool xp_target_has_ended(struct xp_target_watch *watch)
{
	if (!watch->target)
		return false;
	for (; watch->ended < watch->target->tasks.count; watch->ended++) {
		if (is_running(watch, watch->target->tasks.items[watch->ended]))
			return false;
		xp_close(&watch->fd);
	}
	return true;
}
