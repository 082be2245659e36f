/* Lets a pipe too be asked about its last sample and its polled files before it is used. */
#pragma once

#include "xperf/data/pipeline.h"

/*
 * Reads ahead through a pipeline of which nothing has been read, and gives the times of its first
 * and last sample: 0 without timed samples.
 */
XP_MUST_USE struct xp_error *xp_look_ahead(struct xp_pipeline *pipeline, uint64_t *first_time,
					   uint64_t *last_time);
