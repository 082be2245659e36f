/* The measured turns: each runs every command once under one meter. */
#include <math.h>

#include "cmd/compare/compare.h"
#include "live/figures.h"
#include "live/probes.h"
#include "xperf/base/io.h"
#include "xperf/event/probes.h"

enum {
	/* Unless --time is given. */
	LEAST_TURNS = 10,
};

struct runner {
	struct xp_contest *contest;
	struct xp_invocation workload; /* the command whose run it is */
	struct xp_evlist *events;
	size_t own_events; /* the later ones are there for metrics */
	struct xp_metrics metrics;
	struct xp_target target;
	struct xp_meter_options meter_options;
	struct xp_meter *meter;
	struct xp_session *session;
	struct xp_readings readings;
};

static void runner_deinit(struct runner *runner)
{
	struct xp_invocation *invocation = runner->contest->invocation;

	xp_meter_destroy(runner->meter);
	xp_session_destroy(runner->session);
	xp_metrics_deinit(&runner->metrics);
	xp_target_deinit(&runner->target);
	xp_vec_deinit(&runner->readings);
	xp_notices_add_all(&invocation->notices, &runner->workload.notices);
	xp_notices_deinit(&runner->workload.notices);
	invocation->got_sigint |= runner->workload.got_sigint;
	if (runner->contest->interrupted)
		invocation->status = xp_contest_interrupted_status(&runner->workload);
}

static void choose(struct runner *runner, const struct xp_contender *command)
{
	runner->workload.argc = (int)command->words.count;
	runner->workload.argv = command->words.items;
}

static struct xp_error *plan(struct runner *runner, struct xp_compare_options *options)
{
	struct xp_notices *notices = options->events.notices;
	const struct xp_contest *contest = runner->contest;

	choose(runner, contest->commands.items);
	XP_TRY(xp_target_resolve(&(struct xp_target_spec){ 0 }, true, notices, &runner->target));

	const struct xp_file_scope example =
		xp_file_scope_example(&runner->target, &runner->meter_options.cgroup_directories);
	struct xp_metric_request request = xp_metric_options_request(&options->metrics);

	request.no_threshold = true;
	XP_TRY(xp_counting_plan(&options->events, &options->files, request, &example,
				&runner->own_events, &runner->metrics));
	xp_counting_note_uncore(runner->events, notices);
	XP_TRY(xp_prepare_probes(&options->events, &runner->target, &runner->workload));
	XP_VEC_FOREACH(command, &contest->commands)
		if (xp_evlist_has_uprobes(runner->events) &&
		    strcmp(command->words.items[0], runner->workload.argv[0]) != 0)
			xp_notice(notices,
				  "a probe is in one file, by default %s, and counts nothing in a "
				  "command that does not run that file",
				  runner->workload.argv[0]);
	XP_TRY(xp_session_create(&options->session, &runner->workload, &runner->session));
	runner->meter_options = (struct xp_meter_options){
		.hybrid_merge = !runner->metrics.count,
		.poll_interval_ns = xp_file_options_interval_ns(&options->files),
		.signal_ns = xp_session_signal_ns,
		.context = runner->session,
	};
	return xp_meter_create(runner->events, &runner->target, &runner->meter_options, notices,
			       &runner->meter);
}

static struct xp_measure *find_measure(const struct xp_contest *contest, const char *name)
{
	XP_VEC_FOREACH(measure, &contest->measures)
		if (!strcmp(measure->name, name))
			return measure;
	return NULL;
}

/* Gives every result a value for each whole turn. */
static void extend(const struct xp_contest *contest, struct xp_measure *measure)
{
	for (size_t i = 0; i < contest->commands.count; i++)
		while (measure->results[i].values.count < contest->trial.turns)
			xp_vec_push(&measure->results[i].values, NAN);
}

/* A run's second value of one name, as of a tracepoint with another filter, becomes NAME#2. */
static void store(struct xp_contest *contest, size_t command, const char *name, const char *unit,
		  double value)
{
	XP_AUTO_FREE char *unique = xp_strdup(name);
	struct xp_measure *measure;

	for (int number = 2; (measure = find_measure(contest, unique)) &&
			     measure->results[command].values.count > contest->trial.turns;
	     number++)
		xp_replace_string(&unique, xp_format("%s#%d", name, number));
	if (!measure) {
		xp_vec_push(&contest->measures,
			    { xp_strdup(unique), xp_strdup(unit),
			      XP_NEW_ARRAY(struct xp_result, contest->commands.count) });
		measure = &xp_vec_last(&contest->measures);
		extend(contest, measure);
	}
	xp_vec_push(&measure->results[command].values, isfinite(value) ? value : NAN);
}

static void store_run(struct runner *runner, size_t command, const struct rusage *usage)
{
	struct xp_contest *contest = runner->contest;
	struct xp_notices *notices = &contest->invocation->notices;
	const struct xp_readings *readings = &runner->readings;
	XP_AUTO(xp_figures_deinit) struct xp_figures figures = { 0 };

	store(contest, command, "duration_time", "ns", (double)readings->elapsed_ns);
	store(contest, command, "cpu_time", "ns",
	      (double)(readings->user_ns + readings->system_ns));
	store(contest, command, "peak_memory", "bytes", 1024 * (double)usage->ru_maxrss);
	XP_VEC_FOREACH(reading, readings) {
		const bool counted = reading->status == XP_COUNTED;

		if (reading->evsel->index >= runner->own_events ||
		    (reading->evsel->kind == XP_EVSEL_TOOL &&
		     !strcmp(reading->name, "duration_time")))
			continue;
		store(contest, command, reading->name, reading->evsel->unit,
		      counted ? xp_decimal_to_double(reading->value) : NAN);
		if (reading->reason)
			xp_notice(notices, "%s has no value: %s", reading->name, reading->reason);
		else if (counted && xp_reading_share(reading) < 100)
			xp_notice(notices,
				  "%s was counted for only a part of the time, and is scaled",
				  reading->name);
	}
	xp_figures_of_metrics(&runner->metrics, readings, &figures);
	xp_figures_note(&figures, notices);
	XP_VEC_FOREACH(figure, &figures)
		store(contest, command, figure->label, figure->unit,
		      figure->result.reason ? NAN : figure->result.number);
}

static struct xp_error *count(struct runner *runner, struct xp_workload_result *result)
{
	bool ended;

	XP_TRY(xp_counting_open(runner->session, runner->meter, &runner->target));
	/* It is slow to set up, and what it finds in one turn holds for all. */
	if (!runner->contest->trial.turns)
		xp_session_watch_execs(runner->session, runner->events, true);
	XP_TRY(xp_counting_start(runner->session, runner->meter));
	XP_TRY(xp_counting_wait(runner->session, runner->meter, XP_NO_DEADLINE, &ended));
	XP_TRY(xp_counting_finish(runner->session, runner->meter, result));
	xp_meter_total(runner->meter, &runner->readings);
	return NULL;
}

static struct xp_error *run_once(struct runner *runner, size_t index, bool warms_up)
{
	struct xp_contest *contest = runner->contest;
	struct xp_contender *command = &contest->commands.items[index];
	struct xp_workload_result result;

	XP_TRY(xp_contest_hook(contest, runner->session, "--pre", contest->options->pre));
	if (contest->interrupted)
		return NULL;
	choose(runner, command);
	runner->workload.status = 0;

	struct xp_error *error = count(runner, &result);

	/* Ctrl-C may end the command while it is still held, and then nothing can be opened on it.
	 */
	if (error && xp_session_signal_ns(runner->session)) {
		contest->interrupted = true;
		xp_error_destroy(error);
		return NULL;
	}
	if (error) {
		contest->invocation->status = runner->workload.status;
		return error;
	}
	if (!warms_up)
		store_run(runner, index, &result.usage);
	xp_meter_close(runner->meter);
	contest->interrupted |= xp_session_interrupted(runner->session);
	/* Also after a failure, as it may clean up. */
	error = xp_contest_hook(contest, runner->session, "--post", contest->options->post);
	if (error && !result.status)
		return error;
	xp_notice_error(&contest->invocation->notices, error);
	return xp_contest_check_run(contest, command, result.status);
}

static struct xp_error *run_turn(struct runner *runner, bool warms_up)
{
	struct xp_contest *contest = runner->contest;
	XP_AUTO_FREE size_t *order = xp_contest_shuffle(contest);

	for (size_t i = 0; i < contest->commands.count && !contest->interrupted; i++)
		XP_TRY(run_once(runner, order[i], warms_up));
	if (warms_up || contest->interrupted)
		return NULL;
	contest->trial.turns++;
	XP_VEC_FOREACH(measure, &contest->measures)
		extend(contest, measure);
	contest->trial.measures = contest->measures.count;
	return NULL;
}

static struct xp_error *put_first(struct xp_contest *contest, const char *name)
{
	struct xp_measure *found = find_measure(contest, name), *first = contest->measures.items;
	XP_AUTO_BUF struct xp_buf known = { 0 };

	if (found) {
		const struct xp_measure chosen = *found;

		memmove(first + 1, first, (size_t)(found - first) * sizeof(*first));
		*first = chosen;
		return NULL;
	}
	XP_VEC_FOREACH(measure, &contest->measures)
		xp_buf_printf(&known, "%s%s", known.size ? ", " : "", measure->name);
	return xp_error_remedy(xp_error_new("--measure: nothing is called '%s'", name),
			       "choose from %s, or add it with -e, -f, -F or -M",
			       xp_buf_text(&known));
}

static bool is_precise(const struct xp_contest *contest)
{
	const struct xp_result *results = contest->measures.items[0].results;

	for (size_t i = 1; i < contest->commands.count; i++)
		if (!xp_trial_is_precise(contest->trial, results[0].values.items,
					 results[i].values.items, contest->options->precision))
			return false;
	return true;
}

/* How near the runs are to the limit that will end them, from 0 to 1. */
static double share_done(const struct xp_contest *contest, uint64_t spent_ns)
{
	const struct xp_compare_options *options = contest->options;
	const double turns = (double)contest->trial.turns;
	const double of_time = options->time_ns ? (double)spent_ns / (double)options->time_ns : 0;

	if (options->runs)
		return fmax(turns / options->runs, of_time);
	return options->time_ns
		       ? of_time
		       : fmin(turns / LEAST_TURNS, (double)spent_ns / XP_COMPARE_DEFAULT_TIME_NS);
}

static const char *ending(struct xp_contest *contest, double done)
{
	if (contest->interrupted)
		return "interrupt";
	if (done >= 1)
		return contest->trial.turns == (size_t)contest->options->runs ? "runs" : "time";
	contest->trial.ends_early = !contest->options->runs && is_precise(contest);
	return contest->trial.ends_early ? "precision" : NULL;
}

struct xp_error *xp_contest_measure(struct xp_contest *contest, struct xp_compare_options *options)
{
	XP_AUTO(runner_deinit)
	struct runner runner = { .contest = contest, .events = &options->events.list };

	contest->trial.commands = contest->commands.count;
	XP_TRY(plan(&runner, options));
	for (int turn = 0; turn < options->warmup && !contest->interrupted; turn++) {
		xp_contest_show_progress(contest, "Warming up", (size_t)turn,
					 (double)turn / options->warmup);
		XP_TRY(run_turn(&runner, true));
	}

	const uint64_t start_ns = xp_now_ns();

	for (double done = 0; !contest->ending; contest->ending = ending(contest, done)) {
		xp_contest_show_progress(contest, "Measuring", contest->trial.turns, done);
		XP_TRY(run_turn(&runner, false));
		if (contest->trial.turns == 1 && options->measure)
			XP_TRY(put_first(contest, options->measure));
		done = share_done(contest, xp_now_ns() - start_ns);
	}
	return NULL;
}
