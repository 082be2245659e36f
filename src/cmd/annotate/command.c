#include <unistd.h>

#include "cmd/annotate/json.h"
#include "cmd/annotate/types.h"
#include "export/formats.h"
#include "output/dialect.h"
#include "output/escape.h"
#include "output/guard.h"
#include "output/message.h"
#include "output/pager.h"
#include "tui/annotate.h"
#include "tui/browser.h"
#include "view/listing.h"
#include "view/quality.h"
#include "xperf/base/text.h"

struct request {
	struct xp_report_options *report;
	const char *symbol; /* NULL for every function with samples */
	bool skip_missing;
	const char *type; /* NULL without --data-type, and "" without its name */
};

static struct xp_error *parse_type(const struct xp_option *option, const char *value)
{
	*(const char **)option->target = value ?: "";
	return NULL;
}

static struct xp_error *parse_options(struct request *request, struct xp_invocation *invocation)
{
	struct xp_report_options *report = request->report;
	const struct xp_option table[] = {
		XP_OPT_INPUTS(&report->input),
		XP_OPT_STRING('s', "symbol", &request->symbol, "SYMBOL",
			      "the function; by default, all that have samples"),
		XP_OPT(0, "data-type", XP_VALUE_ATTACHED, "NAME",
		       "show data types by member, in place of functions; or only this one",
		       parse_type, &request->type),
		XP_OPT_STRING(0, "event", &report->event, "NAME", "show only this event"),
		XP_OPT_DOUBLE(0, "percent-limit", &report->percent_limit, 0, 100, "PERCENT",
			      "without a name, leave out functions or types below this share"),
		XP_OPT_FLAG(0, "skip-missing", &request->skip_missing,
			    "do not print functions that have neither instructions nor lines"),
		XP_OPT_ANNOTATE('M', &report->annotation),

		XP_OPT_HEADING("Output"),
		XP_OPT_FORMAT("stdio", report, xp_text_format, "text"),
		XP_OPT_FORMAT("stdio2", report, xp_text_format, "the same"),
		XP_OPT_FORMAT("tui", report, xp_browser_format,
			      "a view that scrolls (default on a terminal)"),
		XP_OPT_FORMAT("json", report, xp_json_format, "one JSON object"),
		XP_OPT_FLAG('n', "show-nr-samples", &report->show_samples,
			    "add the Samples column"),
		XP_OPT_FLAG(0, "show-total-period", &report->show_period, "add the Period column"),
		XP_OPT_FLAG('P', "full-paths", &report->full_paths,
			    "source files with directories"),
		XP_OPT_FLAG('q', "quiet", &report->quiet, "print no notices"),

		XP_OPT_FILTERS(&report->filters),
		XP_OPT_TIMES(&report->times),
		XP_OPT_SYMBOLS(&report->input),
		XP_OPT_IGNORED('l', "print-line", XP_VALUE_NONE),
		XP_OPT_IGNORED('m', "modules", XP_VALUE_NONE),
		XP_OPT_IGNORED('v', "verbose", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "group", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "skip-empty", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "stdio-color", XP_VALUE_OPTIONAL),
		XP_OPT_IGNORED(0, "addr2line", XP_VALUE_REQUIRED),
		XP_OPT_REFUSED('D', "dump-raw-trace", "'xperf script' lists the records"),
		XP_OPT_REFUSED(0, "gtk", "--tui scrolls on a terminal"),
		XP_OPT_IGNORED(0, "no-itrace", XP_VALUE_NONE),
		XP_OPT_REFUSED(0, "itrace", "hardware traces need perf's decoder"),
		XP_OPT_REFUSED(0, "type-stat", "--data-type gives the share that has a type"),
		XP_OPT_REFUSED(0, "insn-stat",
			       "--code-with-type shows which instructions have one"),
		XP_OPT_END,
	};

	return xp_options_parse(table, XP_OPERANDS_ANYWHERE, invocation);
}

static struct xp_error *choose(const struct request *request,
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

	if (xp_dialect()->perf_annotation) {
		xp_listing_add_as_perf(&listing, annotation, options);
	} else {
		xp_print_escaped(stdout, "# %s", title);
		puts("#");
		xp_listing_add(&listing, annotation, options, false);
	}
	XP_VEC_FOREACH(line, &listing)
		puts(line->text);
	putchar('\n');
}

/* As text, unless there is a JSON writer. */
static void print_function(const struct request *request, const struct xp_annotation *annotation,
			   bool is_first, struct xp_json *json, struct xp_notices *notices)
{
	xp_notices_add_all(notices, &annotation->notes);
	if (request->skip_missing && !annotation->disassembled && !annotation->lines.count)
		return;
	if (json) {
		xp_annotation_json(annotation, &request->report->annotation, json);
		return;
	}
	/* Those of the other functions wait for the end, where like ones can merge. */
	if (is_first)
		xp_print_notices_unless(request->report->quiet, notices);
	print_text(annotation, request->report);
}

static void print_functions(const struct request *request,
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
			print_function(request, &batch[i], !first && !i, json, notices);
			xp_annotation_deinit(&batch[i]);
		}
	}
}

static void print_json(const struct request *request, const struct xp_hist *hist,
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
	if (!xp_annotate_open_screen(notices))
		return false;
	xp_browse_functions(functions, options);
	xp_screen_close();
	return true;
}

static struct xp_error *annotate_functions(const struct request *request,
					   const struct xp_report *report,
					   struct xp_notices *notices)
{
	const struct xp_report_options *common = request->report;
	XP_AUTO(xp_sampled_functions_deinit) struct xp_sampled_functions all = { 0 };
	XP_AUTO_VEC struct xp_sampled_functions chosen = { 0 };

	for (size_t i = 0; i < report->hist->events.count; i++)
		if (xp_report_shows(report, xp_report_event_at(report, i)))
			xp_sampled_functions_add(&all, report->hist, xp_report_event_at(report, i));
	XP_TRY(choose(request, &all, notices, &chosen));

	if (common->format == &xp_json_format) {
		print_json(request, report->hist, &chosen, notices);
	} else if (chosen.count &&
		   (common->format == &xp_text_format || !browse(common, &chosen, notices))) {
		xp_pager_start();
		print_functions(request, &chosen, NULL, notices);
	}
	return NULL;
}

static struct xp_error *annotate(const struct request *request, struct xp_notices *notices)
{
	const struct xp_report_options *common = request->report;
	XP_AUTO_REPORT struct xp_report report = { 0 };

	xp_report_init(&report, common, common->format);
	XP_TRY(xp_report_open_all(&report, &common->input.names, notices));
	XP_TRY(xp_report_prepare(&report, notices));
	report.profile_options.facets |= XP_FACET(ACCESS);
	XP_TRY(xp_report_compute(&report, notices));
	if (request->type)
		XP_TRY(xp_annotate_types(&report, request->type, request->symbol, notices));
	else
		XP_TRY(annotate_functions(request, &report, notices));
	fflush(stdout);
	xp_print_notices_unless(common->quiet, notices);
	return NULL;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(xp_report_options_deinit)
	struct xp_report_options report = {
		.format = isatty(STDOUT_FILENO) ? &xp_browser_format : &xp_text_format,
		.default_sort = "sym",
		.graphs = { .style = XP_GRAPH_NONE, .children = XP_CHOSEN_NO },
	};
	struct request request = { .report = &report };

	XP_TRY(parse_options(&request, invocation));
	if (invocation->argc > !request.symbol ||
	    (invocation->argc &&
	     (xp_has_suffix(invocation->argv[0], ".data") || xp_is_recording(invocation->argv[0]))))
		return xp_error_remedy(
			xp_error_new("unexpected argument '%s'",
				     invocation->argv[invocation->argc - 1]),
			"name the recording with -i, in quotes if it is a glob, and one function");
	if (invocation->argc)
		request.symbol = invocation->argv[0];
	if (request.type)
		report.default_sort = "typeoff";
	if (request.type && request.symbol)
		xp_vec_push(&report.filters.symbols, xp_strdup(request.symbol));
	return annotate(&request, &invocation->notices);
}

const struct xp_command xp_command_annotate = {
	.name = "annotate",
	.summary = "Show a function's samples by line and instruction, or a type's by member",
	.usage = "[OPTION...] [SYMBOL]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
