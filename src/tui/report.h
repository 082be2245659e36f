/* All of `report`, which `mem report` shares: the browser on a terminal, and else an export. */
#pragma once

#include "export/formats.h"
#include "tui/browser.h"

/* clang-format off */
#define XP_OPT_OUTPUT(options) \
	XP_OPT_HEADING("Output"), \
	XP_OPT_FORMAT("tui", options, xp_browser_format, "browse (default on a terminal)"), \
	XP_OPT_EXPORT_FORMATS(options) \
	XP_OPT_CALL('t', "field-separator", xp_report_parse_separator, &(options)->separator, "SEP", \
		    "separate the fields instead of aligning them"), \
	XP_OPT_CALL('w', "column-widths", xp_report_parse_widths, options, "LIST", \
		    "the width of each column; 0 fits the data"), \
	XP_OPT_FLAG('q', "quiet", &(options)->quiet, "rows only, without comment lines"), \
	XP_OPT_FLAG(0, "no-skip-empty", &(options)->show_empty, "show events without samples"), \
	XP_OPT_FLAG(0, "header", &(options)->header, "describe the recording first"), \
	XP_OPT_FLAG(0, "header-only", &(options)->header_only, "only describe the recording"), \
	XP_OPT_FLAG('I', "show-info", &(options)->detailed_header, \
		    "add topology and caches to that description"), \
	XP_OPT_FLAG(0, "tasks", &(options)->tasks, \
		    "show the tree of processes, with start, wall and CPU time"), \
	XP_OPT_FLAG('T', "threads", &(options)->thread_counts, \
		    "add each thread's counts, from record -s"), \
	XP_OPT_FLAG('D', "dump-raw-trace", &(options)->dump, \
		    "show every record, byte by byte and field by field"), \
	XP_OPT_FLAG(0, "stats", &(options)->stats, "count the records by type")

/*
 * Every option of `report`. Where two rows have one letter the first wins, so a command that needs
 * a letter for itself puts its own rows before these.
 */
#define XP_OPT_REPORT(options) \
	XP_OPT_INPUTS(&(options)->input), \
	XP_OPT_COLUMNS(options), \
	XP_OPT_CALL('M', "metrics", xp_report_parse_style_or_metrics, options, "METRICS", \
		    "add columns: metrics, groups or NAME=FORMULA over the recorded events"), \
	XP_OPT_METRICS_FILE(&(options)->metrics), \
	XP_OPT_FILTERS(&(options)->filters), \
	XP_OPT_TIMES(&(options)->times), \
	XP_OPT_ELAPSED(options), \
	XP_OPT_GRAPHS(&(options)->graphs), \
	XP_OPT_OUTPUT(options), \
	XP_OPT_SYMBOLS(&(options)->input), \
	XP_OPT_ANNOTATE(0, &(options)->annotation), \
	XP_OPT_IGNORED('v', "verbose", XP_VALUE_NONE), \
	XP_OPT_IGNORED('m', "modules", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "stdio-color", XP_VALUE_OPTIONAL), \
	XP_OPT_IGNORED(0, "disable-order", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "pretty", XP_VALUE_REQUIRED), \
	XP_OPT_IGNORED(0, "addr2line", XP_VALUE_REQUIRED), \
	XP_OPT_IGNORED(0, "no-itrace", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "raw-trace", XP_VALUE_NONE), \
	XP_OPT_REFUSED(0, "group-sort-idx", "in the browser, < and > choose the column to sort by"), \
	XP_OPT_REFUSED(0, "ns", "'xperf script --ns' shows each sample's time in nanoseconds"), \
	XP_OPT_REFUSED(0, "samples", "'xperf script -S SYMBOL' lists a function's samples"), \
	XP_OPT_REFUSED(0, "show-ref-call-graph", "record call graphs for every event"), \
	XP_OPT_REFUSED(0, "switch-on", "--time and --when choose a part of the recording"), \
	XP_OPT_REFUSED(0, "switch-off", "--time and --when choose a part of the recording"), \
	XP_OPT_REFUSED(0, "show-on-off-events", "--time and --when choose a part of the recording"), \
	XP_OPT_REFUSED(0, "total-cycles", "-b -s symbol_from,cycles shows the cycles before branches"), \
	XP_OPT_REFUSED(0, "mmaps", "-s pid,dso lists the objects that were sampled"), \
	XP_OPT_REFUSED(0, "branch-history", "-b shows the branches, and -g the calls"), \
	XP_OPT_REFUSED(0, "stitch-lbr", "--call-graph unwind records whole stacks"), \
	XP_OPT_REFUSED(0, "ignore-callees", "-p groups samples by a caller"), \
	XP_OPT_REFUSED(0, "itrace", "hardware traces need perf's decoder")
/* clang-format on */

XP_MUST_USE struct xp_error *xp_report_run(const struct xp_report_options *options,
					   struct xp_notices *notices);
