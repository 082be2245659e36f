#include "live/run.h"

#include <sys/stat.h>
#include <unistd.h>

#include "live/files.h"
#include "live/metrics.h"
#include "live/summary.h"
#include "output/message.h"
#include "xperf/base/io.h"
#include "xperf/capture/off_cpu.h"

/* The most that a kill can lose, and how soon a mapped file's build-id is read. */
#define DRAIN_INTERVAL_NS (100 * XP_NS_PER_MS)

struct run {
	struct xp_record_options *options;
	struct xp_invocation *invocation;
	struct xp_target target;
	struct xp_session *session;
	struct xp_capture *capture;
	struct xp_long_run long_run;
	struct xp_recorder *recorder;
	struct xp_record_files files;
	struct xp_strings metrics; /* their definitions */
};

static void run_deinit(struct run *run)
{
	xp_recorder_destroy(run->recorder);
	xp_record_files_deinit(&run->files);
	xp_strings_deinit(&run->metrics);
	xp_capture_destroy(run->capture);
	xp_session_destroy(run->session);
	xp_target_deinit(&run->target);
}

static bool is_fifo(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISFIFO(status.st_mode);
}

static void complete_options(struct xp_record_options *options)
{
	if (!options->output.path)
		options->output.path = "perf.data";
	options->session.stdout_to_stderr = strcmp(options->output.path, "-") == 0;
	options->capture.marks_empty_rounds |=
		options->session.stdout_to_stderr || is_fifo(options->output.path);
	xp_record_options_follow_session(options);
}

static struct xp_error *plan_long_run(struct run *run)
{
	struct xp_record_options *options = run->options;
	const uint64_t ring_bytes = options->capture.ring_pages * (uint64_t)sysconf(_SC_PAGESIZE);

	XP_TRY(xp_long_run_plan(&options->long_run, ring_bytes * run->target.cpus.count,
				&run->long_run));
	options->session.takes_sigusr2 = xp_is_in_parts(&run->long_run);
	options->capture.no_loss_totals = xp_is_in_parts(&run->long_run);
	return NULL;
}

static struct xp_error *resolve_target(struct run *run)
{
	const struct xp_record_options *options = run->options;
	bool measures_workload = run->invocation->argc;

	/* A cgroup is measured on CPUs; a workload then only sets how long. */
	XP_VEC_FOREACH(evsel, &options->events.list)
		measures_workload &= !(*evsel)->cgroup;
	return xp_target_resolve(&options->target, measures_workload, &run->invocation->notices,
				 &run->target);
}

static void show_notices(const struct run *run)
{
	xp_print_notices_unless(run->options->quiet, &run->invocation->notices);
}

static struct xp_error *prepare(struct run *run)
{
	struct xp_record_options *options = run->options;
	struct xp_notices *notices = &run->invocation->notices;
	const struct xp_recorder_settings settings = {
		.output = options->output,
		.long_run = run->long_run,
		.no_build_ids = options->capture.no_build_ids,
		.no_symbols = options->no_symbols,
		.exclude_self = options->capture.exclude_self,
		.off_cpu = options->off_cpu ? &run->target : NULL,
		.off_cpu_threshold_ns = options->off_cpu_threshold_ns,
		.command_line = run->invocation->command_line,
		.metrics = &run->metrics,
		.files = &run->files.poller.log,
	};

	XP_TRY(xp_session_create(&options->session, run->invocation, &run->session));
	XP_TRY(xp_session_prepare(run->session, &run->target));
	XP_TRY(xp_record_files_open(&run->files, options, &run->target,
				    xp_session_pid(run->session)));
	XP_TRY(xp_recorder_create(&settings, notices, &run->recorder));
	XP_TRY(xp_capture_create(&options->capture, &options->events.list, &run->target, notices,
				 &run->capture));

	struct xp_stream *stream = xp_capture_stream(run->capture);

	if (options->verbosity)
		xp_print_opened_events(stream->recording);
	XP_TRY(xp_capture_track(run->capture));
	XP_TRY(xp_recorder_begin(run->recorder, stream));
	/* After the fork, so that the workload keeps its own. */
	return xp_raise_priority(options->realtime_priority);
}

static void show_finished_files(const struct run *run)
{
	for (struct xp_finished_file file; xp_recorder_next_file(run->recorder, &file);) {
		show_notices(run);
		if (!run->options->quiet)
			xp_print_record_summary(&file);
		free(file.path);
	}
}

static struct xp_error *drain(struct run *run)
{
	XP_TRY(xp_record_files_store(&run->files, run->recorder));
	xp_capture_collect(run->capture);
	return xp_recorder_drain(run->recorder);
}

static uint64_t next_switch_ns(const struct run *run)
{
	const uint64_t period = run->options->long_run.switch_ns;

	return period ? xp_next_tick(xp_session_start_ns(run->session), period) : XP_NO_DEADLINE;
}

static struct xp_error *switch_files(struct run *run)
{
	xp_file_poller_poll(&run->files.poller);
	XP_TRY(drain(run));
	return xp_recorder_switch(run->recorder);
}

static bool has_reached_max_size(const struct run *run)
{
	const uint64_t limit = run->options->long_run.max_bytes;

	if (!limit || run->long_run.window_bytes || xp_recorder_totals(run->recorder).bytes < limit)
		return false;
	show_notices(run);
	xp_notice(&run->invocation->notices, "stopped early: the recording has reached --max-size");
	xp_print_notices(&run->invocation->notices);
	return true;
}

static struct xp_error *record_until_end(struct run *run)
{
	uint64_t switch_ns = next_switch_ns(run);
	size_t count;
	struct pollfd *wakeups = xp_capture_wakeups(run->capture, &count);

	while (!has_reached_max_size(run)) {
		const uint64_t timer = XP_MIN(run->files.next_poll_ns, switch_ns);
		const uint64_t deadline = XP_MIN(xp_now_ns() + DRAIN_INTERVAL_NS, timer);
		const enum xp_wake wake = xp_session_wait(run->session, deadline, wakeups, count);

		if (wake == XP_WAKE_END)
			return NULL;
		if (wake == XP_WAKE_ENABLE || wake == XP_WAKE_DISABLE) {
			XP_TRY(xp_capture_enable(run->capture, wake == XP_WAKE_ENABLE));
			if (wake == XP_WAKE_DISABLE)
				xp_capture_collect(run->capture);
			XP_TRY(xp_recorder_enable(run->recorder, wake == XP_WAKE_ENABLE));
			xp_file_poller_enable(&run->files.poller, wake == XP_WAKE_ENABLE);
		}
		xp_record_files_tick(&run->files);
		if (xp_session_take_sigusr2(run->session) || xp_now_ns() >= switch_ns) {
			XP_TRY(switch_files(run));
			switch_ns = next_switch_ns(run);
		} else {
			XP_TRY(drain(run));
		}
		show_finished_files(run);
	}
	return NULL;
}

static void conclude(const struct run *run)
{
	const struct xp_capture_totals captured = xp_capture_totals(run->capture);
	const struct xp_recorder_totals recorded = xp_recorder_totals(run->recorder);

	show_notices(run);
	xp_notice_losses(&run->invocation->notices, &captured, recorded.samples);
	xp_print_notices(&run->invocation->notices);
	show_finished_files(run);
}

struct xp_error *xp_record_run(struct xp_record_options *options, struct xp_invocation *invocation)
{
	XP_AUTO(run_deinit) struct run run = { .options = options, .invocation = invocation };

	XP_TRY(xp_record_options_check(options));
	complete_options(options);
	XP_TRY(xp_record_plan_metrics(options, &run.metrics));
	XP_TRY(resolve_target(&run));
	XP_TRY(plan_long_run(&run));
	if (options->off_cpu)
		XP_TRY(xp_sampling_add_off_cpu(&options->capture.sampling, &options->events.list,
					       &run.target, &invocation->notices));
	XP_TRY(xp_sampling_add_default(&options->events.list, &invocation->notices));
	XP_TRY(xp_record_files_plan(&run.files, options, &run.target));
	if (options->events.dry_run)
		return xp_record_dry_run(options, &run.target);
	if (run.metrics.count)
		xp_record_adapt_metrics(options, &run.target);
	XP_TRY(prepare(&run));
	show_notices(&run);
	xp_file_poller_enable(&run.files.poller, !options->capture.starts_disabled);
	XP_TRY(xp_capture_start(run.capture));
	XP_TRY(xp_session_start(run.session));
	XP_TRY(xp_recorder_commit(run.recorder));
	XP_TRY(xp_recorder_enable(run.recorder, !options->capture.starts_disabled));
	XP_TRY(record_until_end(&run));
	xp_capture_stop(run.capture);
	xp_file_poller_enable(&run.files.poller, false);
	XP_TRY(xp_record_files_store(&run.files, run.recorder));
	XP_TRY(xp_recorder_finish(run.recorder));
	xp_session_finish(run.session, NULL);
	conclude(&run);
	return NULL;
}
