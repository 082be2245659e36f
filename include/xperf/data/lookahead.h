/* Lets a pipe too be asked about its last sample and its polled files before it is used. */
#pragma once

#include "xperf/data/pipeline.h"

/* All are 0 without timed samples. */
struct xp_sample_times {
	uint64_t first, last;
	double waited_ns; /* by all threads together */
};

/* Reads ahead through a pipeline of which nothing has been read. */
XP_MUST_USE struct xp_error *xp_look_ahead(struct xp_pipeline *pipeline,
					   struct xp_sample_times *out);
