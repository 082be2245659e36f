/* Metrics as columns: each is evaluated over the periods that a row has in the metric's events. */
#pragma once

#include "xperf/hist/hist.h"
#include "xperf/metric/metric.h"

struct xp_metric_column {
	struct xp_field field;
	const struct xp_metric *metric;
	struct xp_metric_events events; /* distinct, in the recording's order */
	char *title;
};

struct xp_metric_columns {
	struct xp_metrics metrics;
	XP_VEC(struct xp_metric_column) all; /* one for each metric */
};

/*
 * Loads the recording's own metrics and those of the request, and adds their fields to the query,
 * which the columns must outlive. Deinit them even after a failure.
 */
XP_MUST_USE struct xp_error *xp_metric_columns_init(struct xp_metric_columns *columns,
						    const struct xp_metric_request *request,
						    const struct xp_recording *recording,
						    struct xp_notices *notices,
						    struct xp_query *query);
void xp_metric_columns_deinit(struct xp_metric_columns *columns);

struct xp_metric_estimate {
	struct xp_value value;
	bool uncertain; /* an operand rests on fewer than XP_FEW_SAMPLES */
};

struct xp_metric_estimate xp_metric_of_run(const struct xp_metric_column *column,
					   const struct xp_hist *hist);
struct xp_metric_estimate xp_metric_of_row(const struct xp_metric_column *column,
					   const struct xp_cell_ref *ref);
/* Over any samples, given their sums in each of the hist's events. */
struct xp_metric_estimate xp_metric_of_sums(const struct xp_metric_column *column,
					    const struct xp_hist *hist,
					    const struct xp_sums *by_event);

/* With two decimals, or as many as two significant digits take. */
struct xp_cell xp_metric_cell(struct xp_metric_estimate estimate);
/* Whether its events took their own samples, and not one reading of a group. */
bool xp_metric_is_sampled_apart(const struct xp_metric_column *column, const struct xp_hist *hist);
