#include "view/metrics.h"

#include <math.h>

#include "output/cell.h"
#include "output/escape.h"
#include "xperf/base/statistics.h"

/* What the marks in its column mean. */
static void explain_rows(const struct xp_metric_column *column, const struct xp_hist *hist,
			 struct xp_notices *notes)
{
	const struct xp_column own = { .field = &column->field };
	struct xp_cell_ref ref = { .hist = hist,
				   .event = &hist->events.items[column->events.items[0]],
				   .column = &own };

	XP_VEC_FOREACH(row, &ref.event->shown) {
		ref.row = *row;
		const struct xp_metric_estimate estimate = xp_metric_of_row(column, &ref);

		if (estimate.uncertain)
			xp_notice(notes, "~ rests on fewer than %d samples", XP_FEW_SAMPLES);
		if (estimate.value.reason)
			xp_notice(notes, "- has no value: %s", estimate.value.reason);
	}
}

static void print_whole_run(const struct xp_metric_column *column, const struct xp_hist *hist,
			    FILE *stream)
{
	const struct xp_metric_estimate estimate = xp_metric_of_run(column, hist);
	const struct xp_cell cell = xp_metric_cell(estimate);
	XP_AUTO_BUF struct xp_buf text = { 0 };

	xp_buf_printf(&text, "%s: ", column->metric->label);
	xp_cell_raw_text(&cell, &text);
	if (estimate.value.reason)
		xp_buf_printf(&text, " (%s)", estimate.value.reason);
	else if (*column->metric->unit)
		xp_buf_printf(&text, " %s", column->metric->unit);
	if (xp_metric_is_sampled_apart(column, hist))
		xp_buf_puts(&text, "  (its events were sampled separately)");
	xp_print_escaped(stream, "# Metric %s", text.data);
}

void xp_report_metrics_text(const struct xp_metric_columns *metrics, const struct xp_hist *hist,
			    const struct xp_hist_event *event, FILE *stream)
{
	XP_AUTO(xp_notices_deinit) struct xp_notices notes = { 0 };

	XP_VEC_FOREACH(column, &metrics->all) {
		const uint32_t first = column->events.items[0];

		if ((hist->query->grouped ? hist->events.items[first].event->leader : first) !=
		    event->event->index)
			continue;
		print_whole_run(column, hist, stream);
		explain_rows(column, hist, &notes);
	}
	XP_VEC_FOREACH(note, &notes.texts)
		fprintf(stream, "#   %s\n", *note);
}

void xp_report_metrics_json(const struct xp_metric_columns *metrics, const struct xp_hist *hist,
			    struct xp_json *json)
{
	if (!metrics->all.count)
		return;
	xp_json_begin_array(json, "metrics");
	XP_VEC_FOREACH(column, &metrics->all) {
		const struct xp_metric *metric = column->metric;
		const struct xp_metric_estimate whole = xp_metric_of_run(column, hist);

		xp_json_begin_object(json, NULL);
		xp_json_string(json, "name", metric->name);
		xp_json_string(json, "event",
			       hist->events.items[column->events.items[0]].event->name);
		xp_json_string(json, "formula", metric->text);
		xp_json_string(json, "unit", metric->unit);
		xp_json_double(json, "value", whole.value.reason ? NAN : whole.value.number);
		xp_json_optional(json, "reason", whole.value.reason);
		xp_json_bool(json, "uncertain", whole.uncertain);
		xp_json_bool(json, "grouped", !xp_metric_is_sampled_apart(column, hist));
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}
