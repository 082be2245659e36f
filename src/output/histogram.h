/* How the lengths of intervals are spread, in bins that each span a power of two of nanoseconds. */
#pragma once

#include "output/json.h"
#include "xperf/base/statistics.h"

/* Appends a line for each bin from the first used one to the last, and an empty one. NULL: none. */
void xp_histogram_text(const struct xp_distribution *lengths, size_t indent, struct xp_buf *out);
/* The same bins, as the member "histogram" of an object that the caller has begun. */
void xp_histogram_json(const struct xp_distribution *lengths, struct xp_json *json);
