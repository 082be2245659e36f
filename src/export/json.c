#include "export/formats.h"
#include "export/graph.h"
#include "output/histogram.h"
#include "output/message.h"
#include "view/files.h"
#include "view/metrics.h"
#include "view/quality.h"
#include "view/recordings.h"
#include "view/row_table.h"
#include "view/wall.h"
#include "xperf/hist/measures.h"

/* Writes the rows from *next on that lie under `parent`. In a hierarchy, each holds its own. */
static void write_rows(struct xp_json *json, const struct xp_report *report,
		       const struct xp_row_table *view, uint32_t parent, size_t *next)
{
	xp_json_begin_array(json, "rows");
	while (*next < view->table.row_count) {
		const struct xp_cell_ref ref = xp_row_table_ref(view, *next);

		if (xp_ref_row(&ref)->parent != parent)
			break;
		xp_json_begin_object(json, NULL);
		xp_table_row_json(&view->table, (*next)++, json);
		if (report->options->histogram)
			xp_histogram_json(xp_ref_distribution(&ref), json);
		if (xp_ref_row(&ref)->depth < report->query.keys.count)
			write_rows(json, report, view, ref.row, next);
		else if (report->query.call_graphs)
			xp_graph_json(&report->options->graphs, &ref, json);
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}

static void write_event(struct xp_json *json, const struct xp_report *report,
			const struct xp_hist_event *event)
{
	static const char *const always[] = { "overhead", "samples", "period" };
	XP_AUTO_ROW_TABLE struct xp_row_table view = { 0 };

	xp_row_table_init(&view, report->hist, event);
	for (size_t i = 0; i < XP_ARRAY_SIZE(always); i++)
		xp_row_table_add_column(&view,
					&(struct xp_column){ .field = xp_field_named(always[i]),
							     .name = always[i] });
	XP_VEC_FOREACH(column, &report->query.columns)
		xp_row_table_add_column(&view, column);

	xp_json_begin_object(json, NULL);
	xp_json_string(json, "name", event->event->name);
	xp_json_u64(json, "samples", event->total.samples);
	xp_json_u64(json, "period", event->total.period);
	xp_report_wall_json(report->hist, json);
	xp_memory_json(report, event, json);
	write_rows(json, report, &view, XP_NOT_FOUND, &(size_t){ 0 });
	xp_json_end_object(json);
}

static struct xp_error *write_json(struct xp_report *report, struct xp_notices *notices)
{
	struct xp_json json = xp_json_to_stream(stdout);

	xp_print_notices(notices);
	xp_json_begin_object(&json, NULL);
	xp_json_bool(&json, "complete", !report->profile->recording->incomplete);
	xp_json_u64(&json, "lost", xp_losses_total(&report->hist->machine->losses));
	xp_json_optional(&json, "title", report->layout.title);
	xp_recordings_json(&report->input, &json);
	xp_quality_json(report->hist, &json);
	xp_json_begin_array(&json, "events");
	XP_VEC_FOREACH(event, &report->hist->events)
		if (xp_report_shows(report, event))
			write_event(&json, report, event);
	xp_json_end_array(&json);
	xp_report_metrics_json(&report->metrics, report->hist, &json);
	xp_files_json(&report->profile->recording->file_log, report->profile_options.times, &json);
	xp_json_end_object(&json);
	return NULL;
}

const struct xp_report_format xp_json_format = { .shape = XP_SHAPE_DATA,
						 .draws_histograms = true,
						 .write = write_json };
