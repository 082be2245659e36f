/* One description for several recordings. A zeroed recording is that of none. */
#pragma once

#include "xperf/data/recording.h"

XP_VEC_TYPE(xp_event_indices, uint32_t);

/*
 * Adds the events and metrics that the whole lacks, and gives the index there of each of the part's
 * events. Events go by name, but for the precision of clocks and cycles, and have every field that
 * they have in any part.
 */
void xp_recording_merge_description(struct xp_recording *whole, const struct xp_recording *part,
				    struct xp_event_indices *events);
/* For a part that has been read: moves its counts of what was skipped into the whole. */
void xp_recording_take_counts(struct xp_recording *whole, struct xp_recording *part);
