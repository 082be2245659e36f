#include "tui/report.h"

#include <unistd.h>

#include "output/header.h"
#include "output/pager.h"
#include "view/dump.h"
#include "view/recordings.h"
#include "view/tasks.h"
#include "view/thread_counts.h"

static const struct xp_report_format *default_format(const struct xp_report_options *options)
{
	const bool asks_for_text = options->dump || options->thread_counts || options->separator ||
				   options->quiet || options->header || options->header_only ||
				   options->stats || options->histogram || options->tasks;

	return !asks_for_text && isatty(STDOUT_FILENO) ? &xp_browser_format : &xp_text_format;
}

static struct xp_error *describe_recording(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_report_options *options = report->options;

	if (report->format != &xp_text_format)
		return xp_error_remedy(
			xp_error_new("%s prints text only", options->dump    ? "-D"
							    : options->stats ? "--stats"
									     : "--header-only"),
			"leave out the option for another format");
	xp_pager_start();
	if (options->header_only || options->header)
		xp_input_print_header(stdout, &report->input, options->detailed_header);
	if (options->dump && !options->header_only)
		return xp_report_dump(&report->input, notices);
	if (options->stats) {
		XP_TRY(xp_print_record_stats(stdout, report->input.stream));
		xp_recording_notices(report->input.recording, notices);
	}
	return NULL;
}

static struct xp_error *list_tasks(struct xp_report *report, struct xp_notices *notices)
{
	if (report->format != &xp_text_format && report->format != &xp_json_format)
		return xp_error_remedy(xp_error_new("--tasks prints text or JSON only"),
				       "leave out the option for another format");
	return xp_report_tasks(report, report->format == &xp_json_format, notices);
}

static struct xp_error *count_threads(struct xp_report *report, struct xp_thread_counts *counts)
{
	if (report->format != &xp_text_format)
		return xp_error_remedy(xp_error_new("-T prints text only"),
				       "leave out the option for another format");
	xp_thread_counts_init(counts, report->input.recording);
	xp_pipeline_add_stage(xp_reader_pipeline(report->input.file.reader), &counts->stage);
	return NULL;
}

static struct xp_error *open_input(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_report_options *options = report->options;
	const char *single = options->dump	      ? "-D"
			     : options->stats	      ? "--stats"
			     : options->tasks	      ? "--tasks"
			     : options->thread_counts ? "-T"
						      : NULL;
	struct xp_input_names names = options->input.names;

	if (single)
		XP_TRY(xp_input_names_keep_last(&names, single, notices));
	return xp_report_open_all(report, &names, notices);
}

struct xp_error *xp_report_run(const struct xp_report_options *options, struct xp_notices *notices)
{
	const struct xp_report_format *format = options->format ?: default_format(options);
	XP_AUTO(xp_thread_counts_deinit) struct xp_thread_counts counts = { 0 };
	XP_AUTO_REPORT struct xp_report report = { 0 };

	if (options->output_path && !format->writes_file)
		return xp_error_remedy(
			xp_error_new(
				"%s would not be written, as a later option chooses another format",
				options->output_path),
			"give one format");
	xp_report_init(&report, options, format);
	XP_TRY(open_input(&report, notices));
	if (options->header_only || options->stats || options->dump)
		return describe_recording(&report, notices);
	if (options->tasks)
		return list_tasks(&report, notices);
	if (options->thread_counts)
		XP_TRY(count_threads(&report, &counts));
	XP_TRY(xp_report_prepare(&report, notices));
	if (format->prepare)
		XP_TRY(format->prepare(&report, notices));
	if (!format->reads_samples)
		XP_TRY(xp_report_compute(&report, notices));
	XP_TRY(format->write(&report, notices));
	if (options->thread_counts)
		xp_print_thread_counts(&counts, options->separator, !options->quiet, notices);
	return NULL;
}
