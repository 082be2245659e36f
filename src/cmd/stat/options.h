/* The options that `stat report` shares with a live run. They take a struct xp_stat_options. */
#pragma once

#include "cli/options.h"

/* Its target is a struct xp_meter_options. */
xp_option_parser xp_stat_parse_cache;

/* clang-format off */
#define XP_OPT_STAT_METRIC_ONLY(options) \
	XP_OPT_FLAG(0, "metric-only", &(options)->view.metric_only, \
		    "a column for each metric, and no counts")

#define XP_OPT_STAT_SUMMARY(options) \
	XP_OPT_FLAG(0, "summary", &(options)->summary, \
		    "print the totals after the intervals")

#define XP_OPT_STAT_AGGREGATION(options) \
	XP_OPT_HEADING("Aggregation"), \
	XP_OPT_SET('A', "no-aggr", &(options)->meter.grouping, XP_GROUP_CPU, \
		   "a line for each CPU"), \
	XP_OPT_SET(0, "per-core", &(options)->meter.grouping, XP_GROUP_CORE, \
		   "a line for each core"), \
	XP_OPT_SET(0, "per-cluster", &(options)->meter.grouping, XP_GROUP_CLUSTER, \
		   "a line for each cluster of cores"), \
	XP_OPT(0, "per-cache", XP_VALUE_ATTACHED, "LEVEL", \
	       "a line for each cache of L1 to L4 (default: the last level)", \
	       xp_stat_parse_cache, &(options)->meter), \
	XP_OPT_SET(0, "per-die", &(options)->meter.grouping, XP_GROUP_DIE, \
		   "a line for each die"), \
	XP_OPT_SET(0, "per-socket", &(options)->meter.grouping, XP_GROUP_SOCKET, \
		   "a line for each socket"), \
	XP_OPT_SET(0, "per-node", &(options)->meter.grouping, XP_GROUP_NODE, \
		   "a line for each NUMA node"), \
	XP_OPT_SET(0, "per-thread", &(options)->meter.grouping, XP_GROUP_THREAD, \
		   "a line for each thread"), \
	XP_OPT_FLAG(0, "percore-show-thread", &(options)->meter.percore_threads, \
		    "with -A, show a percore event on each CPU of its core"), \
	XP_OPT_FLAG(0, "no-merge", &(options)->meter.no_merge, "a line for each uncore PMU"), \
	XP_OPT_FLAG(0, "hybrid-merge", &(options)->meter.hybrid_merge, \
		    "one line for all core types"), \
	XP_OPT_FLAG(0, "no-scale", &(options)->meter.no_scale, \
		    "do not extrapolate multiplexed counts")

#define XP_OPT_STAT_OUTPUT(options, output_help) \
	XP_OPT_HEADING("Output"), \
	XP_OPT_STRING('x', "field-separator", &(options)->view.separator, "SEP", \
		      "print CSV with this separator"), \
	XP_OPT_FLAG('j', "json-output", &(options)->view.json, \
		    "print a JSON object per line"), \
	XP_OPT_STRING('o', "output", &(options)->output, "FILE", output_help), \
	XP_OPT_FLAG(0, "append", &(options)->append, "with -o, add to the file"), \
	XP_OPT_INT(0, "log-fd", &(options)->log_fd, 0, INT32_MAX, "FD", \
		   "write to this descriptor instead of stderr"), \
	XP_OPT_STRING(0, "openmetrics", &(options)->openmetrics, "FILE", \
		      "also keep the latest values in FILE, for Prometheus"), \
	XP_OPT_SET('B', "big-num", &(options)->digits, XP_DIGITS_GROUPED, \
		   "put commas between thousands"), \
	XP_OPT_SET(0, "no-big-num", &(options)->digits, XP_DIGITS_PLAIN, \
		   "do not, whatever the locale"), \
	XP_OPT_FLAG(0, "no-csv-summary", &(options)->view.no_csv_summary, \
		    "leave the word 'summary' out of CSV"), \
	XP_OPT_FLAG('q', "quiet", &(options)->quiet, "print nothing to stderr but errors")
/* clang-format on */
