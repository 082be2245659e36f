/* From the names of the running kernel's functions back to their addresses. */
#pragma once

#include "xperf/base/strpool.h"

struct xp_kernel_function {
	uint64_t start; /* 0 if it is unknown or hidden */
	bool ambiguous; /* others have the same name; this is the first */
};

/* Gives one for each name, to be freed. It reads all of /proc/kallsyms, so ask once. */
XP_ALLOCATES struct xp_kernel_function *xp_kernel_lookup(const struct xp_strpool *names);

struct xp_kernel_extent {
	uint64_t start, size; /* 0 if it is unknown or hidden */
};

/* For a few functions with names of their own. It reads only as far as the last of them. */
void xp_kernel_extents(const char *const *names, size_t count, struct xp_kernel_extent *out);
