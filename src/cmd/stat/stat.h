/* What the parts of `xperf stat` share: its options, and the steps that follow from them. */
#pragma once

#include "cli/events.h"
#include "cli/files.h"
#include "cli/metrics.h"
#include "cmd/stat/openmetrics.h"
#include "cmd/stat/options.h"
#include "live/session.h"
#include "xperf/count/meter.h"
#include "xperf/data/env.h"

enum xp_stat_digits {
	XP_DIGITS_BY_LOCALE,
	XP_DIGITS_GROUPED,
	XP_DIGITS_PLAIN,
};

struct xp_stat_options {
	struct xp_event_options events;
	struct xp_file_options files;
	struct xp_metric_options metrics;
	struct xp_target_spec target;
	struct xp_session_options session;
	struct xp_meter_options meter;
	struct xp_stat_view view;

	int detail;
	bool null_run, one_group, all_user, all_kernel;
	const char *for_each_cgroup, *core_type;

	bool topdown, no_metric_groups, no_thresholds;
	int topdown_level; /* -1 if not given; 0 for all */

	int runs; /* 0 for no end */
	bool sync, table;
	const char *pre, *post;
	int interval_ms, interval_count;
	bool summary;

	bool records; /* `stat record`, whose -o names this: */
	const char *counts_path;
	const char *output, *openmetrics;
	int log_fd; /* or -1 */
	bool append, quiet;
	enum xp_stat_digits digits;
};

void xp_stat_options_deinit(struct xp_stat_options *options);
XP_MUST_USE struct xp_error *xp_stat_check_output(const struct xp_stat_options *options);

static inline bool xp_stat_wants_metrics(const struct xp_stat_options *options)
{
	return options->metrics.specs.count || options->topdown;
}

/* What the options come to on this machine. */
struct xp_stat_plan {
	struct xp_evlist *events; /* the options' list, completed */
	struct xp_target target;
	struct xp_meter_options meter;
	struct xp_metrics metrics;
	bool has_own_events; /* not all events are there for the metrics */
};

/* Of the options, it changes only the events. The plan starts zeroed; deinit it even on failure. */
XP_MUST_USE struct xp_error *xp_stat_plan(struct xp_stat_options *options,
					  struct xp_invocation *invocation,
					  struct xp_stat_plan *plan);
void xp_stat_plan_deinit(struct xp_stat_plan *plan);
/* Gives the options the topology for their grouping of CPUs: this machine's if `env` is NULL. */
XP_MUST_USE struct xp_error *xp_stat_topology(const struct xp_env *env, struct xp_notices *notices,
					      struct xp_meter_options *meter);

/* Where the results go. A zeroed one is closed. */
struct xp_stat_output {
	struct xp_stat_view view;
	struct xp_openmetrics openmetrics; /* unused if it has no name */
	const char *name;
	char *subject;
	bool quiet;
	bool must_truncate; /* an old file is kept until the events are open */
	bool must_date;
	struct xp_notices *notices;
};

/* These two give what the title says was counted. */
XP_ALLOCATES char *xp_stat_describe(const struct xp_target_spec *spec,
				    const struct xp_invocation *invocation,
				    const struct xp_target *target);
XP_ALLOCATES char *xp_stat_quoted_list(const char *label, const char *const *items, size_t count,
				       const char *separator);

/* Takes the subject over. */
XP_MUST_USE struct xp_error *xp_stat_output_open(struct xp_stat_output *output,
						 const struct xp_stat_options *options,
						 const struct xp_stat_plan *plan, char *subject,
						 struct xp_notices *notices);
void xp_stat_output_close(struct xp_stat_output *output);
/* Empties an old file, so call it once the events are open. It first shows the notices. */
XP_MUST_USE struct xp_error *xp_stat_output_begin(struct xp_stat_output *output);
XP_MUST_USE struct xp_error *xp_stat_output_write(struct xp_stat_output *output,
						  enum xp_stat_span span,
						  const struct xp_readings *readings);

/* Makes every run, and writes the results. */
XP_MUST_USE struct xp_error *xp_stat_run(const struct xp_stat_options *options,
					 struct xp_stat_plan *plan,
					 struct xp_invocation *invocation);
/* Takes over the options that stood before the verb, and parses the rest. */
XP_MUST_USE struct xp_error *xp_stat_report(struct xp_stat_options *earlier,
					    struct xp_invocation *invocation);
