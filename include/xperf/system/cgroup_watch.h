/*
 * Finds the cgroups that have been removed and made again, as when a service restarts. Events stay
 * with the old cgroup, so they must be opened again.
 */
#pragma once

#include "xperf/base/error.h"

XP_VEC_TYPE(xp_inodes, uint64_t);

/* A zeroed one watches nothing, but is due at once. */
struct xp_cgroup_watch {
	const struct xp_strings *directories;
	struct xp_inodes inodes;
	uint64_t due_ns; /* when to check next */
};

XP_VEC_TYPE(xp_cgroup_indexes, uint32_t);

/* Call it before the events are opened. The directories must outlast it. */
void xp_cgroup_watch_init(struct xp_cgroup_watch *watch, const struct xp_strings *directories);
void xp_cgroup_watch_deinit(struct xp_cgroup_watch *watch);
/* The directories that are other cgroups than at the last check. Each gets a notice. */
XP_MUST_USE struct xp_cgroup_indexes xp_cgroup_watch_check(struct xp_cgroup_watch *watch,
							   struct xp_notices *notices);
