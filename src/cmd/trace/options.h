/* The options of `xperf trace`. */
#pragma once

#include "cli/input.h"
#include "live/options.h"
#include "xperf/analysis/trace.h"

enum xp_summary_mode {
	XP_SUMMARY_BOTH,
	XP_SUMMARY_THREADS,
	XP_SUMMARY_TOTAL,
};

struct xp_trace_command_options {
	struct xp_live_options live;
	struct xp_input_options input;
	struct xp_trace_options trace;
	struct xp_strings ignored_ids;
	const char *output;
	double least_ms;
	uint64_t most_entries;
	enum xp_summary_mode summary_mode;
	bool traces_calls;
	bool major_faults, minor_faults;
	bool only_summary, with_summary, errno_summary, histogram;
	bool only_failures;
	bool full_times, shows_comm;
	bool json;
};

void xp_trace_options_deinit(struct xp_trace_command_options *options);
/* The options start zeroed. */
XP_MUST_USE struct xp_error *xp_trace_options_parse(struct xp_trace_command_options *options,
						    struct xp_invocation *invocation);
