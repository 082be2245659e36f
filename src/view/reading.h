/* Reads the rest of a profile's stream, and says what was cut, lost or skipped. */
#pragma once

#include "xperf/analysis/accesses.h"

/* Sums the samples, with progress on a terminal. */
XP_MUST_USE struct xp_error *xp_read_sums(struct xp_profile *profile, struct xp_notices *notices);
/* Visits each as a memory access. */
XP_MUST_USE struct xp_error *xp_read_accesses(struct xp_profile *profile, bool shows_progress,
					      xp_access_visitor *visit, void *context,
					      struct xp_notices *notices);
