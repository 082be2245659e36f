/* Reading a recording access by access, for `mem report -D` and `c2c report`. */
#pragma once

#include "xperf/analysis/accesses.h"

/* Visits the rest of the profile's stream, with progress on a terminal if a label is given. */
XP_MUST_USE struct xp_error *xp_read_accesses(struct xp_profile *profile, const char *label,
					      xp_access_visitor *visit, void *context,
					      struct xp_notices *notices);
