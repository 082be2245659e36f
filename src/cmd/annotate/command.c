#include <unistd.h>

#include "cmd/annotate/run.h"

#include "export/formats.h"
#include "tui/browser.h"
#include "xperf/base/text.h"

static struct xp_error *parse_options(struct xp_annotate_request *request,
				      struct xp_invocation *invocation)
{
	struct xp_report_options *report = request->report;
	const struct xp_option table[] = {
		XP_OPT_INPUT(&report->input),
		XP_OPT_STRING('s', "symbol", &request->symbol, "SYMBOL",
			      "the function; by default, all that have samples"),
		XP_OPT_STRING(0, "event", &report->event, "NAME", "show only this event"),
		XP_OPT_DOUBLE(0, "percent-limit", &report->percent_limit, 0, 100, "PERCENT",
			      "without a symbol, leave out functions below this share"),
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
		XP_OPT_REFUSED(0, "itrace", "hardware traces need perf's decoder"),
		XP_OPT_REFUSED(0, "data-type", "'xperf mem report' shows the variables accessed"),
		XP_OPT_REFUSED(0, "code-with-type",
			       "'xperf mem report' shows the variables accessed"),
		XP_OPT_REFUSED(0, "type-stat", "it belongs to perf's --data-type"),
		XP_OPT_REFUSED(0, "insn-stat", "it belongs to perf's --data-type"),
		XP_OPT_END,
	};

	return xp_options_parse(table, XP_OPERANDS_ANYWHERE, invocation);
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(xp_report_options_deinit)
	struct xp_report_options report = {
		.format = isatty(STDOUT_FILENO) ? &xp_browser_format : &xp_text_format,
		.default_sort = "sym",
		.graphs = { .style = XP_GRAPH_NONE, .children = XP_CHOSEN_NO },
	};
	struct xp_annotate_request request = { .report = &report };

	XP_TRY(parse_options(&request, invocation));
	if (invocation->argc > !request.symbol ||
	    (invocation->argc && xp_has_suffix(invocation->argv[0], ".data")))
		return xp_error_remedy(xp_error_new("unexpected argument '%s'",
						    invocation->argv[invocation->argc - 1]),
				       "name the recording with -i, and one function");
	if (invocation->argc)
		request.symbol = invocation->argv[0];
	return xp_annotate_run(&request, &invocation->notices);
}

const struct xp_command xp_command_annotate = {
	.name = "annotate",
	.summary = "Show a function's samples by source line and instruction",
	.usage = "[OPTION...] [SYMBOL]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
