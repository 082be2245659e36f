/*
 * The records that open a file which starts in mid-run: threads and their mappings, the kernel's,
 * cgroups, and the last poll. They come from the stream and not from /proc, so they are as they
 * were at the file's start, whatever has ended or changed since. Memory follows what is alive.
 */
#pragma once

#include "xperf/data/stream.h"

struct xp_preamble;

/* The recording outlives it. */
XP_ALLOCATES struct xp_preamble *xp_preamble_create(const struct xp_recording *recording);
void xp_preamble_destroy(struct xp_preamble *preamble);

/* Takes every batch in order. A round marker is a batch of its own. */
void xp_preamble_add(struct xp_preamble *preamble, const struct xp_batch *batch);
/* Appends records that can stand in for all the batches so far. */
void xp_preamble_encode(struct xp_preamble *preamble, struct xp_buf *out);
