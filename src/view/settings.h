/* What the options of `report` ask for. Other commands that show a profile fill these in too. */
#pragma once

#include "cli/source.h"
#include "cli/times.h"
#include "cmd/annotate/options.h"
#include "view/filters.h"
#include "view/graph_options.h"
#include "view/memory.h"
#include "view/metrics.h"

enum xp_report_format {
	XP_REPORT_UNCHOSEN, /* until xp_report_run() looks at the terminal */
	XP_REPORT_TEXT,
	XP_REPORT_BROWSER,
	XP_REPORT_JSON,
	XP_REPORT_FOLDED,
	XP_REPORT_PPROF,
	XP_REPORT_HTML,
};

/* Starts zeroed. */
struct xp_report_settings {
	struct xp_source source;
	struct xp_filter_options filters;
	struct xp_time_options times;
	struct xp_metric_options metrics;
	struct xp_graph_settings graphs;
	struct xp_memory_settings memory;
	struct xp_annotate_options annotation;
	const char *title; /* where the samples are not what the command suggests */
	const char *sort, *fields;
	const char *default_sort, *default_measures; /* NULL for report's own */
	bool show_samples, show_period, show_cpu_modes;
	bool hierarchy, grouped, branches, full_paths;
	bool by_weight; /* a sample counts as its latency */
	bool wall;
	bool parts_of_total;
	double percent_limit;
	uint64_t least_samples;
	uint64_t most_rows; /* in a table of text; 0 for no limit */
	uint64_t time_quantum_ns;
	const char *event; /* show only this one */

	enum xp_report_format format;
	const char *output_path; /* for the formats that go to a file */
	const char *separator;
	XP_VEC(size_t) widths;
	size_t line_width;	 /* where the output is no terminal; 0 for no limit */
	bool header_only, stats; /* in place of the profile */
	bool header, detailed_header, show_empty, quiet;
};

xp_option_parser xp_report_parse_widths, xp_report_parse_separator, xp_report_parse_breakdown,
	xp_report_parse_quantum, xp_report_parse_file, xp_report_parse_style_or_metrics;

/* clang-format off */
#define XP_OPT_COLUMNS(settings) \
	XP_OPT_HEADING("Rows and columns"), \
	XP_OPT_STRING('s', "sort", &(settings)->sort, "KEYS", \
		      "one row per value of these; +KEYS adds to the default"), \
	XP_OPT_STRING('F', "fields", &(settings)->fields, "FIELDS", \
		      "the columns, in order; +FIELDS adds to the default"), \
	XP_OPT_FLAG('n', "show-nr-samples", &(settings)->show_samples, "add the Samples column"), \
	XP_OPT_FLAG(0, "show-total-period", &(settings)->show_period, "add the Period column"), \
	XP_OPT_FLAG(0, "show-cpu-utilization", &(settings)->show_cpu_modes, \
		    "add the sys and usr columns"), \
	XP_OPT_FLAG('H', "hierarchy", &(settings)->hierarchy, "nest the rows, a level per key"), \
	XP_OPT_FLAG(0, "group", &(settings)->grouped, "show a group's events side by side"), \
	XP_OPT_FLAG('b', "branch-stack", &(settings)->branches, "count branches, not samples"), \
	XP_OPT_FLAG(0, "mem-mode", &(settings)->memory.enabled, \
		    "show memory accesses, as 'xperf mem report' does"), \
	XP_OPT_FLAG(0, "wall", &(settings)->wall, \
		    "weigh time on and off the CPU together; needs record --off-cpu"), \
	XP_OPT_STRING(0, "event", &(settings)->event, "NAME", "show only this event"), \
	XP_OPT_CALL(0, "breakdown", xp_report_parse_breakdown, &(settings)->parts_of_total, "BASE", \
		    "row (default): a breakdown's cells are shares of the row; total: of the event"), \
	XP_OPT_CALL(0, "time-quantum", xp_report_parse_quantum, &(settings)->time_quantum_ns, "TIME", \
		    "the step of the key 'time' (default 100ms)"), \
	XP_OPT_FLAG(0, "full-source-path", &(settings)->full_paths, "source files with directories"), \
	XP_OPT_DOUBLE(0, "percent-limit", &(settings)->percent_limit, 0, 100, "PERCENT", \
		      "leave out rows below this share")

#define XP_OPT_HTML(settings) \
	XP_OPT(0, "html", XP_VALUE_REQUIRED, "FILE", "write a page with a flame graph", \
	       xp_report_parse_file, settings, .min = XP_REPORT_HTML)

#define XP_OPT_OUTPUT(settings) \
	XP_OPT_HEADING("Output"), \
	XP_OPT_SET(0, "stdio", &(settings)->format, XP_REPORT_TEXT, "tables as text"), \
	XP_OPT_SET(0, "tui", &(settings)->format, XP_REPORT_BROWSER, \
		   "browse them (default on a terminal)"), \
	XP_OPT_SET(0, "json", &(settings)->format, XP_REPORT_JSON, "one JSON object"), \
	XP_OPT_SET(0, "folded", &(settings)->format, XP_REPORT_FOLDED, \
		   "a line per stack, for flame-graph tools"), \
	XP_OPT_HTML(settings), \
	XP_OPT(0, "pprof", XP_VALUE_REQUIRED, "FILE", "write a profile for pprof", \
	       xp_report_parse_file, settings, .min = XP_REPORT_PPROF), \
	XP_OPT_CALL('t', "field-separator", xp_report_parse_separator, &(settings)->separator, "SEP", \
		    "separate the fields instead of aligning them"), \
	XP_OPT_CALL('w', "column-widths", xp_report_parse_widths, settings, "LIST", \
		    "the width of each column; 0 fits the data"), \
	XP_OPT_FLAG('q', "quiet", &(settings)->quiet, "rows only, without comment lines"), \
	XP_OPT_FLAG(0, "no-skip-empty", &(settings)->show_empty, "show events without samples"), \
	XP_OPT_FLAG(0, "header", &(settings)->header, "describe the recording first"), \
	XP_OPT_FLAG(0, "header-only", &(settings)->header_only, "only describe the recording"), \
	XP_OPT_FLAG('I', "show-info", &(settings)->detailed_header, \
		    "add topology and caches to that description"), \
	XP_OPT_FLAG(0, "stats", &(settings)->stats, "count the records by type")

/*
 * All of them. Where two rows have one letter the first wins, so a command that needs a letter for
 * itself puts its own rows before these.
 */
#define XP_OPT_REPORT(settings) \
	XP_OPT_INPUT(&(settings)->source.input), \
	XP_OPT_COLUMNS(settings), \
	XP_OPT_CALL('M', "metrics", xp_report_parse_style_or_metrics, settings, "METRICS", \
		    "add columns: metrics, groups or NAME=FORMULA over the recorded events"), \
	XP_OPT_METRICS_FILE(&(settings)->metrics), \
	XP_OPT_FILTERS(&(settings)->filters), \
	XP_OPT_TIMES(&(settings)->times), \
	XP_OPT_GRAPHS(&(settings)->graphs), \
	XP_OPT_OUTPUT(settings), \
	XP_OPT_SYMBOLS(&(settings)->source), \
	XP_OPT_ANNOTATE(0, &(settings)->annotation), \
	XP_OPT_IGNORED('v', "verbose", XP_VALUE_NONE), \
	XP_OPT_IGNORED('m', "modules", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "stdio-color", XP_VALUE_OPTIONAL), \
	XP_OPT_IGNORED(0, "disable-order", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "pretty", XP_VALUE_REQUIRED), \
	XP_OPT_IGNORED(0, "raw-trace", XP_VALUE_NONE), \
	XP_OPT_REFUSED(0, "group-sort-idx", "in the browser, < and > choose the column to sort by"), \
	XP_OPT_REFUSED(0, "ns", "'xperf script --ns' shows each sample's time in nanoseconds"), \
	XP_OPT_REFUSED(0, "samples", "'xperf script -S SYMBOL' lists a function's samples"), \
	XP_OPT_REFUSED(0, "show-ref-call-graph", "record call graphs for every event"), \
	XP_OPT_REFUSED(0, "switch-on", "--time and --when choose a part of the recording"), \
	XP_OPT_REFUSED(0, "switch-off", "--time and --when choose a part of the recording"), \
	XP_OPT_REFUSED(0, "show-on-off-events", "--time and --when choose a part of the recording"), \
	XP_OPT_REFUSED(0, "total-cycles", "-b -s symbol_from,cycles shows the cycles before branches"), \
	XP_OPT_REFUSED('D', "dump-raw-trace", "'xperf script' lists the records"), \
	XP_OPT_REFUSED('T', "threads", "-s tid shows each thread's share"), \
	XP_OPT_REFUSED(0, "tasks", "-s pid,tid lists the tasks that were sampled"), \
	XP_OPT_REFUSED(0, "mmaps", "-s pid,dso lists the objects that were sampled"), \
	XP_OPT_REFUSED(0, "branch-history", "-b shows the branches, and -g the calls"), \
	XP_OPT_REFUSED(0, "stitch-lbr", "--call-graph unwind records whole stacks"), \
	XP_OPT_REFUSED(0, "ignore-callees", "-p groups samples by a caller"), \
	XP_OPT_REFUSED(0, "itrace", "hardware traces need perf's decoder")
/* clang-format on */

void xp_report_settings_deinit(struct xp_report_settings *settings);
/* The query may hold its own fields already. */
XP_MUST_USE struct xp_error *xp_report_query(const struct xp_report_settings *settings,
					     const struct xp_recording *recording,
					     struct xp_query *query);
struct xp_profile_options xp_report_profile_options(const struct xp_report_settings *settings,
						    const struct xp_query *query);
