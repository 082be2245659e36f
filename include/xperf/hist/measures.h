/* Measures of a row's own samples, for commands that offer them under names of their own. */
#pragma once

#include "xperf/hist/field.h"

struct xp_cell xp_measure_samples(const struct xp_cell_ref *ref);
struct xp_cell xp_measure_period(const struct xp_cell_ref *ref);
/* Of the row's own samples; NULL if it has none. Its bins need XP_FACET(PERCENTILES). */
const struct xp_distribution *xp_ref_distribution(const struct xp_cell_ref *ref);
/* Of single periods, such as the lengths of intervals. They need XP_FACET(EXTREMES). */
struct xp_cell xp_measure_min(const struct xp_cell_ref *ref);
struct xp_cell xp_measure_max(const struct xp_cell_ref *ref);
struct xp_cell xp_measure_mean(const struct xp_cell_ref *ref);
/* An estimate, as base/statistics.h says. The field has the members of XP_PERCENTILE(). */
struct xp_cell xp_measure_percentile(const struct xp_cell_ref *ref);

#define XP_PERCENTILE(thousandths)                                 \
	.facets = XP_FACET(PERCENTILES), .data = &(const unsigned) \
	{                                                          \
		thousandths                                        \
	}
