#include "cmd/annotate/run.h"

#include "export/formats.h"
#include "output/escape.h"
#include "output/message.h"
#include "output/pager.h"
#include "tui/annotate.h"
#include "tui/browser.h"
#include "view/listing.h"
#include "view/quality.h"
#include "view/report.h"

static struct xp_error *choose(const struct xp_annotate_request *request,
			       const struct xp_sampled_functions *all, struct xp_notices *notices,
			       struct xp_sampled_functions *chosen)
{
	if (request->symbol)
		return xp_sampled_functions_named(all, request->symbol, notices, chosen);
	XP_VEC_FOREACH(function, all)
		if (xp_function_share(function) >= request->report->percent_limit)
			xp_vec_push(chosen, *function);
	if (all->count && !chosen->count)
		xp_notice(notices, "no function reaches the share of --percent-limit");
	return NULL;
}

static void print_text(const struct xp_annotation *annotation,
		       const struct xp_report_options *options)
{
	XP_AUTO_FREE char *title = xp_function_title(annotation->function);
	XP_AUTO_LISTING struct xp_listing listing = { 0 };

	xp_print_escaped(stdout, "# %s", title);
	puts("#");
	xp_listing_add(&listing, annotation, options, false);
	XP_VEC_FOREACH(line, &listing)
		puts(line->text);
	putchar('\n');
}

/* As text, unless there is a JSON writer. */
static void print_function(const struct xp_annotate_request *request,
			   const struct xp_annotation *annotation, struct xp_json *json,
			   struct xp_notices *notices)
{
	XP_VEC_FOREACH(note, &annotation->notes.texts)
		xp_notice(notices, "%s", *note);
	if (request->skip_missing && !annotation->disassembled && !annotation->lines.count)
		return;
	if (json) {
		xp_annotation_json(annotation, &request->report->annotation, json);
		return;
	}
	fflush(stdout);
	xp_print_notices_unless(request->report->quiet, notices);
	print_text(annotation, request->report);
}

static void print_functions(const struct xp_annotate_request *request,
			    const struct xp_sampled_functions *functions, struct xp_json *json,
			    struct xp_notices *notices)
{
	const struct xp_annotate_options *options = &request->report->annotation;
	XP_AUTO(xp_source_files_deinit) struct xp_source_files files = { 0 };
	struct xp_annotation batch[XP_ANNOTATIONS_AT_ONCE];

	xp_source_files_init(&files, options->prefix, options->prefix_strip);
	for (size_t first = 0; first < functions->count; first += XP_ARRAY_SIZE(batch)) {
		const size_t count = XP_MIN(XP_ARRAY_SIZE(batch), functions->count - first);

		xp_annotations_init(batch, &functions->items[first], count, &options->disassembler,
				    &files);
		for (size_t i = 0; i < count; i++) {
			print_function(request, &batch[i], json, notices);
			xp_annotation_deinit(&batch[i]);
		}
	}
}

static void print_json(const struct xp_annotate_request *request, const struct xp_hist *hist,
		       const struct xp_sampled_functions *functions, struct xp_notices *notices)
{
	struct xp_json json = xp_json_to_stream(stdout);

	xp_json_begin_object(&json, NULL);
	xp_json_bool(&json, "complete", !hist->profile->recording->incomplete);
	xp_quality_json(hist, &json);
	xp_json_begin_array(&json, "functions");
	print_functions(request, functions, &json, notices);
	xp_json_end_array(&json);
	xp_json_end_object(&json);
}

static bool browse(const struct xp_report_options *options,
		   const struct xp_sampled_functions *functions, struct xp_notices *notices)
{
	struct xp_error *error = xp_screen_open();

	if (error) {
		xp_notice_error(notices, xp_error_context(error, "showing text instead"));
		return false;
	}
	xp_browse_functions(functions, options);
	xp_screen_close();
	return true;
}

struct xp_error *xp_annotate_run(const struct xp_annotate_request *request,
				 struct xp_notices *notices)
{
	const struct xp_report_options *common = request->report;
	const struct xp_report_format *format = common->format;
	XP_AUTO_REPORT struct xp_report report = { 0 };
	XP_AUTO(xp_sampled_functions_deinit) struct xp_sampled_functions all = { 0 };
	XP_AUTO_VEC struct xp_sampled_functions chosen = { 0 };

	xp_report_init(&report, common, format);
	XP_TRY(xp_report_open(&report, common->input.path));
	XP_TRY(xp_report_prepare(&report, notices));
	XP_TRY(xp_report_compute(&report, notices));
	XP_VEC_FOREACH(event, &report.hist->events)
		if (xp_report_shows(&report, event))
			xp_sampled_functions_add(&all, report.hist, event);
	XP_TRY(choose(request, &all, notices, &chosen));

	if (format == &xp_json_format) {
		print_json(request, report.hist, &chosen, notices);
	} else if (chosen.count &&
		   (format == &xp_text_format || !browse(common, &chosen, notices))) {
		xp_pager_start();
		print_functions(request, &chosen, NULL, notices);
	}
	fflush(stdout);
	xp_print_notices_unless(common->quiet, notices);
	return NULL;
}
