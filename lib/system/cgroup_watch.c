#include "xperf/system/cgroup_watch.h"

#include <fcntl.h>

#include "xperf/base/io.h"
#include "xperf/base/links.h"
#include "xperf/base/text.h"
#include "xperf/base/timer.h"

#define SHORTEST_PERIOD_NS (50 * XP_NS_PER_MS)
/* A look takes some microseconds, so this keeps the checks under 1% of a CPU. */
#define PERIOD_PER_CGROUP_NS XP_NS_PER_MS

/* 0 where there is none. Siblings share the walk to their parent, which is most of a look. */
static struct xp_inodes inodes_of(const struct xp_strings *directories)
{
	struct xp_inodes inodes = { 0 };
	XP_AUTO_FREE char *parent = NULL;
	XP_AUTO_CLOSE int fd = -1;

	XP_VEC_FOREACH(directory, directories) {
		XP_AUTO_FREE char *own_parent = xp_path_beside(*directory, ".");
		struct stat status;

		if (!parent || strcmp(parent, own_parent) != 0) {
			xp_close(&fd);
			xp_replace_string(&parent, XP_TAKE(own_parent));
			fd = open(parent, O_PATH | O_CLOEXEC);
		}
		/* Counters may have taken every descriptor. */
		const bool failed = fd < 0 ? stat(*directory, &status)
					   : fstatat(fd, xp_path_basename(*directory), &status, 0);

		xp_vec_push(&inodes, failed ? 0 : status.st_ino);
	}
	return inodes;
}

static uint64_t period_ns(const struct xp_cgroup_watch *watch)
{
	return XP_MAX(SHORTEST_PERIOD_NS, watch->inodes.count * PERIOD_PER_CGROUP_NS);
}

static void schedule(struct xp_cgroup_watch *watch)
{
	watch->due_ns = watch->inodes.count ? xp_now_ns() + period_ns(watch) : XP_NO_DEADLINE;
}

void xp_cgroup_watch_init(struct xp_cgroup_watch *watch, const struct xp_strings *directories)
{
	*watch = (struct xp_cgroup_watch){ .directories = directories,
					   .inodes = inodes_of(directories) };
	schedule(watch);
}

void xp_cgroup_watch_deinit(struct xp_cgroup_watch *watch)
{
	xp_vec_deinit(&watch->inodes);
}

struct xp_cgroup_indexes xp_cgroup_watch_check(struct xp_cgroup_watch *watch,
					       struct xp_notices *notices)
{
	XP_AUTO_VEC struct xp_inodes inodes = { 0 };
	struct xp_cgroup_indexes remade = { 0 };

	if (watch->inodes.count)
		inodes = inodes_of(watch->directories);
	for (uint32_t i = 0; i < inodes.count; i++) {
		const char *directory = watch->directories->items[i];
		const uint64_t inode = inodes.items[i];

		if (!inode || inode == watch->inodes.items[i])
			continue;
		watch->inodes.items[i] = inode;
		xp_vec_push(&remade, i);
		xp_notice(notices,
			  "the cgroup %s was removed and made again; xperf follows it, but misses "
			  "what ran there until its next look, which comes every %g s",
			  directory, (double)period_ns(watch) / XP_NS_PER_SEC);
	}
	schedule(watch);
	return remade;
}
