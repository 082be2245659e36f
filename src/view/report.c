#include "view/report.h"

#include "view/query.h"
#include "view/reading.h"
#include "view/wall.h"

void xp_report_init(struct xp_report *report, const struct xp_report_options *options,
		    const struct xp_report_format *format)
{
	*report = (struct xp_report){
		.options = options,
		.format = format,
		.layout = { .sort = options->sort,
			    .fields = options->fields,
			    .default_sort = options->default_sort ?: "comm,dso,sym",
			    .default_measures = "overhead",
			    .most_rows = options->most_rows },
	};
}

void xp_report_deinit(struct xp_report *report)
{
	xp_hist_destroy(report->hist);
	xp_profile_destroy(report->profile);
	xp_query_deinit(&report->query);
	xp_metric_columns_deinit(&report->metrics);
	xp_strings_deinit(&report->layout.lists);
	xp_input_close(&report->input);
}

struct xp_error *xp_report_open(struct xp_report *report, const char *path)
{
	struct xp_input_options input = report->options->input;

	input.path = path;
	input.symbols.copy_names = report->format->interactive;
	return xp_input_open(&report->input, &input);
}

/* A filter on what was not recorded would keep nothing; a column of it shows dashes. */
static struct xp_error *check_recorded(const struct xp_report *report,
				       const struct xp_recording *recording,
				       struct xp_notices *notices)
{
	const struct xp_call_graph_options *graphs = &report->options->graphs;

	XP_TRY(xp_check_holds_samples(recording));
	XP_TRY(xp_facets_check(recording, report->profile_options.facets & XP_FACETS_BRANCH));
	XP_VEC_FOREACH(filter, &report->query.filters)
		XP_TRY(xp_facets_check(recording, filter->field->facets));
	xp_notice_error(notices, xp_facets_check(recording, report->profile_options.facets));
	if (graphs->children == XP_CHOSEN_YES || (graphs->asked && graphs->style != XP_GRAPH_NONE))
		xp_notice_error(notices, xp_facets_check(recording, XP_FACET(STACK)));
	return NULL;
}

bool xp_report_shows(const struct xp_report *report, const struct xp_hist_event *event)
{
	if (report->options->wall)
		return event->event == &report->wall.event;
	return !report->options->event || xp_event_is_called(event->event, report->options->event);
}

const struct xp_hist_event *xp_report_single_event(const struct xp_report *report,
						   struct xp_notices *notices)
{
	const struct xp_hist_event *first = NULL;

	XP_VEC_FOREACH(event, &report->hist->events) {
		if (!event->total.samples || !xp_report_shows(report, event))
			continue;
		if (first)
			xp_notice(notices,
				  "this shows only the event '%s'; --event chooses another",
				  first->event->name);
		else
			first = event;
	}
	return first;
}

static void explain_no_rows(const struct xp_report *report, struct xp_notices *notices)
{
	XP_VEC_FOREACH(event, &report->hist->events)
		if (event->shown.count)
			return;
	XP_VEC_FOREACH(tally, &report->profile->tallies) {
		if (tally->keys.count) {
			xp_notice(notices, "no sample passes the filters and limits given");
			return;
		}
	}
	if (report->profile_options.times)
		xp_notice(notices, "no sample lies in the times of --time and --when");
	else
		xp_notice(notices,
			  "the recording has no samples; record for longer, or with a higher -F");
}

/* Where weights or branches are summed, a row's period is no count of its event. */
static struct xp_error *add_metrics(struct xp_report *report, const struct xp_recording *recording,
				    struct xp_notices *notices)
{
	const struct xp_report_options *options = report->options;
	const struct xp_metric_request request = xp_metric_options_request(&options->metrics);

	if (options->wall)
		return NULL;
	if (!report->layout.by_weight && !options->branches)
		return xp_metric_columns_init(&report->metrics, &request, recording, notices,
					      &report->query);
	if (!options->metrics.specs.count)
		return NULL;
	return xp_error_remedy(
		xp_error_new("metrics need counts of events, not weights or branches"),
		"use 'xperf report' without -b or --mem-mode");
}

struct xp_error *xp_report_prepare(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_report_options *options = report->options;
	const struct xp_recording *recording = report->input.recording;

	if (options->wall)
		XP_TRY(xp_report_wall_prepare(report, notices));
	if (options->memory.enabled)
		XP_TRY(xp_memory_choose_layout(report, notices));
	XP_TRY(xp_input_choose_times(&report->input, &options->times, notices));
	XP_TRY(add_metrics(report, recording, notices));
	XP_TRY(xp_report_make_query(report));
	XP_TRY(xp_check_event_name(options->event, recording));
	return check_recorded(report, recording, notices);
}

struct xp_error *xp_report_compute(struct xp_report *report, struct xp_notices *notices)
{
	report->profile = xp_profile_create(report->input.stream, report->input.symbolizer,
					    &report->profile_options);
	XP_TRY(xp_read_sums(report->profile, notices));
	report->hist = xp_hist_create(report->profile, &report->query);
	xp_hist_notices(report->hist, notices);
	xp_memory_notices(report, notices);
	explain_no_rows(report, notices);
	return NULL;
}
