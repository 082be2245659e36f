/* The chosen times may cut an interval, and the steps of the key `time` divide it. */
#pragma once

#include "xperf/profile/profile.h"

struct xp_interval_part {
	uint64_t start, length;
	bool continues; /* only a step of time divides it from the part before */
};

XP_VEC_TYPE(xp_interval_parts, struct xp_interval_part);

/* Replaces the parts by those of this interval that the profile is to count. */
void xp_interval_divide(struct xp_profile *profile, const struct xp_sample_head *interval,
			struct xp_interval_parts *parts);
