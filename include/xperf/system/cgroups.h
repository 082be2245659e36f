/*
 * The cgroup hierarchy that perf events follow: the v1 mount with the perf_event controller, else
 * the v2 mount. A name is a path below the mount, with or without a leading slash; "" and "/" are
 * the root.
 */
#pragma once

#include "xperf/base/error.h"
#include "xperf/base/strpool.h"
#include "xperf/system/target.h"

struct xp_cgroup {
	uint64_t id;	  /* as in PERF_SAMPLE_CGROUP */
	const char *path; /* "/" or "/a/b" */
	uint32_t parent;  /* an index into the tree; XP_NOT_FOUND for the root */
	uint32_t depth;
};

struct xp_cgroups {
	char *mount;
	int version;		/* 1 or 2 */
	const char *controller; /* by which a mount of version 1 was chosen */
	/* Empty until xp_cgroups_read(). Each cgroup is followed by its descendants, by name. */
	XP_VEC(struct xp_cgroup) tree;
	struct xp_strpool paths;
	struct xp_keyset ids;
};

/* Finds the mount. `cgroups` starts zeroed. */
XP_MUST_USE struct xp_error *xp_cgroups_init(struct xp_cgroups *cgroups);
/* The same, from a file in the format of /proc/mounts. */
XP_MUST_USE struct xp_error *xp_cgroups_init_from(const char *mounts, struct xp_cgroups *cgroups);
/* The hierarchy of CPU weights and limits instead. */
XP_MUST_USE struct xp_error *xp_cgroups_init_cpu(struct xp_cgroups *cgroups);
void xp_cgroups_deinit(struct xp_cgroups *cgroups);

/* Reads the tree, the first time only. Cgroups that vanish meanwhile are left out. */
XP_MUST_USE struct xp_error *xp_cgroups_read(struct xp_cgroups *cgroups,
					     struct xp_notices *notices);
/* In the tree as it was read; NULL if absent. */
const struct xp_cgroup *xp_cgroups_find_path(const struct xp_cgroups *cgroups, const char *name);

/* The path of its cgroup, to be freed; NULL if it is gone. Needs no tree. */
XP_MUST_USE char *xp_cgroup_of_task(const struct xp_cgroups *cgroups, struct xp_task task);
/* Whether the second is the first, or lies below it. Needs no tree. */
bool xp_cgroup_contains(const struct xp_cgroups *cgroups, const char *name, const char *inner);

/* What {cgroup} stands for, to be freed. Needs no tree. */
XP_ALLOCATES char *xp_cgroups_directory(const struct xp_cgroups *cgroups, const char *name);
/* For a cgroup's directory, those of the same name in the other hierarchies; they may not exist. */
XP_MUST_USE struct xp_strings xp_cgroup_namesakes(const char *directory);
/*
 * The descriptor for PERF_FLAG_PID_CGROUP, which may be closed once the events are open. Needs no
 * tree. The error's code is ENOENT if there is no such cgroup, or no longer.
 */
XP_MUST_USE struct xp_error *xp_cgroups_open(const struct xp_cgroups *cgroups, const char *name,
					     int *fd);

/*
 * Appends the cgroups that a comma-separated list selects, each once. An item that names a cgroup
 * is appended as typed ("/" if empty). Any other with one of {}[]()|*+?^$ is an unanchored regular
 * expression on the paths without their leading slash, and appends those. An item that selects
 * nothing is an error.
 */
XP_MUST_USE struct xp_error *xp_cgroups_select(struct xp_cgroups *cgroups, const char *list,
					       struct xp_notices *notices,
					       struct xp_strings *names);
