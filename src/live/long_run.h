/* The options for recordings that go on for hours: series of files, and the flight recorder. */
#pragma once

#include "cli/options.h"
#include "xperf/record/recorder.h"

/*
 * One part in so many of the budget is kept free for the open and the closing file. Each may take
 * a quarter of that, which leaves as much again for the rings' contents and the stored names.
 */
#define XP_BUDGET_RESERVE_PARTS 4
#define XP_BUDGET_FILE_PARTS 16

/* A zeroed one is empty. */
struct xp_long_run_options {
	bool switches;
	uint64_t switch_bytes, switch_ns; /* or 0 */
	int most_files;
	uint64_t budget_bytes; /* for all files together; or 0 */
	const char *on_switch;
	uint64_t max_bytes;
	bool overwrite;
	bool dated;
};

xp_option_parser xp_option_parse_switch, xp_option_parse_max_size;

/* clang-format off */
#define XP_OPT_LONG_RUN(options) \
	XP_OPT(0, "switch-output", XP_VALUE_ATTACHED, "WHEN", \
	       "start a new file on SIGUSR2, and at a size, after a time, or both (100M,30s)", \
	       xp_option_parse_switch, XP_TYPED(struct xp_long_run_options, options)), \
	XP_OPT_INT(0, "switch-max-files", &(options)->most_files, 1, INT32_MAX, "N", \
		   "keep only the newest N of those files"), \
	XP_OPT_CALL(0, "switch-max-size", xp_option_parse_max_size, &(options)->budget_bytes, "SIZE", \
		    "keep those files within SIZE together, those of earlier runs too"), \
	XP_OPT_STRING(0, "on-switch", &(options)->on_switch, "COMMAND", \
		      "run this shell command on each finished file, which is its \"$1\""), \
	XP_OPT_CALL(0, "max-size", xp_option_parse_max_size, &(options)->max_bytes, "SIZE", \
		    "stop once SIZE is written; with --overwrite, how much to keep"), \
	XP_OPT_FLAG(0, "overwrite", &(options)->overwrite, \
		    "keep the newest samples in memory, and write them at the end or on SIGUSR2"), \
	XP_OPT_FLAG(0, "timestamp-filename", &(options)->dated, \
		    "add the date and time to the file's name")
/* clang-format on */

/* `ring_bytes` is what -m asks for on all CPUs together, or 0. */
XP_MUST_USE struct xp_error *xp_long_run_plan(const struct xp_long_run_options *options,
					      uint64_t ring_bytes, struct xp_long_run *out);
