/* `xperf lock contention`: its options, and what it works out. */
#pragma once

#include "cli/input.h"
#include "live/loop.h"
#include "output/file.h"
#include "xperf/analysis/lock_report.h"

struct xp_contention {
	struct xp_invocation *invocation;

	struct xp_input_options input_options;
	struct xp_time_options times;
	struct xp_live_options live_options; /* its target also filters a recording */
	bool live;
	int max_stack; /* 0 for the default */

	struct xp_lock_report_options report_options;
	int entries; /* 0 for all */
	const char *separator, *output_path;
	bool as_json, quiet, histogram;

	struct xp_input input;
	struct xp_cpus cpus;
	struct xp_loop loop;
	struct xp_lock_options waits_options;
	struct xp_lock_waits waits;
	struct xp_lock_report report;
	struct xp_output_file output;
};

XP_MUST_USE struct xp_error *xp_lock_contention(struct xp_invocation *invocation);

/* Starts the waits, and feeds them from the rings until the run ends. */
XP_MUST_USE struct xp_error *xp_lock_measure_live(struct xp_contention *contention);

void xp_lock_print_table(const struct xp_contention *contention, FILE *stream);
void xp_lock_print_json(const struct xp_contention *contention, FILE *stream);
