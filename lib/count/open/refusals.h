/* The real cause of a refusal that no fallback cures, with its remedy. */
#pragma once

#include "attempt.h"

XP_ALLOCATES struct xp_error *xp_open_explain(const struct xp_open_attempt *attempt,
					      enum xp_open_outcome *outcome);
