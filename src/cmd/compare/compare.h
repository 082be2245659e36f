/* What the parts of `xperf compare` share: its options, and what it has measured. */
#pragma once

#include <math.h>

#include "cli/metrics.h"
#include "live/counting.h"
#include "output/progress.h"
#include "xperf/base/paired.h"
#include "xperf/base/strpool.h"
#include "xperf/hist/cell.h"

struct xp_compare_options {
	struct xp_event_options events;
	struct xp_file_options files;
	struct xp_metric_options metrics;
	struct xp_session_options session;
	struct xp_strings names;
	const char *pre, *post;
	const char *measure; /* to put first, or NULL */
	int runs;	     /* or 0 */
	int warmup;
	uint64_t time_ns; /* 0 if not given */
	double precision;
	double fail_above; /* negative for never */
	bool ignores_failure, shows_output, profile, json, markdown;
};

#define XP_COMPARE_DEFAULT_TIME_NS (5 * XP_NS_PER_SEC)

XP_VEC_TYPE(xp_run_values, double); /* one for each turn; NaN where there was none */

struct xp_result {
	struct xp_run_values values;
	struct xp_summary summary;
	struct xp_shift change; /* against the first command, in percent */
};

struct xp_measure {
	char *name, *unit;
	struct xp_result *results; /* one for each command */
};

/* A function's cost in each recording of the first command, and of one other. */
struct xp_function_cost {
	char *object, *symbol;
	struct xp_run_values values[2];
	double medians[2];
	struct xp_shift difference;
};

struct xp_contender {
	const char *text;
	char *label;		 /* its name, or a letter */
	struct xp_strings words; /* and a NULL that is not counted */
	bool uses_shell;
	size_t failures;
	struct xp_strpool identities; /* numbers the functions until they are judged */
	XP_VEC(struct xp_function_cost) functions;
};

struct xp_contest {
	const struct xp_compare_options *options;
	struct xp_invocation *invocation;
	XP_VEC(struct xp_contender) commands;
	XP_VEC(struct xp_measure) measures;
	struct xp_trial trial;
	const char *ending; /* why there were no more turns */
	bool interrupted;
	struct xp_progress progress;

	size_t profiled_turns;
	char *profiled_event; /* NULL if there was no sample */
	bool profiled_time;   /* that event counts nanoseconds */
};

/* Appends the words to run, and a NULL. Returns whether those start a shell. */
bool xp_split_command(const char *text, struct xp_strings *words);

/* The commands' indexes in a new random order, to be freed. */
XP_ALLOCATES size_t *xp_contest_shuffle(const struct xp_contest *contest);
/* `done` is from 0 to 1. */
void xp_contest_show_progress(struct xp_contest *contest, const char *activity, size_t turns,
			      double done);
/* Runs --pre or --post, if it was given. */
XP_MUST_USE struct xp_error *xp_contest_hook(struct xp_contest *contest, struct xp_session *session,
					     const char *option, const char *command);
/* Takes note of how a run ended. A failure is an error, and sets the exit status. */
XP_MUST_USE struct xp_error *xp_contest_check_run(struct xp_contest *contest,
						  struct xp_contender *command, int status);

/* Makes the turns, and fills in the values. It completes the options' events. */
XP_MUST_USE struct xp_error *xp_contest_measure(struct xp_contest *contest,
						struct xp_compare_options *options);
/* Fills in the rest of the results, and warns of what makes them doubtful. */
void xp_contest_judge(struct xp_contest *contest);
/* An error if --fail-above is exceeded, or cannot be judged. */
XP_MUST_USE struct xp_error *xp_contest_gate(const struct xp_contest *contest);
/* Records further turns, and fills in the functions. */
XP_MUST_USE struct xp_error *xp_contest_profile(struct xp_contest *contest);
void xp_function_cost_deinit(struct xp_function_cost *function);

/* To standard output. The first is also for Markdown. */
void xp_contest_text(const struct xp_contest *contest);
void xp_contest_json(const struct xp_contest *contest);

/* NULL if nothing was measured. */
static inline const char *xp_shift_verdict(struct xp_shift shift)
{
	if (isnan(shift.estimate))
		return NULL;
	return xp_shift_sign(shift) > 0 ? "more" : xp_shift_sign(shift) ? "less" : "noise";
}

static inline int xp_contest_interrupted_status(const struct xp_invocation *workload)
{
	return XP_EXIT_SIGNAL_BASE + (workload->got_sigint ? SIGINT : SIGTERM);
}
