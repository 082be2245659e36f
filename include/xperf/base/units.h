/*
 * Sizes and times as people type them: a number, which may have a fraction, and then a unit.
 * `default_unit` stands in for a missing one; with 0, a unit is required. The result is exact, but
 * for rounding to a whole number. What is negative or does not fit is refused.
 */
#pragma once

#include "xperf/base/compiler.h"

/* B, K, M or G in either case, as powers of 1024. */
XP_MUST_USE bool xp_parse_size(const char *text, uint64_t default_unit, uint64_t *bytes);
/* ns, us, ms, s, m, h or d. Where a size would do as well, try this first: 5m is a time. */
XP_MUST_USE bool xp_parse_time(const char *text, uint64_t default_unit, uint64_t *ns);
