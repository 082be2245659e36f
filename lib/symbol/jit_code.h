/* The machine code and the source lines of generated functions, read from their dump on demand. */
#pragma once

#include "binary.h"
#include "xperf/symbol/code.h"
#include "xperf/symbol/source.h"

void xp_dumped_destroy(struct xp_dumped *dumped);

/* These are for a binary that has `dumped`. */
struct xp_source_frames xp_dumped_source(struct xp_binary *binary, uint64_t offset);
XP_MUST_USE struct xp_error *xp_dumped_code(struct xp_binary *binary,
					    const struct xp_symbol *symbol, struct xp_code *out);
/* Where the code at the offset was first loaded. */
uint64_t xp_dumped_address(struct xp_binary *binary, uint64_t offset);
