/* From the names of the running kernel's functions back to their addresses. */
#pragma once

#include "xperf/base/strpool.h"

struct xp_kernel_function {
	uint64_t start; /* 0 if it is unknown or hidden */
	bool ambiguous; /* others have the same name; this is the first */
};

/* A zeroed one is empty. */
struct xp_kernel_functions {
	struct xp_strpool names;
	XP_VEC(struct xp_kernel_function) all; /* beside them */
};

/* Reads all of /proc/kallsyms, unless it has done so. That takes about 50 ms of CPU time. */
void xp_kernel_functions_read(struct xp_kernel_functions *functions);
void xp_kernel_functions_deinit(struct xp_kernel_functions *functions);
struct xp_kernel_function xp_kernel_function_named(const struct xp_kernel_functions *functions,
						   const char *name);

struct xp_kernel_extent {
	uint64_t start, size; /* 0 if it is unknown or hidden */
};

/* For a few functions with names of their own. It reads only as far as the last of them. */
void xp_kernel_extents(const char *const *names, size_t count, struct xp_kernel_extent *out);
