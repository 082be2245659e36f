/* Metrics in a report: a column for each, and their values over the whole run. */
#pragma once

#include "cli/metrics.h"
#include "output/json.h"
#include "xperf/hist/hist.h"

/* Starts zeroed, and outlives the query. */
struct xp_report_metrics {
	struct xp_metrics list;
	XP_VEC(struct xp_metric_column) columns; /* beside those */
};

void xp_report_metrics_deinit(struct xp_report_metrics *metrics);

/* Adds the recording's own metrics, and those of the options, to the query's own fields. */
XP_MUST_USE struct xp_error *xp_report_metrics_add(struct xp_report_metrics *metrics,
						   const struct xp_metric_options *options,
						   const struct xp_recording *recording,
						   struct xp_notices *notices,
						   struct xp_query *query);

/* The cell of one of those fields, over samples that have these sums in each event. */
struct xp_cell xp_report_metric_of(const struct xp_field *field, const struct xp_hist *hist,
				   const struct xp_sums *by_event);

/* Comment lines for the metrics that are shown with the event, with what their marks mean. */
void xp_report_metrics_text(const struct xp_report_metrics *metrics, const struct xp_hist *hist,
			    const struct xp_hist_event *event, FILE *stream);
/* The array "metrics", if there are any. */
void xp_report_metrics_json(const struct xp_report_metrics *metrics, const struct xp_hist *hist,
			    struct xp_json *json);
