/* The mean and spread of the readings of several runs. A zeroed one has seen no run. */
#pragma once

#include "xperf/base/map.h"
#include "xperf/count/readings.h"

struct xp_repeats {
	XP_MAP(struct xp_reading_key, struct xp_repeat_sum) sums;
	XP_VEC(uint64_t) elapsed_ns; /* of each run */
	uint64_t user_ns, system_ns;
	bool has_cpu_times;
};

void xp_repeats_deinit(struct xp_repeats *repeats);
void xp_repeats_add(struct xp_repeats *repeats, const struct xp_readings *run);
/* Replaces `out`. A mean is over the runs that counted it, with a notice if some did not. */
void xp_repeats_mean(const struct xp_repeats *repeats, struct xp_notices *notices,
		     struct xp_readings *out);
