/*
 * Sums a recording on every CPU. Most samples fall into a bucket that an earlier one has made. So
 * workers each take some batches of a stretch of the stream, look their samples up in the tallies,
 * which stand still meanwhile, and add them to sums of their own. They leave the others to the
 * calling thread, which takes those in file order. Buckets, stacks and threads therefore get the
 * same numbers with any number of workers.
 */
#pragma once

#include "adder.h"

/* NULL for a profile whose keys need more than workers can find out, and for a live one. */
struct xp_slices *xp_slices_create(struct xp_profile *profile);
void xp_slices_destroy(struct xp_slices *slices);

/*
 * In place of xp_replay_next(). `left` has the samples of the batch that are not counted yet, or is
 * NULL for all. The workers' sums go to the tallies at the end of the stream.
 */
XP_MUST_USE struct xp_error *xp_slices_next(struct xp_slices *slices, const struct xp_batch **batch,
					    const struct xp_offsets **left);

/* The calling thread's. */
struct xp_observer *xp_slices_observer(struct xp_slices *slices);
