#include "cmd/top/top.h"

#include <unistd.h>

#include "export/formats.h"
#include "tui/browser.h"
#include "xperf/base/text.h"
#include "xperf/system/privileges.h"

#define DEFAULT_DELAY_SECONDS 2
#define DEFAULT_SORT "dso,sym"

static void options_deinit(struct xp_top_options *options)
{
	xp_report_options_deinit(&options->report);
	xp_live_options_deinit(&options->live);
}

/* A file called 5 is ./5. */
static struct xp_error *parse_count_or_file(const struct xp_option *option, const char *value)
{
	struct xp_top_options *options = option->target;

	if (!xp_parse_u64(value, &options->report.least_samples))
		xp_file_options_add(&options->live.files, XP_FILE_LEVEL, value);
	return NULL;
}

/* How to record comes first, if at all, and then how to show. */
static struct xp_error *parse_call_graph(const struct xp_option *option, const char *value)
{
	struct xp_top_options *options = option->target;
	struct xp_call_graph *graph = &options->live.capture.sampling.call_graph;
	size_t length = strcspn(value, ",");
	XP_AUTO_FREE char *word = xp_strndup(value, length);

	if (!xp_succeeded(xp_call_graph_parse(word, graph))) {
		graph->mode = graph->mode ?: XP_CALL_GRAPH_FP;
		length = 0;
	} else if (value[length]) {
		const size_t digits = strspn(value + length + 1, "0123456789");

		if (digits && value[length + 1 + digits] != '.')
			length += 1 + digits;
		XP_AUTO_FREE char *mode = xp_strndup(value, length);

		XP_TRY(xp_call_graph_parse(mode, graph));
	}
	return xp_graph_parse_spec(&(struct xp_option){ .target = &options->report.graphs },
				   value + length);
}

/* What -C and -G ask for has no such substitute, and fails with its remedy. */
static void fall_back_to_own_processes(struct xp_top_options *options)
{
	struct xp_target_spec *spec = &options->live.target;
	struct xp_privileges privileges;

	xp_privileges_read(&privileges);
	if (spec->pids.count || spec->tids.count || spec->user || spec->cpus ||
	    xp_events_have_cgroups(&options->live.events) ||
	    xp_privileges_allow(&privileges, XP_ACCESS_CPUS))
		return;
	XP_AUTO_FREE char *remedy = xp_privileges_remedy(&privileges, XP_ACCESS_CPUS);

	snprintf(options->own_user, sizeof(options->own_user), "%u", getuid());
	spec->user = options->own_user;
	spec->all_cpus = false;
	xp_notice(options->live.events.notices,
		  "showing only your own processes and those they start; for all, %s", remedy);
}

static struct xp_error *complete(struct xp_top_options *options)
{
	struct xp_report_options *report = &options->report;
	struct xp_capture_options *capture = &options->live.capture;

	if (!report->format)
		report->format = isatty(STDOUT_FILENO) && !options->iterations ? &xp_browser_format
									       : &xp_text_format;
	if (report->format == &xp_browser_format && options->iterations)
		return xp_error_remedy(xp_error_new("--iterations counts frames of text"),
				       "leave out --tui");
	/* The report finds the metrics in the stream, as it would in a file. */
	options->live.metrics.specs = report->metrics.specs;
	report->metrics.specs = (struct xp_strings){ 0 };
	report->input.symbols.copy_names = true;
	report->default_sort = DEFAULT_SORT;
	report->branches = capture->sampling.branch_filter;
	capture->sampling.fields |= PERF_SAMPLE_CPU;
	capture->sampling.cgroups |=
		xp_lists_have_facet(report->sort, report->fields, XP_FACET(CGROUP));
	/* Nothing is stored, so it shows what ps would. */
	if (xp_lists_have_facet(report->sort, report->fields, XP_FACET(CMDLINE)))
		capture->cmdlines = XP_CMDLINES_ALL;
	capture->may_pause = report->format == &xp_browser_format;
	if (!options->live.events.dry_run)
		fall_back_to_own_processes(options);
	return NULL;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(options_deinit)
	struct xp_top_options options = { .delay_seconds = DEFAULT_DELAY_SECONDS };
	struct xp_live_options *live = &options.live;
	struct xp_sampling *sampling = &live->capture.sampling;
	struct xp_report_options *report = &options.report;
	const struct xp_option table[] = {
		XP_OPT_HEADING("Events"),
		XP_OPT_EVENTS(&live->events),
		XP_OPT_SAMPLE_RATE(live, sampling),
		XP_OPT_CALL('f', NULL, parse_count_or_file, &options, "N|SPEC",
			    "--count-filter for a number, and else --file"),
		XP_OPT_FILES_AS(0, 0, &live->files),
		XP_OPT_CALL('M', "metrics", xp_report_parse_style_or_metrics, report, "METRICS",
			    "add columns: metrics, groups or NAME=FORMULA"),
		XP_OPT_METRICS_FILE(&live->metrics),
		XP_OPT_HEADING("Target"),
		XP_OPT_TARGET(&live->target),
		XP_OPT_TARGET_USER(&live->target),
		XP_OPT_FLAG('i', "no-inherit", &sampling->no_inherit,
			    "do not follow new threads and children"),
		XP_OPT_HEADING("Samples"),
		XP_OPT_CALL(0, "call-graph", parse_call_graph, &options, "[MODE][,SPEC]",
			    "call graphs by fp, unwind, dwarf or lbr, shown as by report's -g"),
		XP_OPT('g', NULL, XP_VALUE_NONE, NULL,
		       "call graphs, by default from frame pointers", xp_option_enable_call_graph,
		       &sampling->call_graph),
		XP_OPT_BITS('b', "branch-any", &sampling->branch_filter, PERF_SAMPLE_BRANCH_ANY,
			    "count the last branches taken, not samples"),
		XP_OPT_CALL('j', "branch-filter", xp_option_parse_branch_filter,
			    &sampling->branch_filter, "KINDS",
			    "likewise for these kinds, as in any_call,u"),
		XP_OPT_FLAG('K', "hide_kernel_symbols", &sampling->only_user, "as --all-user"),
		XP_OPT_FLAG('U', "hide_user_symbols", &sampling->only_kernel, "as --all-kernel"),
		XP_OPT_FLAG(0, "all-cgroups", &sampling->cgroups,
			    "sample the cgroup, for zooming; the key 'cgroup' implies it"),
		XP_OPT_JVM_ATTACH(live),
		XP_OPT_RING_SIZE(live),
		XP_OPT_INT('r', "realtime", &live->realtime_priority, 1, 99, "PRIORITY",
			   "run at this SCHED_FIFO priority"),
		XP_OPT_COUNT('v', "verbose", &live->verbosity, "say how each event was opened"),
		XP_OPT_HEADING("Rows and columns"),
		XP_OPT_STRING('s', "sort", &report->sort, "KEYS",
			      "one row per value of these (default: " DEFAULT_SORT ")"),
		XP_OPT_STRING(0, "fields", &report->fields, "FIELDS", "the columns, in order"),
		XP_OPT_FLAG('n', "show-nr-samples", &report->show_samples,
			    "add the Samples column"),
		XP_OPT_FLAG(0, "show-total-period", &report->show_period, "add the Period column"),
		XP_OPT_FLAG('H', "hierarchy", &report->hierarchy, "nest the rows, a level per key"),
		XP_OPT_FLAG(0, "group", &report->grouped, "show a group's events side by side"),
		XP_OPT_SET(0, "children", &report->graphs.children, XP_CHOSEN_YES,
			   "count each sample for its callers too (default with -g)"),
		XP_OPT_SET(0, "no-children", &report->graphs.children, XP_CHOSEN_NO,
			   "count each sample only where it fell"),
		XP_OPT_INT(0, "max-stack", &report->graphs.max_stack, 1, INT32_MAX, "N",
			   "keep the N innermost frames"),
		XP_OPT_FLAG(0, "no-inline", &report->graphs.no_inline,
			    "leave out inlined functions"),
		XP_OPT_CALL(0, "comms", xp_filter_parse_names, &report->filters.comms, "LIST",
			    "only these commands"),
		XP_OPT_CALL(0, "dsos", xp_filter_parse_names, &report->filters.dsos, "LIST",
			    "only these objects"),
		XP_OPT_CALL(0, "symbols", xp_filter_parse_names, &report->filters.symbols, "LIST",
			    "only these symbols"),
		XP_OPT_PERCENTAGE(&report->filters),
		XP_OPT_DOUBLE(0, "percent-limit", &report->percent_limit, 0, 100, "PERCENT",
			      "leave out rows below this share"),
		XP_OPT_U64(0, "count-filter", &report->least_samples, 0, INT64_MAX, "N",
			   "leave out rows with fewer samples"),
		XP_OPT_HEADING("Display"),
		XP_OPT_DOUBLE('d', "delay", &options.delay_seconds, 0, 86400, "SECONDS",
			      "between frames (default: 2)"),
		XP_OPT_FLAG('z', "zero", &options.zeroes,
			    "show only the samples since the last frame"),
		XP_OPT_FORMAT("stdio", report, xp_text_format, "print frames as text"),
		XP_OPT_FORMAT("tui", report, xp_browser_format, "browse (default on a terminal)"),
		XP_OPT_INT(0, "iterations", &options.iterations, 1, INT32_MAX, "N",
			   "print N frames of text, and end"),
		XP_OPT_U64('E', "entries", &report->most_rows, 1, INT32_MAX, "N",
			   "at most N rows in a table of text"),
		XP_OPT_CALL('w', "column-widths", xp_report_parse_widths, report, "LIST",
			    "the width of each column of text; 0 fits the data"),
		XP_OPT_SYMBOLS(&options.report.input),
		XP_OPT_ANNOTATE(0, &options.report.annotation),
		XP_OPT_IGNORED(0, "force", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "namespaces", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "no-bpf-event", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "num-thread-synthesize", XP_VALUE_REQUIRED),
		XP_OPT_IGNORED(0, "overwrite", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "proc-map-timeout", XP_VALUE_REQUIRED),
		XP_OPT_IGNORED(0, "raw-trace", XP_VALUE_NONE),
		XP_OPT_REFUSED('D', "dump-symtab", "nm lists a binary's symbols"),
		XP_OPT_REFUSED(0, "group-sort-idx",
			       "in the browser, < and > choose the column to sort by"),
		XP_OPT_REFUSED(0, "ignore-callees",
			       "record, and group by a caller with 'xperf report -p'"),
		XP_OPT_IGNORED(0, "addr2line", XP_VALUE_REQUIRED),
		XP_OPT_REFUSED(0, "branch-history", "-b shows the branches, and -g the calls"),
		XP_OPT_REFUSED(0, "sym-annotate", "press a on the symbol's row in the browser"),
		XP_OPT_REFUSED(0, "stitch-lbr", "--call-graph unwind gives whole stacks"),
		XP_OPT_REFUSED(0, "switch-on", "in the browser, p pauses and resumes"),
		XP_OPT_REFUSED(0, "switch-off", "in the browser, p pauses and resumes"),
		XP_OPT_REFUSED(0, "show-on-off-events", "in the browser, p pauses and resumes"),
		XP_OPT_END,
	};

	xp_live_options_init(&options.live, &invocation->notices);
	XP_TRY(xp_options_parse(table, XP_OPERANDS_NONE, invocation));
	XP_TRY(complete(&options));
	xp_allocate_sparingly();
	return xp_top_run(&options, invocation);
}

const struct xp_command xp_command_top = {
	.name = "top",
	.summary = "Show where samples fall, live",
	.usage = "[OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
