/* From the values to verdicts, warnings and the exit status. */
#include <math.h>

#include "cmd/compare/compare.h"
#include "xperf/base/statistics.h"

/* Below this, most of a run is the kernel's starting and ending a process. */
#define SHORT_RUN_NS 2e6

static void warn(const struct xp_contest *contest, const struct xp_contender *command,
		 const struct xp_result *result)
{
	const double *values = result->values.items;
	struct xp_notices *notices = &contest->invocation->notices;
	const char *name = contest->measures.items[0].name;
	const size_t turns = contest->trial.turns, outliers = xp_count_outliers(values, turns);
	const double drift = xp_drift(values, turns);

	if (command->failures)
		xp_notice(notices, "%s failed in %zu of its runs", command->label,
			  command->failures);
	if (drift != 0 && isfinite(drift))
		xp_notice(notices,
			  "%s of %s drifted by %+.0f%% from the first half of the runs to the "
			  "second; the turns cancel that only if it hit all commands alike",
			  name, command->label, drift);
	if (!outliers || turns < 5)
		return;
	/* They may be the command's own, and the verdict would not show what they cost. */
	const struct xp_summary summary = result->summary;
	XP_AUTO_FREE char *weight =
		summary.median > 0
			? xp_format(", and its mean is %+.0f%% from its median",
				    100 * (xp_mean_of_known(values, turns) / summary.median - 1))
			: xp_strdup("");

	xp_notice(notices, "%s of %s has outliers, in %zu of %zu runs%s; %s", name, command->label,
		  outliers, turns, weight,
		  !contest->options->warmup && values[0] >= summary.max
			  ? "the first run cost most, so try --warmup"
			  : "the verdict is about the typical run");
}

static void judge_measure(const struct xp_contest *contest, size_t index)
{
	struct xp_notices *notices = &contest->invocation->notices;
	const struct xp_measure *measure = &contest->measures.items[index];
	const size_t turns = contest->trial.turns;
	size_t missing = 0;
	bool lacks_interval = false;

	for (size_t i = 0; i < contest->commands.count; i++) {
		struct xp_result *result = &measure->results[i];

		/* An interrupted turn is left out. */
		result->values.count = XP_MIN(result->values.count, turns);
		result->summary = xp_summarize(result->values.items, turns);
		XP_VEC_FOREACH(value, &result->values)
			missing += isnan(*value) != 0;
		if (!i)
			continue;
		result->change =
			xp_paired_change(measure->results[0].values.items, result->values.items,
					 turns, xp_trial_risk(&contest->trial, index));
		lacks_interval |= isnan(result->change.low) && !isnan(result->change.estimate);
	}
	if (missing)
		xp_notice(notices, "%s has no value in %zu of %zu runs, whose turns it leaves out",
			  measure->name, missing, turns * contest->commands.count);
	if (lacks_interval)
		xp_notice(notices, "there were too few runs for an interval, and without one any "
				   "change is called noise; raise --runs or --time");
	/* By the fastest run, as a busy machine stretches the others. */
	if (!strcmp(measure->name, "duration_time") &&
	    measure->results[0].summary.min < SHORT_RUN_NS)
		xp_notice(notices, "runs this short are mostly the start of a process; give the "
				   "commands more work");
}

void xp_contest_judge(struct xp_contest *contest)
{
	contest->trial.measures = contest->measures.count;
	for (size_t i = 0; i < contest->measures.count; i++)
		judge_measure(contest, i);
	for (size_t i = 0; i < contest->commands.count; i++)
		warn(contest, &contest->commands.items[i], &contest->measures.items[0].results[i]);
}

struct xp_error *xp_contest_gate(const struct xp_contest *contest)
{
	const double limit = contest->options->fail_above;
	const size_t judged = limit < 0			  ? 0
			      : contest->options->measure ? 1
							  : contest->measures.count;
	const char *unjudged = NULL;

	for (const struct xp_measure *measure = contest->measures.items;
	     measure < contest->measures.items + judged; measure++) {
		for (size_t i = 1; i < contest->commands.count; i++) {
			const struct xp_shift change = measure->results[i].change;

			if (isnan(change.low) && !unjudged)
				unjudged = measure->name;
			if (xp_shift_sign(change) <= 0 || change.estimate <= limit)
				continue;
			XP_AUTO_FREE char *growth =
				isfinite(change.estimate) ? xp_format("by %.1f%%", change.estimate)
							  : xp_strdup("from nothing");

			contest->invocation->status = XP_EXIT_FAILURE;
			return xp_error_new("%s grew %s with '%s'; --fail-above allows %g%%",
					    measure->name, growth, contest->commands.items[i].text,
					    limit);
		}
	}
	if (!unjudged)
		return NULL;
	return xp_error_remedy(
		xp_error_new("--fail-above cannot judge %s, which has too few values", unjudged),
		"raise --runs or --time, or choose another with --measure");
}
