/* What a running process has mapped, as /proc lists it. */
#pragma once

#include "xperf/base/buf.h"
#include "xperf/system/target.h"

struct xp_maps_entry {
	uint64_t start, end, offset;
	uint32_t prot; /* PROT_* */
	bool shared;
	uint32_t major, minor;
	uint64_t inode;
	const char *name; /* a path, a label such as "[heap]", or "" */
};

/* A zeroed one is empty. */
struct xp_maps {
	XP_VEC(struct xp_maps_entry) entries; /* by address */
	struct xp_buf text;
};

/* A kernel thread has none, nor has a main thread that ended before the others. */
XP_MUST_USE struct xp_error *xp_maps_read(struct xp_task task, struct xp_maps *maps);
void xp_maps_deinit(struct xp_maps *maps);
#define XP_AUTO_MAPS XP_AUTO(xp_maps_deinit)
