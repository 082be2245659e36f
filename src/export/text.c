/* The report in perf's --stdio layout. */
#include <inttypes.h>

#include "export/formats.h"
#include "export/graph.h"
#include "output/escape.h"
#include "output/histogram.h"
#include "output/message.h"
#include "output/pager.h"
#include "view/files.h"
#include "view/metrics.h"
#include "view/quality.h"
#include "view/recordings.h"
#include "view/row_table.h"
#include "view/wall.h"
#include "xperf/hist/measures.h"

enum {
	HISTOGRAM_INDENT = 12
};

/* The one name that a filter leaves in the column, or NULL. */
static const char *only_value(const struct xp_query *query, const struct xp_field *field)
{
	static const char *const elidable[] = { "comm", "dso", "sym" };

	for (size_t i = 0; i < XP_ARRAY_SIZE(elidable); i++)
		XP_VEC_FOREACH(filter, &query->filters)
			if (filter->field == field && !strcmp(field->name, elidable[i]) &&
			    filter->match == XP_MATCH_WHOLE && filter->values.count == 1)
				return filter->values.items[0];
	return NULL;
}

/* As in perf, such a column gives way to a comment, unless -F asks for it or no key would stay. */
static const char *elided_value(const struct xp_report *report, const struct xp_field *field)
{
	const struct xp_query *query = &report->query;

	if (report->layout.fields || query->hierarchy)
		return NULL;
	XP_VEC_FOREACH(key, &query->keys)
		if (!only_value(query, *key))
			return only_value(query, field);
	return NULL;
}

static void print_preamble(const struct xp_report *report)
{
	const struct xp_hist *hist = report->hist;
	XP_AUTO_BUF struct xp_buf quality = { 0 };

	if (report->layout.title && !report->layout.has_mem_time)
		printf("# %s\n", report->layout.title);
	XP_VEC_FOREACH(key, &hist->query->keys) {
		const char *value = elided_value(report, *key);

		if (value)
			xp_print_escaped(stdout, "# %s: %s", (*key)->alias ?: (*key)->name, value);
	}
	xp_recordings_text(&report->input, stdout);
	printf("#\n# Total Lost Samples: %" PRIu64 "\n", xp_losses_total(&hist->machine->losses));
	xp_quality_text(hist, &quality);
	if (quality.size)
		printf("# Quality: %s\n", quality.data);
	xp_files_text(&hist->profile->recording->file_log, hist->profile->options.times, stdout);
}

/* A grouped table is named after all its events, and has their samples. */
static struct xp_sums describe_table(const struct xp_hist *hist, const struct xp_hist_event *table,
				     struct xp_buf *names)
{
	struct xp_sums total = { 0 };

	XP_VEC_FOREACH(event, &hist->events) {
		if (event != table &&
		    !(hist->query->grouped && event->event->leader == table->event->index))
			continue;
		xp_buf_printf(names, "%s%s", names->size ? ", " : "", event->event->name);
		xp_sums_add(&total, &event->total);
	}
	return total;
}

static void print_event_heading(const struct xp_report *report, const struct xp_hist_event *event,
				struct xp_sums total, const char *names, bool is_group)
{
	const bool branches = report->profile_options.facets & XP_FACETS_BRANCH;

	puts("#");
	xp_print_escaped(stdout, "# %s: %" PRIu64 " of event%s '%s'",
			 branches ? "Branches" : "Samples", total.samples, is_group ? "s" : "",
			 names);
	printf("# %s: %" PRIu64 "\n",
	       report->layout.by_weight ? "Total weight " : "Event count (approx.)", total.period);
	xp_memory_text(report, event, stdout);
	xp_report_wall_text(report->hist, stdout);
	xp_report_metrics_text(&report->metrics, report->hist, event, stdout);
	puts("#");
}

static void append_below(const void *owner, size_t row, struct xp_buf *out)
{
	const struct xp_row_table *view = owner;
	const struct xp_cell_ref ref = xp_row_table_ref(view, row);
	const struct xp_report *report = view->context;

	if (xp_ref_row(&ref)->depth < report->query.keys.count)
		return;
	if (report->options->histogram)
		xp_histogram_text(xp_ref_distribution(&ref), HISTOGRAM_INDENT, out);
	if (report->query.call_graphs && xp_event_has_chains(view->event->event))
		xp_graph_text(&report->options->graphs, &ref, out);
}

static void add_columns(const struct xp_report *report, struct xp_row_table *view)
{
	const struct xp_report_options *options = report->options;
	const struct xp_query *query = &report->query;
	XP_AUTO_FREE bool *elided = XP_NEW_ARRAY(bool, query->columns.count);

	for (size_t i = 0; i < query->columns.count; i++) {
		elided[i] = elided_value(report, query->columns.items[i].field);
		if (options->separator && query->hierarchy)
			xp_row_table_add_column(view, &query->columns.items[i]);
	}
	if (!view->columns.count)
		xp_row_table_add_aligned_columns(view, elided);
	for (size_t i = 0; i < XP_MIN(options->widths.count, view->table.columns.count); i++) {
		struct xp_table_column *column = &view->table.columns.items[i];

		if (options->widths.items[i])
			column->min_width = column->max_width = options->widths.items[i];
	}
}

static void print_event(const struct xp_report *report, const struct xp_hist_event *event,
			size_t line_width)
{
	const struct xp_report_options *options = report->options;
	XP_AUTO_BUF struct xp_buf names = { 0 };
	XP_AUTO_ROW_TABLE struct xp_row_table view = { 0 };
	const struct xp_sums total = describe_table(report->hist, event, &names);

	if (!total.samples && !event->shown.count && !options->show_empty)
		return;
	xp_row_table_init(&view, report->hist, event);
	if (report->layout.most_rows)
		view.table.row_count = XP_MIN(view.table.row_count, report->layout.most_rows);
	add_columns(report, &view);
	view.table.thread_safe = true;
	view.table.line_width = options->widths.count ? 0 : line_width;
	if (report->query.call_graphs || options->histogram) {
		view.table.append_below = append_below;
		view.context = report;
	}
	if (!options->quiet)
		print_event_heading(report, event, total, xp_buf_text(&names),
				    report->query.grouped && event->event->group_size > 1);
	xp_table_print(&view.table, options->separator, !options->quiet, stdout);
	puts("");
}

void xp_report_text(const struct xp_report *report)
{
	const struct xp_report_options *options = report->options;
	const size_t terminal_width = xp_terminal_width();

	if (options->header)
		xp_input_print_header(stdout, &report->input, options->detailed_header);
	if (report->live_lines)
		fputs(report->live_lines, stdout);
	if (!options->quiet)
		print_preamble(report);
	for (size_t i = 0; i < report->hist->events.count; i++) {
		const struct xp_hist_event *event = xp_report_event_at(report, i);
		const bool is_member =
			report->query.grouped && event->event->leader != event->event->index;

		if (xp_report_shows(report, event) && !is_member)
			print_event(report, event,
				    terminal_width ? terminal_width : report->layout.line_width);
	}
}

void xp_report_banner(const struct xp_report *report, const struct xp_hist_event *event,
		      FILE *stream)
{
	if (report->live_lines)
		fputs(report->live_lines, stream);
	if (report->layout.title && !report->layout.has_mem_time)
		fprintf(stream, "# %s\n", report->layout.title);
	xp_recordings_text(&report->input, stream);
	xp_memory_text(report, event, stream);
	xp_files_text(&report->profile->recording->file_log, report->profile_options.times, stream);
	xp_report_wall_text(report->hist, stream);
	xp_report_metrics_text(&report->metrics, report->hist, event, stream);
}

static struct xp_error *write_text(struct xp_report *report, struct xp_notices *notices)
{
	xp_pager_start();
	xp_print_notices(notices);
	xp_report_text(report);
	return NULL;
}

const struct xp_report_format xp_text_format = { .shape = XP_SHAPE_TABLES,
						 .draws_histograms = true,
						 .write = write_text };
