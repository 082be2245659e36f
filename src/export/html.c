/* The report as a page. Layer N of its flame graph is event N, as the metrics expect. */
#include "export/formats.h"
#include "export/html/page.h"
#include "view/row_table.h"

enum {
	MOST_STEPS = 1000,
	LEAST_STEPS = 50,
	MOST_WAIT_PARTS = 500000,
};

struct coloured_metric {
	const struct xp_metric_column *column;
	const struct xp_hist *hist;
};

/* The first of 1, 2, 5, 10... microseconds that covers the time in so many steps. */
static uint64_t quantum_for(uint64_t duration, uint64_t steps)
{
	static const uint64_t factors[] = { 1, 2, 5 };

	for (uint64_t unit = XP_NS_PER_US;; unit *= 10)
		for (size_t i = 0; i < XP_ARRAY_SIZE(factors); i++)
			if (duration / (unit * factors[i]) < steps - 1)
				return unit * factors[i];
}

/* A thread's wait takes memory in every step that it lasts, so many threads get fewer steps. */
static struct xp_error *lengthen_for_waits(struct xp_report *report, uint64_t duration,
					   struct xp_notices *notices)
{
	const struct xp_sample_times *times = &report->input.sample_times;
	uint64_t *quantum = &report->profile_options.time_quantum_ns;

	XP_TRY(xp_input_look_ahead(&report->input));
	const double waiting = times->waited_ns / (double)XP_MAX(times->last - times->first, 1);
	const double steps = MOST_WAIT_PARTS / XP_MAX(waiting, 1.0);
	const uint64_t longer = quantum_for(duration, XP_MAX((uint64_t)steps, LEAST_STEPS));

	if (longer > *quantum) {
		*quantum = longer;
		xp_notice(notices,
			  "about %.0f threads wait at a time, so to save memory the timeline has "
			  "steps of %g s; --time or --time-quantum gives finer ones",
			  waiting, (double)longer / XP_NS_PER_SEC);
	}
	return NULL;
}

static struct xp_error *prepare_page(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_report_options *options = report->options;
	const struct xp_time_spans *chosen = report->profile_options.times;
	struct xp_profile_options *summing = &report->profile_options;
	struct xp_time_span span;
	bool has_waits = false;

	if (options->hierarchy)
		xp_notice(notices,
			  "a page's table is flat, so that it can be sorted; -H is ignored");
	if (!report->query.call_graphs) {
		xp_notice(notices, "branches have no stacks, so the page has only the table");
		return NULL;
	}
	const bool has_quantum = options->time_quantum_ns || summing->facets & XP_FACET(TIME);
	struct xp_error *untimed = xp_facets_check(report->input.recording, XP_FACET(TIME))
					   ?: xp_input_check_clock(&report->input);

	/* The steps are the timeline's, so they must not change the table's counts. */
	summing->counts_waits_once = !(summing->facets & XP_FACET(TIME));
	summing->facets |= XP_FACET(COMM) | (untimed ? 0 : XP_FACET(TIME) | XP_FACET(THREAD));
	XP_VEC_FOREACH(event, &report->input.recording->events)
		has_waits |= xp_event_is_off_cpu(*event);
	summing->facets |= has_waits ? XP_FACET(STATE) : 0;
	if (untimed || has_quantum) {
		xp_notice_error(notices, xp_error_context(untimed, "the page has no timeline"));
		return NULL;
	}
	XP_TRY(xp_input_sample_times(&report->input, &span));
	if (chosen && chosen->count) {
		span.start = XP_MAX(span.start, chosen->items[0].start);
		span.end = XP_MIN(span.end, xp_vec_last(chosen).end);
	}
	const uint64_t duration = span.end > span.start ? span.end - span.start : 0;

	summing->time_quantum_ns = quantum_for(duration, MOST_STEPS);
	return has_waits ? lengthen_for_waits(report, duration, notices) : NULL;
}

static struct xp_cell metric_value(const void *context, const struct xp_sums *by_layer,
				   size_t boxes)
{
	const struct coloured_metric *metric = context;

	(void)boxes;
	return xp_metric_cell(xp_metric_of_sums(metric->column, metric->hist, by_layer));
}

static struct xp_error *write_page(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_report_options *options = report->options;
	const struct xp_hist *hist = report->hist;
	const size_t metric_count = report->metrics.all.count;
	XP_AUTO_FREE char *title =
		xp_format("%s%s%s", report->input.path, report->layout.title ? ": " : "",
			  report->layout.title ?: "");
	XP_AUTO_FREE struct xp_row_table *views =
		XP_NEW_ARRAY(struct xp_row_table, hist->events.count);
	XP_AUTO_FREE struct coloured_metric *metrics =
		XP_NEW_ARRAY(struct coloured_metric, metric_count);
	XP_AUTO(xp_html_deinit) struct xp_html page = { .title = title, .options = options };

	if (report->query.call_graphs && report->profile_options.facets & XP_FACET(TIME) &&
	    xp_succeeded(xp_facets_check(report->profile->recording, XP_FACET(TIME))))
		page.timed = report->profile;
	XP_VEC_FOREACH(event, &hist->events) {
		const uint32_t layer = xp_flame_add_layer(&page.flame, hist, event);
		struct xp_row_table *view = &views[page.views.count];

		if (!event->total.samples || !xp_report_shows(report, event))
			continue;
		xp_row_table_init(view, hist, event);
		xp_row_table_add_aligned_columns(view, NULL);
		xp_vec_push(&page.views, { .name = event->event->name,
					   .table = &view->table,
					   .layer = layer,
					   .baseline = XP_NOT_FOUND });
	}
	for (size_t i = 0; i < metric_count; i++) {
		metrics[i] = (struct coloured_metric){ &report->metrics.all.items[i], hist };
		xp_vec_push(&page.colourings,
			    { metrics[i].column->title, XP_NOT_FOUND, metric_value, &metrics[i] });
	}
	struct xp_error *error =
		page.views.count
			? xp_html_write(&page, options->output_path, notices)
			: xp_error_new("there are no samples to write to %s", options->output_path);

	for (size_t i = 0; i < page.views.count; i++)
		xp_row_table_deinit(&views[i]);
	return error;
}

const struct xp_report_format xp_html_format = {
	.shape = XP_SHAPE_FLAME_GRAPH,
	.writes_file = true,
	.prepare = prepare_page,
	.write = write_page,
};
