/* The values of the metrics over one span, in the order of showing. */
#pragma once

#include "xperf/count/derived.h"
#include "xperf/metric/plan.h"

/* One metric in one domain and cgroup. Its strings belong to the metrics and the readings. */
struct xp_figure {
	const char *name, *label, *pmu, *unit;
	bool percent;  /* the unit reads as "% of ..." */
	size_t metric; /* its index */
	int level;     /* in the top-down tree, from 1; or 0 */
	const char *domain, *cgroup;
	uint32_t cpus;
	uint64_t scope; /* equal for neighbours of the same domain and cgroup */
	struct xp_metric_result result;
};

XP_VEC_TYPE(xp_figures, struct xp_figure);
void xp_figures_deinit(struct xp_figures *figures);

void xp_figures_of_metrics(const struct xp_metrics *metrics, const struct xp_readings *readings,
			   struct xp_figures *out);
/* The comments of the table, each named after its event. */
void xp_figures_of_derived(const struct xp_derived *derived, const struct xp_readings *readings,
			   struct xp_figures *out);

/* With at least so many decimals and one more significant digit; a dash if there is no value. */
struct xp_decimal_text xp_figure_text(const struct xp_figure *figure, int decimals);
/* For the layouts that have no room for a remark beside the value. */
void xp_figures_note(const struct xp_figures *figures, struct xp_notices *notices);
