/* The values of a report's metrics over the whole run. */
#pragma once

#include "output/json.h"
#include "xperf/hist/metric_columns.h"

/* Comment lines for the metrics that are shown with the event, with what their marks mean. */
void xp_report_metrics_text(const struct xp_metric_columns *metrics, const struct xp_hist *hist,
			    const struct xp_hist_event *event, FILE *stream);
/* The array "metrics", if there are any. */
void xp_report_metrics_json(const struct xp_metric_columns *metrics, const struct xp_hist *hist,
			    struct xp_json *json);
