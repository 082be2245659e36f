/*
 * Keeps a profile to its critical path. How long each thread ran on the path is known exactly, and
 * samples only estimate it. So they count up to that time, and what they leave is [unsampled].
 */
#pragma once

#include "xperf/profile/profile.h"

/* The times at which the thread's waits count. */
const struct xp_time_spans *xp_path_waiting(const struct xp_critical_path *path, uint32_t tid);
/* How much counts of a clock's sample that stands for so long. */
uint64_t xp_path_take_running(struct xp_profile *profile, const struct xp_sample_head *sample,
			      uint64_t ns);
/* For when the stream has ended. */
void xp_path_add_unsampled(struct xp_profile *profile);
