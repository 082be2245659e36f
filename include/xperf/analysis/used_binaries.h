/* The binaries that a recording refers to. */
#pragma once

#include "xperf/profile/chain.h"
#include "xperf/profile/replay.h"

/* They belong to the symbolizer. */
XP_VEC_TYPE(xp_used_binaries, struct xp_binary *);

/*
 * Reads the stream to its end, and appends the binaries that were mapped, in that order. With
 * `only_hit`, just those that a sample or its stack lies in.
 */
XP_MUST_USE struct xp_error *xp_find_used_binaries(struct xp_stream *stream,
						   struct xp_symbolizer *symbolizer, bool only_hit,
						   struct xp_used_binaries *out);
/* Adds the indexes of the objects that the replay's current batch hits. */
void xp_note_hits(struct xp_replay *replay, struct xp_chain *chain, struct xp_keyset *hit);
