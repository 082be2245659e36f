#include <stdio.h>

#include "cmd/diff/comparison.h"
#include "export/formats.h"
#include "output/message.h"
#include "output/pager.h"

/* What the user named, before it is shared out among the sides. */
struct named {
	struct xp_input_names sides; /* by -i, and as operands */
	struct xp_input_names old, new;
};

static void named_deinit(struct named *named)
{
	xp_vec_deinit(&named->sides);
	xp_vec_deinit(&named->old);
	xp_vec_deinit(&named->new);
}

/* The sides point into the lists. */
static void add_side(struct xp_diff_options *options, const char **names, size_t count)
{
	if (count)
		xp_vec_push(&options->sides, { .items = names, .count = count });
}

/* As in perf: perf.data.old and perf.data, of which one operand replaces the second. */
static void take_sides(struct named *named, struct xp_diff_options *options)
{
	if (!named->new.count && !named->sides.count)
		xp_vec_push(&named->new, "perf.data");
	if (!named->old.count && named->sides.count + (named->new.count != 0) < XP_SIDES)
		xp_vec_push(&named->old, "perf.data.old");
	add_side(options, named->old.items, named->old.count);
	XP_VEC_FOREACH(name, &named->sides)
		add_side(options, name, 1);
	add_side(options, named->new.items, named->new.count);
}

/* With --when, one input is both sides. */
static struct xp_error *take_one_input(const struct xp_invocation *invocation, struct named *named,
				       struct xp_diff_options *options)
{
	if (invocation->argc > 1 || named->old.count || named->new.count)
		return xp_error_remedy(xp_error_new("--when compares the times of one recording"),
				       "name one file, or leave out --when");
	if (!named->sides.count)
		xp_vec_push(&named->sides, "perf.data");
	for (int side = 0; side < XP_SIDES; side++)
		add_side(options, named->sides.items, named->sides.count);
	return NULL;
}

static void options_deinit(struct xp_diff_options *options)
{
	xp_vec_deinit(&options->sides);
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(xp_report_options_deinit)
	struct xp_report_options report = {
		.format = &xp_text_format,
		.default_sort = "dso,sym",
		.graphs = { .style = XP_GRAPH_NONE, .children = XP_CHOSEN_NO },
	};
	XP_AUTO(options_deinit)
	struct xp_diff_options options = { .report = &report,
					   .drift_percent = 5,
					   .fail_above = -1 };
	XP_AUTO(named_deinit) struct named named = { 0 };
	XP_AUTO(xp_comparison_deinit) struct xp_comparison comparison = { 0 };
	const struct xp_option table[] = {
		XP_OPT_CALL('i', "input", xp_input_parse_names, &named.sides, "FILE",
			    "a side, as an operand is: one recording, or a quoted glob of many"),
		XP_OPT_CALL(0, "old", xp_input_parse_names, &named.old, "FILE",
			    "add recordings to the old side"),
		XP_OPT_CALL(0, "new", xp_input_parse_names, &named.new, "FILE",
			    "add recordings to the new side"),
		XP_OPT_FLAG('f', "force", &report.input.force, "read files that another user owns"),
		XP_OPT_STRING('s', "sort", &report.sort, "KEYS",
			      "one row per value of these (default dso,sym)"),
		XP_OPT_STRING(0, "event", &report.event, "NAME", "compare only this event"),
		XP_OPT_FLAG(0, "wall", &report.wall,
			    "compare time on and off the CPU together; needs record --off-cpu"),
		XP_OPT_STRING(0, "when", &options.when, "FORMULA",
			      "in one recording, compare the times at which a formula over its "
			      "files held with the rest"),
		XP_OPT_DOUBLE(0, "drift", &options.drift_percent, 0, 1000, "PERCENT",
			      "how much a cost differs between like runs (default 5)"),
		XP_OPT_DOUBLE(0, "fail-above", &options.fail_above, 0, INT32_MAX, "PERCENT",
			      "exit 1 if the total or a row grew, beyond noise, by more than this "
			      "share of the old total"),
		XP_OPT_HEADING("Output"),
		XP_OPT_FORMAT("json", &report, xp_json_format, "one JSON object"),
		XP_OPT_FILE_FORMAT("html", &report, xp_html_format,
				   "write a page with a flame graph"),
		XP_OPT_FLAG('n', "show-nr-samples", &report.show_samples,
			    "add both numbers of samples"),
		XP_OPT_FLAG('p', "period", &report.show_period, "add both periods"),
		XP_OPT_FLAG('b', "baseline-only", &options.baseline_only,
			    "only rows that the old one has"),
		XP_OPT_DOUBLE(0, "percent-limit", &report.percent_limit, 0, 100, "PERCENT",
			      "leave out rows below this share in both"),
		XP_OPT_CALL('t', "field-separator", xp_report_parse_separator, &report.separator,
			    "SEP", "separate the fields instead of aligning them"),
		XP_OPT_FLAG('q', "quiet", &report.quiet, "rows only, without comment lines"),
		XP_OPT_IGNORED(0, "stdio", XP_VALUE_NONE),
		XP_OPT_IGNORED('v', "verbose", XP_VALUE_NONE),
		XP_OPT_IGNORED('m', "modules", XP_VALUE_NONE),
		XP_OPT_REFUSED('c', "compute", "the difference and the ratio are always shown"),
		XP_OPT_REFUSED('o', "order", "rows are ordered by the size of their change"),
		XP_OPT_REFUSED('F', "formula", "-p shows the periods that are compared"),
		XP_OPT_REFUSED('D', "dump-raw-trace", "'xperf script' lists the records"),
		XP_OPT_REFUSED(0, "time", "'xperf report --time' shows a part of one recording"),
		XP_OPT_REFUSED(0, "stream", "-s symbol_from,symbol_to compares branches"),
		XP_OPT_REFUSED(0, "cycles-hist", "-s symbol_from,cycles compares branches"),
		XP_OPT_CALL('C', NULL, xp_filter_parse_names, &report.filters.comms, "LIST",
			    "the same as --comms"),
		XP_OPT_FILTERS(&report.filters),
		XP_OPT_SYMBOLS(&report.input),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(table, XP_OPERANDS_ANYWHERE, invocation));
	for (int i = 0; i < invocation->argc; i++)
		xp_vec_push(&named.sides, invocation->argv[i]);
	if (options.when)
		XP_TRY(take_one_input(invocation, &named, &options));
	else
		take_sides(&named, &options);
	if (report.wall)
		report.default_sort = "dso,sym,state";
	XP_TRY(xp_comparison_init(&comparison, &options, &invocation->notices));
	if (report.format == &xp_html_format)
		XP_TRY(xp_comparison_html(&comparison, &invocation->notices));
	if (report.format == &xp_text_format)
		xp_pager_start();
	xp_print_notices(&invocation->notices);
	if (report.format == &xp_json_format)
		xp_comparison_json(&comparison);
	else if (report.format == &xp_text_format)
		xp_comparison_text(&comparison);
	fflush(stdout);
	return xp_comparison_verdict(&comparison, &invocation->notices);
}

const struct xp_command xp_command_diff = {
	.name = "diff",
	.summary = "Compare recordings, in total and row by row",
	.usage = "[OPTION...] [[OLD] NEW...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
