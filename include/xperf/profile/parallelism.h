/* How many of a recording's threads were on a CPU at each time. */
#pragma once

#include "xperf/profile/timeline.h"

struct xp_parallelism_step {
	uint64_t from;
	uint32_t level;
};

/* In rising order of time. */
XP_VEC_TYPE(xp_parallelism, struct xp_parallelism_step);

/* `out` starts empty. */
void xp_parallelism_init(struct xp_parallelism *out, const struct xp_timeline *timeline);
uint32_t xp_parallelism_at(const struct xp_parallelism *parallelism, uint64_t time);
