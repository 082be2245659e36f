#include "view/run.h"

#include <unistd.h>

#include "export/render.h"
#include "output/file.h"
#include "output/header.h"
#include "output/message.h"
#include "output/pager.h"
#include "tui/browser.h"
#include "tui/screen.h"
#include "view/wall.h"
#include "xperf/base/text.h"

void xp_report_deinit(struct xp_report *report)
{
	xp_hist_destroy(report->hist);
	xp_profile_destroy(report->profile);
	xp_query_deinit(&report->query);
	xp_report_metrics_deinit(&report->metrics);
}

/* A filter on what was not recorded would keep nothing; a column of it shows dashes. */
static struct xp_error *check_recorded(const struct xp_report *report,
				       const struct xp_recording *recording,
				       struct xp_notices *notices)
{
	const struct xp_graph_settings *graphs = &report->settings->graphs;

	XP_TRY(xp_check_holds_samples(recording));
	XP_TRY(xp_facets_check(recording, report->options.facets & XP_FACETS_BRANCH));
	XP_VEC_FOREACH(filter, &report->query.filters)
		XP_TRY(xp_facets_check(recording, filter->field->facets));
	xp_notice_error(notices, xp_facets_check(recording, report->options.facets));
	if (graphs->children == XP_CHOSEN_YES || (graphs->asked && graphs->style != XP_GRAPH_NONE))
		xp_notice_error(notices, xp_facets_check(recording, XP_FACET(STACK)));
	return NULL;
}

bool xp_report_shows(const struct xp_report *report, const struct xp_hist_event *event)
{
	if (report->settings->wall)
		return event->event == &report->wall.event;
	return !report->settings->event ||
	       xp_event_is_called(event->event, report->settings->event);
}

/* For an output that holds one event: the first with samples, or NULL. */
static const struct xp_hist_event *single_event(const struct xp_report *report,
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
	if (report->options.times)
		xp_notice(notices, "no sample lies in the times of --time and --when");
	else
		xp_notice(notices,
			  "the recording has no samples; record for longer, or with a higher -F");
}

/* Where weights or branches are summed, a row's period is no count of its event. */
static struct xp_error *add_metrics(struct xp_report *report, const struct xp_recording *recording,
				    struct xp_notices *notices)
{
	const struct xp_report_settings *settings = report->settings;

	if (settings->wall)
		return NULL;
	if (!settings->by_weight && !settings->branches)
		return xp_report_metrics_add(&report->metrics, &settings->metrics, recording,
					     notices, &report->query);
	if (!settings->metrics.specs.count)
		return NULL;
	return xp_error_remedy(
		xp_error_new("metrics need counts of events, not weights or branches"),
		"use 'xperf report' without -b or --mem-mode");
}

struct xp_error *xp_report_prepare(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_recording *recording = report->settings->source.input.stream->recording;

	if (report->settings->wall)
		XP_TRY(xp_report_wall_prepare(report, notices));
	if (report->settings->memory.enabled)
		XP_TRY(xp_memory_choose_view(report, notices));
	XP_TRY(xp_time_options_apply(&report->settings->times, &report->settings->source.input,
				     notices));
	XP_TRY(add_metrics(report, recording, notices));
	XP_TRY(xp_report_query(report->settings, recording, &report->query));
	report->options = xp_report_profile_options(report->settings, &report->query);
	report->options.wall = report->settings->wall ? &report->wall : NULL;
	XP_TRY(xp_check_event_name(report->settings->event, recording));
	return check_recorded(report, recording, notices);
}

struct xp_error *xp_report_compute(struct xp_report *report, struct xp_notices *notices)
{
	struct xp_source *source = &report->settings->source;

	report->profile =
		xp_profile_create(source->input.stream, source->symbolizer, &report->options);
	XP_TRY(xp_source_sum(source, report->profile, notices));
	report->hist = xp_hist_create(report->profile, &report->query);
	xp_hist_notices(report->hist, notices);
	xp_memory_notices(report, notices);
	explain_no_rows(report, notices);
	return NULL;
}

/* Without a usable terminal, the report is still shown, as text. */
static bool browse(struct xp_report *report, struct xp_notices *notices)
{
	struct xp_error *error = xp_screen_open();

	if (error) {
		xp_notice_error(notices,
				xp_error_context(error, "showing text instead of the browser"));
		return false;
	}
	xp_browse(report, notices, NULL);
	xp_screen_close();
	return true;
}

static struct xp_error *export_stacks(const struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_hist_event *event = single_event(report, notices);
	XP_AUTO_OUTPUT_FILE struct xp_output_file file = { 0 };

	if (report->settings->format == XP_REPORT_FOLDED) {
		if (event)
			xp_report_folded(report, event, notices);
		return NULL;
	}
	if (!event)
		return xp_error_new("there are no samples to write to %s",
				    report->settings->output_path);
	XP_TRY(xp_output_file_open(&file, report->settings->output_path));
	xp_report_pprof(report->hist, event, file.stream);
	return xp_output_file_commit(&file);
}

static struct xp_error *show(struct xp_report *report, struct xp_notices *notices)
{
	const enum xp_report_format format = report->settings->format;

	if (format == XP_REPORT_HTML)
		return xp_report_html(report, notices);
	if (format == XP_REPORT_FOLDED || format == XP_REPORT_PPROF)
		return export_stacks(report, notices);
	if (format == XP_REPORT_BROWSER && report->hist->flaws.samples && browse(report, notices))
		return NULL;
	if (format != XP_REPORT_JSON)
		xp_pager_start();
	xp_print_notices(notices);
	if (format == XP_REPORT_JSON)
		xp_report_json(report);
	else
		xp_report_text(report);
	return NULL;
}

static struct xp_error *describe_recording(const struct xp_report_settings *settings,
					   struct xp_notices *notices)
{
	struct xp_stream *stream = settings->source.input.stream;

	if (settings->format != XP_REPORT_TEXT)
		return xp_error_remedy(xp_error_new("%s prints text only",
						    settings->stats ? "--stats" : "--header-only"),
				       "leave out the option for another format");
	xp_pager_start();
	if (settings->header_only || settings->header)
		xp_print_header(stdout, stream->recording, settings->detailed_header);
	if (settings->stats) {
		XP_TRY(xp_print_record_stats(stdout, stream));
		xp_recording_notices(stream->recording, notices);
	}
	return NULL;
}

struct xp_error *xp_report_run(struct xp_report_settings *settings, struct xp_notices *notices)
{
	XP_AUTO(xp_report_deinit) struct xp_report report = { .settings = settings };

	if (settings->output_path && settings->format != XP_REPORT_HTML &&
	    settings->format != XP_REPORT_PPROF)
		return xp_error_remedy(
			xp_error_new(
				"%s would not be written, as a later option chooses another format",
				settings->output_path),
			"give one format");
	if (settings->format == XP_REPORT_UNCHOSEN)
		settings->format = isatty(STDOUT_FILENO) && !settings->separator &&
						   !settings->header && !settings->quiet
					   ? XP_REPORT_BROWSER
					   : XP_REPORT_TEXT;
	settings->source.symbols.copy_names = settings->format == XP_REPORT_BROWSER;
	if (!settings->source.input.stream)
		XP_TRY(xp_source_open(&settings->source));
	if (settings->header_only || settings->stats)
		return describe_recording(settings, notices);
	XP_TRY(xp_report_prepare(&report, notices));
	if (settings->format == XP_REPORT_BROWSER)
		report.options.facets |=
			xp_browser_facets(settings->source.input.stream->recording);
	if (settings->format == XP_REPORT_HTML)
		XP_TRY(xp_report_html_prepare(&report, notices));
	XP_TRY(xp_report_compute(&report, notices));
	return show(&report, notices);
}
