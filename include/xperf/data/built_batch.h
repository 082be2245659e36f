/* A batch that owns its records, for code that rewrites a stream. */
#pragma once

#include "xperf/data/stream.h"

/* A zeroed one is empty. Append whole records, then seal it. */
struct xp_built_batch {
	struct xp_batch batch; /* first, so that a pointer to it can be cast back */
	struct xp_buf records;
};

void xp_built_batch_deinit(struct xp_built_batch *built);
/* Indexes the records, and returns the batch over them. */
const struct xp_batch *xp_built_batch_seal(struct xp_built_batch *built);
/* Makes an empty one a sealed copy. */
void xp_built_batch_copy(struct xp_built_batch *built, const struct xp_batch *batch);
/* For one from XP_NEW(). */
void xp_built_batch_destroy(struct xp_built_batch *built);

/* Counts the samples and rounds of a batch whose bytes are set, and lists its other records. */
void xp_batch_index(struct xp_batch *batch);
