/* What may stand in for a request that the kernel refuses. */
#pragma once

#include "attempt.h"

/* Changes the attribute for another try, if a fallback fits the failure. */
bool xp_open_fall_back(struct xp_open_attempt *attempt);
/* After a success: adds the notices, and returns the bits of enum xp_fallback. */
uint32_t xp_open_report_fallbacks(const struct xp_open_attempt *attempt,
				  struct xp_notices *notices);
