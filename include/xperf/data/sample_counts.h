/* How many samples each event has, without resolving any. */
#pragma once

#include "xperf/data/stream.h"

struct xp_sample_count {
	uint64_t samples, lost_samples;
};

XP_VEC_TYPE(xp_sample_counts, struct xp_sample_count);

/* Reads the stream to its end. `counts` starts empty, and gets an item for each event. */
XP_MUST_USE struct xp_error *xp_count_samples(struct xp_stream *stream,
					      struct xp_sample_counts *counts);
