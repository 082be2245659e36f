/* The runs of `xperf stat`: each opens the meter, waits through its intervals, and reads it. */
#include <unistd.h>

#include "cmd/stat/stat.h"
#include "live/counting.h"
#include "output/guard.h"
#include "xperf/count/repeats.h"
#include "xperf/data/counts.h"

/* A file that is not known to be slow may hold up an interval's output by half of it, or this. */
#define LEAST_FILE_PATIENCE_NS (10 * XP_NS_PER_MS)

struct runner {
	const struct xp_stat_options *options;
	struct xp_invocation *invocation;
	struct xp_target *target;
	struct xp_session *session;
	struct xp_meter_options meter_options;
	struct xp_meter *meter;
	struct xp_stat_output output;
	struct xp_count_setup setup;
	struct xp_count_writer *writer; /* NULL unless it records */
	struct xp_readings readings;
	struct xp_repeats repeats;
};

static void runner_deinit(struct runner *runner)
{
	xp_count_writer_destroy(runner->writer);
	xp_meter_destroy(runner->meter);
	xp_session_destroy(runner->session);
	xp_stat_output_close(&runner->output);
	xp_vec_deinit(&runner->readings);
	xp_repeats_deinit(&runner->repeats);
}

static void end_span(struct runner *runner)
{
	runner->readings.end_ns = xp_now_ns() - xp_session_start_ns(runner->session);
}

/* It follows the printing, so that counts that cannot be stored are still shown. */
static struct xp_error *store(struct runner *runner, enum xp_count_span span)
{
	return runner->writer ? xp_count_writer_add(runner->writer, span, &runner->readings) : NULL;
}

static struct xp_error *print_interval(struct runner *runner)
{
	xp_meter_interval(runner->meter, &runner->readings);
	XP_TRY(xp_stat_output_write(&runner->output, XP_SPAN_INTERVAL, &runner->readings));
	return store(runner, XP_COUNTS_INTERVAL);
}

/* Returns when the run is over. Its last interval is left to the caller. */
static struct xp_error *wait_for_end(struct runner *runner)
{
	const struct xp_stat_options *options = runner->options;
	const uint64_t interval_ns = (uint64_t)options->interval_ms * XP_NS_PER_MS;
	const uint64_t start_ns = xp_session_start_ns(runner->session);

	for (int64_t intervals = 0;;) {
		bool ended;

		XP_TRY(xp_counting_wait(runner->session, runner->meter,
					xp_next_tick(start_ns, interval_ns), &ended));
		if (ended || ++intervals == options->interval_count)
			return NULL;
		end_span(runner);
		XP_TRY(xp_meter_sample(runner->meter,
				       XP_MAX(interval_ns / 2, LEAST_FILE_PATIENCE_NS)));
		XP_TRY(print_interval(runner));
	}
}

/* Leaves the run's totals in the readings. */
static struct xp_error *measure(struct runner *runner)
{
	struct xp_session *session = runner->session;
	struct xp_workload_result result;

	XP_TRY(xp_counting_open(session, runner->meter, runner->target));
	xp_session_watch_execs(session, &runner->options->events.list,
			       !runner->options->meter.no_inherit);
	if (runner->writer)
		XP_TRY(xp_count_writer_begin(runner->writer, &runner->setup, runner->meter,
					     runner->invocation->command_line));
	XP_TRY(xp_stat_output_begin(&runner->output));
	XP_TRY(xp_counting_start(session, runner->meter));
	/* Only a workload that could be started replaces an earlier file. */
	if (runner->writer)
		XP_TRY(xp_count_writer_commit(runner->writer));
	XP_TRY(wait_for_end(runner));
	end_span(runner);
	XP_TRY(xp_counting_finish(session, runner->meter, &result));
	if (result.signal && runner->invocation->status && !xp_session_interrupted(session))
		xp_notice(&runner->invocation->notices, "%s was ended by a signal: %s",
			  runner->invocation->argv[0], strsignal(result.signal));
	if (runner->options->interval_ms)
		XP_TRY(print_interval(runner));
	xp_meter_total(runner->meter, &runner->readings);
	return NULL;
}

static struct xp_error *print_totals(struct runner *runner)
{
	const struct xp_stat_options *options = runner->options;

	if (options->interval_ms && !options->summary)
		return NULL;
	return xp_stat_output_write(&runner->output,
				    options->interval_ms ? XP_SPAN_SUMMARY : XP_SPAN_RUN,
				    &runner->readings);
}

/* A run that failed or was cut short would spoil the mean of those before it. */
static void add_to_mean(struct runner *runner, bool whole)
{
	const size_t done = runner->repeats.elapsed_ns.count;
	struct xp_notices *notices = &runner->invocation->notices;

	if (whole || !done)
		xp_repeats_add(&runner->repeats, &runner->readings);
	if (whole)
		return;
	if (runner->invocation->status && !xp_session_interrupted(runner->session))
		xp_notice(notices, "run %zu of %d ended with status %d%s", done + 1,
			  runner->options->runs, runner->invocation->status,
			  done ? ", and is left out of the mean" : ", so no more were made");
	else
		xp_notice(notices, "run %zu of %d was interrupted%s", done + 1,
			  runner->options->runs, done ? ", and is left out of the mean" : "");
}

/* Sets *last if no run may follow. */
static struct xp_error *run_once(struct runner *runner, bool *last)
{
	const struct xp_stat_options *options = runner->options;

	if (options->pre)
		XP_TRY(xp_error_context(xp_session_run_shell(runner->session, options->pre),
					"--pre"));
	if (options->sync)
		sync();
	XP_TRY(measure(runner));
	*last = runner->invocation->status || xp_session_interrupted(runner->session);
	if (options->runs > 1)
		add_to_mean(runner, !*last);
	else
		XP_TRY(print_totals(runner));
	XP_TRY(store(runner, XP_COUNTS_TOTAL));
	xp_meter_close(runner->meter);
	if (!options->post)
		return NULL;
	return xp_error_context(xp_session_run_shell(runner->session, options->post), "--post");
}

static struct xp_error *print_mean(struct runner *runner)
{
	if (!runner->repeats.elapsed_ns.count)
		return NULL;
	xp_repeats_mean(&runner->repeats, &runner->invocation->notices, &runner->readings);
	if (runner->options->table)
		runner->output.view.run_times = runner->repeats.elapsed_ns.items;
	return print_totals(runner);
}

static struct xp_error *create_writer(struct runner *runner, struct xp_stat_plan *plan)
{
	const char *path = runner->options->counts_path;

	runner->setup = (struct xp_count_setup){ plan->events, &plan->metrics, &plan->meter,
						 (uint32_t)runner->options->interval_ms };
	if (strcmp(path, "-") != 0)
		XP_TRY(xp_guard_output(path, XP_OVERWRITE_KEEPS_OLD | XP_OVERWRITE_RECORDING));
	return xp_count_writer_create(path, &runner->writer);
}

struct xp_error *xp_stat_run(const struct xp_stat_options *options, struct xp_stat_plan *plan,
			     struct xp_invocation *invocation)
{
	XP_AUTO(runner_deinit)
	struct runner runner = { .options = options,
				 .invocation = invocation,
				 .target = &plan->target };
	XP_AUTO_ERROR struct xp_error *error = NULL;
	bool last = false;

	/* Looking a path up may hang, so it comes before signals are blocked. */
	xp_guard_watched_files(plan->events, &plan->target);
	XP_TRY(xp_session_create(&options->session, invocation, &runner.session));
	XP_TRY(xp_stat_output_open(&runner.output, options, plan,
				   xp_stat_describe(&options->target, invocation, &plan->target),
				   &invocation->notices));
	if (options->counts_path)
		XP_TRY(create_writer(&runner, plan));
	runner.meter_options = plan->meter;
	runner.meter_options.signal_ns = xp_session_signal_ns;
	runner.meter_options.context = runner.session;
	XP_TRY(xp_meter_create(plan->events, &plan->target, &runner.meter_options,
			       &invocation->notices, &runner.meter));
	for (int64_t run = 0; !error && !last && (!options->runs || run < options->runs); run++)
		error = run_once(&runner, &last);
	/* The runs before a failure are still worth their results. */
	XP_TRY(print_mean(&runner));
	return XP_TAKE(error);
}
