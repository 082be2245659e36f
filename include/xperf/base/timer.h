/* Deadlines, as times of xp_now_ns(). */
#pragma once

#include "xperf/base/io.h"

#define XP_NO_DEADLINE UINT64_MAX

/*
 * The first of origin + period, origin + 2 * period... that is still to come, so that a late tick
 * does not delay the rest. A period of 0 never ticks.
 */
static inline uint64_t xp_next_tick(uint64_t origin_ns, uint64_t period_ns)
{
	if (!period_ns)
		return XP_NO_DEADLINE;

	const uint64_t now = xp_now_ns();
	const uint64_t past = now > origin_ns ? (now - origin_ns) / period_ns : 0;

	return origin_ns + (past + 1) * period_ns;
}
