/* Every metric that this machine knows, and what can be done with it here. */
#pragma once

#include "xperf/event/evlist.h"
#include "xperf/metric/metric.h"

/* The strings last until the visitor returns. All but the name and the formula may be NULL. */
struct xp_metric_facts {
	const char *name, *pmu, *groups, *description, *details;
	double scale;
	const char *formula, *threshold, *unit, *defined_in;
	const char *events;
	const char *not_countable, *not_samplable; /* why, or NULL if it can be */
};

typedef void xp_metric_visitor(void *context, const struct xp_metric_facts *facts);

/* `paths` are further metric files, or NULL. The list is left as it was. */
XP_MUST_USE struct xp_error *xp_metrics_survey(const struct xp_strings *paths,
					       struct xp_evlist *list, struct xp_notices *notices,
					       xp_metric_visitor *visit, void *context);
