/*
 * Many profiles as one. The integers in each part's keys are translated into those of the whole,
 * so that nothing which reads a profile has to know. All share one symbolizer: see scope.h.
 */
#pragma once

#include "xperf/data/merged.h"
#include "xperf/profile/profile.h"

struct xp_merger;

/* The profile is empty, and its recording is described by xp_recording_merge_description(). */
XP_ALLOCATES struct xp_merger *xp_merger_create(struct xp_profile *whole);
/*
 * Adds a profile that has been read to its end, and may be destroyed after this. It has the options
 * of the whole, but for XP_FACETS_ORIGIN. Its time_shift_ns leads to the clock of the whole.
 */
void xp_merger_add(struct xp_merger *merger, struct xp_profile *part,
		   const struct xp_event_indices *events);
/* Makes the whole ready to be named, and destroys the merger. */
void xp_merger_finish(struct xp_merger *merger, struct xp_notices *notices);

/* The name of a cgroup whose path was not recorded, from its id. */
#define XP_UNKNOWN_CGROUP "[unknown cgroup %" PRIu64 "]"

/* With XP_FACET_CPU, a merged bucket brings the CPU's socket, as hosts differ in those. */
static inline uint32_t xp_cpu_number(uint64_t value)
{
	return (uint32_t)value;
}

/* Negative where the value does not tell. */
static inline int64_t xp_cpu_socket(uint64_t value)
{
	return (int64_t)(value >> 32) - 1;
}
