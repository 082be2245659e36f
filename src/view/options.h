/* The options of `report`, and of every command that shows a profile. Const once parsed. */
#pragma once

#include "cli/input.h"
#include "cli/metrics.h"
#include "view/annotate_options.h"
#include "view/filters.h"
#include "view/graph_options.h"
#include "view/memory.h"

struct xp_report_format;

struct xp_report_options {
	struct xp_input_options input;
	struct xp_filter_options filters;
	struct xp_time_options times;
	struct xp_metric_options metrics;
	struct xp_call_graph_options graphs;
	struct xp_memory_options memory;
	struct xp_annotate_options annotation;
	const char *sort, *fields;
	const char *default_sort; /* NULL for report's own */
	bool show_samples, show_period, show_cpu_modes;
	bool hierarchy, grouped, branches, full_paths;
	bool wall;
	bool tails, histogram;
	bool latency, critical_path;
	bool may_add_latency;  /* as a column, for a recording that was made for it */
	uint32_t path_end_tid; /* or 0 */
	const char *parallelism;
	int parts_of_total;
	double percent_limit;
	uint64_t least_samples;
	uint64_t most_rows; /* in a table of text; 0 for no limit */
	uint64_t time_quantum_ns;
	const char *event; /* show only this one */

	const struct xp_report_format *format; /* NULL if the user chose none */
	const char *output_path;	       /* for the formats that go to a file */
	const char *separator;
	XP_VEC(size_t) widths;
	bool header_only, stats, tasks; /* in place of the profile */
	bool dump;			/* likewise */
	bool thread_counts;
	bool header, detailed_header, show_empty, quiet;
};

extern const struct xp_keywords xp_breakdown_bases;
xp_option_parser xp_report_parse_critical_path, xp_report_parse_widths, xp_report_parse_separator,
	xp_report_parse_quantum, xp_report_parse_format, xp_report_parse_style_or_metrics;

/* clang-format off */
#define XP_OPT_COLUMNS(options) \
	XP_OPT_HEADING("Rows and columns"), \
	XP_OPT_STRING('s', "sort", &(options)->sort, "KEYS", \
		      "one row per value of these; +KEYS adds to the default"), \
	XP_OPT_STRING('F', "fields", &(options)->fields, "FIELDS", \
		      "the columns, in order; +FIELDS adds to the default"), \
	XP_OPT_FLAG('n', "show-nr-samples", &(options)->show_samples, "add the Samples column"), \
	XP_OPT_FLAG(0, "show-total-period", &(options)->show_period, "add the Period column"), \
	XP_OPT_FLAG(0, "show-cpu-utilization", &(options)->show_cpu_modes, \
		    "add the sys and usr columns"), \
	XP_OPT(0, "showcpuutilization", XP_VALUE_NONE, NULL, "", xp_option_set_true, \
	       &(options)->show_cpu_modes, .hidden = true), \
	XP_OPT_FLAG('H', "hierarchy", &(options)->hierarchy, "nest the rows, a level per key"), \
	XP_OPT_FLAG(0, "group", &(options)->grouped, "show a group's events side by side"), \
	XP_OPT_FLAG('b', "branch-stack", &(options)->branches, "count branches, not samples"), \
	XP_OPT_FLAG(0, "mem-mode", &(options)->memory.enabled, \
		    "show memory accesses, as 'xperf mem report' does"), \
	XP_OPT_FLAG(0, "wall", &(options)->wall, \
		    "weigh time on and off the CPU together; needs record --off-cpu"), \
	XP_OPT_STRING(0, "event", &(options)->event, "NAME", "show only this event"), \
	XP_OPT_KEYWORD(0, "breakdown", xp_breakdown_bases, &(options)->parts_of_total, "BASE", \
		    "row (default): a breakdown's cells are shares of the row; total: of the event"), \
	XP_OPT_CALL(0, "time-quantum", xp_report_parse_quantum, &(options)->time_quantum_ns, "TIME", \
		    "the step of the key 'time' (default 100ms)"), \
	XP_OPT_FLAG(0, "full-source-path", &(options)->full_paths, "source files with directories"), \
	XP_OPT_DOUBLE(0, "percent-limit", &(options)->percent_limit, 0, 100, "PERCENT", \
		      "leave out rows below this share")

#define XP_OPT_ELAPSED(options) \
	XP_OPT_HEADING("Elapsed time"), \
	XP_OPT(0, "critical-path", XP_VALUE_ATTACHED, "TID", \
	       "--wall, with only what the end depended on; TID ends the path in that thread", \
	       xp_report_parse_critical_path, XP_TYPED(struct xp_report_options, options)), \
	XP_OPT_FLAG(0, "latency", &(options)->latency, \
		    "divide each sample by the number of threads running; needs record --latency"), \
	XP_OPT_STRING(0, "parallelism", &(options)->parallelism, "LIST", \
		      "only samples while so many threads ran, such as 1-2")

/* Chooses a struct xp_report_format. With XP_OPT_FILE_FORMAT, the value is the file to write. */
#define XP_OPT_FORMAT(name, options, format, help) \
	XP_OPT(0, name, XP_VALUE_NONE, NULL, help, xp_report_parse_format, \
	       XP_TYPED(struct xp_report_options, options), .data = &(format))
#define XP_OPT_FILE_FORMAT(name, options, format, help) \
	XP_OPT(0, name, XP_VALUE_REQUIRED, "FILE", help, xp_report_parse_format, \
	       XP_TYPED(struct xp_report_options, options), .data = &(format))
/* clang-format on */

void xp_report_options_deinit(struct xp_report_options *options);
