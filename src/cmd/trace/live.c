/* Feeds a trace from the rings. */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/trace/events.h"
#include "cmd/trace/feed.h"
#include "cmd/trace/run.h"
#include "live/files.h"
#include "live/summary.h"
#include "output/message.h"
#include "xperf/base/io.h"
#include "xperf/system/readers.h"

/* The sooner a call is seen, the more /proc can still tell about it. */
#define STREAM_INTERVAL_NS (10 * XP_NS_PER_MS)
#define SUMMARY_INTERVAL_NS (200 * XP_NS_PER_MS)
/* The rest of a pipeline may start later than xperf. */
#define SECOND_LOOK_NS (300 * XP_NS_PER_MS)

struct run {
	struct xp_trace_settings *settings;
	struct xp_invocation *invocation;
	struct xp_trace_feed feed;
	struct xp_target target;
	struct xp_session *session;
	struct xp_capture *capture;
	struct xp_record_files files;
	uint64_t second_look_ns;
};

static void run_deinit(struct run *run)
{
	xp_trace_feed_deinit(&run->feed);
	xp_record_files_deinit(&run->files);
	xp_capture_destroy(run->capture);
	xp_session_destroy(run->session);
	xp_target_deinit(&run->target);
}

static struct xp_error *read_rings(struct run *run)
{
	xp_file_poller_absorb(&run->files.poller);
	for (bool more = true; more;)
		XP_TRY(xp_order_read(&run->feed.sequence.order, &more));
	return NULL;
}

/* A round is ripe once the next has been read. Reading that at once holds nothing back. */
static struct xp_error *catch_up(struct run *run)
{
	xp_capture_collect(run->capture);
	xp_capture_collect(run->capture);
	XP_TRY(read_rings(run));
	xp_trace_feed_take_ripe(&run->feed);
	return NULL;
}

static struct xp_error *drain(struct run *run)
{
	const uint64_t now = xp_now_ns();

	XP_TRY(catch_up(run));
	xp_trace_advance(run->feed.trace, now);
	return NULL;
}

/* Each line would make its reader call the kernel, and each of those calls would make a line. */
static void ignore_readers(struct run *run)
{
	XP_AUTO_VEC struct xp_tasks readers = { 0 };

	if (run->settings->only_summary || run->target.kind == XP_TARGET_WORKLOAD)
		return;
	xp_readers_of(fileno(run->feed.printer.stream), &readers);
	XP_VEC_FOREACH(reader, &readers) {
		bool is_traced = run->target.kind == XP_TARGET_CPUS;

		XP_VEC_FOREACH(task, &run->target.tasks)
			is_traced |= task->pid == reader->pid;
		xp_trace_ignore(run->feed.trace, (uint32_t)reader->pid);
		if (is_traced)
			xp_notice(&run->invocation->notices,
				  "process %d is left out, as it reads this trace; -o FILE avoids "
				  "that",
				  reader->pid);
	}
}

/* perf traces to stderr, so its users silence the command in this way. */
static void note_discarded_output(struct run *run)
{
	struct stat output, null;

	if (!run->settings->output && !fstat(STDOUT_FILENO, &output) && !stat("/dev/null", &null) &&
	    S_ISCHR(output.st_mode) && output.st_rdev == null.st_rdev)
		xp_notice(&run->invocation->notices,
			  "the trace goes to standard output, which is /dev/null; name a file with "
			  "-o, or /dev/stderr");
}

/* In a PID namespace, /proc may still be that of another. */
static bool proc_has_our_ids(void)
{
	XP_AUTO_FREE char *own = xp_format("%d", getpid());
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 && !strcmp(self, own);
}

static struct xp_error *plan(struct run *run)
{
	struct xp_trace_settings *settings = run->settings;
	struct xp_record_options *record = &settings->record;
	const struct xp_target_spec *spec = &record->target;
	struct xp_notices *notices = &run->invocation->notices;

	XP_TRY(xp_trace_plan_events(settings));
	XP_TRY(xp_target_resolve(spec, run->invocation->argc && !settings->cgroup, notices,
				 &run->target));
	XP_AUTO_VEC struct xp_cpus online = xp_cpus_online();
	const bool some_cpus = run->target.cpus.count < online.count;

	if (some_cpus && settings->traces_calls)
		xp_notice(notices,
			  "a call that moves to or from another CPU is seen in part, and may "
			  "be paired with the end of a later one");
	settings->trace.live = proc_has_our_ids();
	settings->trace.misses_threads =
		some_cpus || run->target.kind == XP_TARGET_THREADS ||
		(record->capture.sampling.no_inherit && run->target.kind != XP_TARGET_CPUS);
	record->session.stdout_to_stderr =
		settings->json && (!settings->output || !strcmp(settings->output, "-"));
	xp_record_options_follow_session(record);
	record->capture.marks_empty_rounds = true;
	record->capture.exclude_self = run->target.kind != XP_TARGET_WORKLOAD;
	return xp_record_files_plan(&run->files, record, &run->target);
}

static struct xp_error *prepare(struct run *run)
{
	struct xp_trace_settings *settings = run->settings;
	struct xp_record_options *record = &settings->record;

	XP_TRY(xp_session_create(&record->session, run->invocation, &run->session));
	XP_TRY(xp_session_prepare(run->session, &run->target));
	XP_TRY(xp_record_files_open(&run->files, record, &run->target,
				    xp_session_pid(run->session)));
	XP_TRY(xp_capture_create(&record->capture, &record->events.list, &run->target,
				 &run->invocation->notices, &run->capture));

	struct xp_stream *stream = xp_capture_stream(run->capture);

	if (record->verbosity)
		xp_print_opened_events(stream->recording);
	XP_TRY(xp_input_attach(&run->feed.input, &settings->input, stream));
	if (!settings->only_summary) {
		xp_env_describe_host(&stream->recording->env, run->invocation->command_line);
		xp_env_set_clock(&stream->recording->env, CLOCK_MONOTONIC);
	}
	XP_TRY(xp_trace_feed_open(&run->feed, stream, &run->files.poller.log, true));
	xp_trace_ignore(run->feed.trace, (uint32_t)getpid());
	ignore_readers(run);
	run->second_look_ns = xp_now_ns() + SECOND_LOOK_NS;
	XP_TRY(xp_capture_track(run->capture));
	XP_TRY(drain(run));
	if (run->target.kind == XP_TARGET_WORKLOAD && settings->trace.live &&
	    settings->trace.show && !record->capture.starts_disabled)
		xp_trace_adopt(run->feed.trace, (uint32_t)xp_session_pid(run->session),
			       record->session.stdout_to_stderr);
	return NULL;
}

static struct xp_error *enable(struct run *run, bool enabled)
{
	XP_TRY(xp_capture_enable(run->capture, enabled));
	xp_file_poller_enable(&run->files.poller, enabled);
	if (enabled)
		return NULL;
	/* What /proc says now is later than the last call that is seen. */
	const bool live = run->settings->trace.live;

	run->settings->trace.live = false;
	XP_TRY(catch_up(run));
	xp_trace_interrupt(run->feed.trace);
	run->settings->trace.live = live;
	return NULL;
}

static struct xp_error *trace_until_end(struct run *run)
{
	const uint64_t interval =
		run->settings->only_summary ? SUMMARY_INTERVAL_NS : STREAM_INTERVAL_NS;
	size_t count;
	struct pollfd *wakeups = xp_capture_wakeups(run->capture, &count);

	for (bool goes_on = true; goes_on;) {
		const uint64_t deadline = XP_MIN(xp_now_ns() + interval, run->files.next_poll_ns);
		const enum xp_wake wake = xp_session_wait(run->session, deadline, wakeups, count);

		if (wake == XP_WAKE_END)
			break;
		if (wake == XP_WAKE_ENABLE || wake == XP_WAKE_DISABLE)
			XP_TRY(enable(run, wake == XP_WAKE_ENABLE));
		if (xp_now_ns() > run->second_look_ns) {
			run->second_look_ns = XP_NO_DEADLINE;
			ignore_readers(run);
		}
		xp_record_files_tick(&run->files);
		XP_TRY(drain(run));
		XP_TRY(xp_trace_feed_flush(&run->feed, xp_trace_shown_until(run->feed.trace),
					   &goes_on));
	}
	return NULL;
}

static struct xp_error *stop(struct run *run)
{
	struct xp_notices *notices = &run->invocation->notices;

	XP_TRY(drain(run));
	const uint64_t now = xp_now_ns();

	xp_capture_stop(run->capture);
	xp_file_poller_enable(&run->files.poller, false);
	run->settings->trace.live = false;
	XP_TRY(read_rings(run));
	xp_order_finish(&run->feed.sequence.order);
	xp_trace_feed_take_ripe(&run->feed);
	xp_trace_advance(run->feed.trace, now);

	const struct xp_capture_totals totals = xp_capture_totals(run->capture);

	if (totals.lost)
		xp_notice(notices,
			  "lost %" PRIu64 " events, with ring buffers of %" PRIu64
			  " KiB; raise -m, or choose fewer calls with -e",
			  totals.lost, totals.ring_bytes / 1024);
	if (!run->settings->only_summary)
		xp_order_notices(&run->feed.sequence.order, notices);
	return xp_trace_feed_conclude(&run->feed, totals.lost);
}

struct xp_error *xp_trace_live(struct xp_trace_settings *settings, struct xp_invocation *invocation)
{
	XP_AUTO(run_deinit)
	struct run run = {
		.settings = settings,
		.invocation = invocation,
		.feed = { .settings = settings, .invocation = invocation },
	};
	struct xp_record_options *record = &settings->record;

	XP_TRY(plan(&run));
	if (record->events.dry_run)
		return xp_record_dry_run(record, &run.target);
	XP_TRY(prepare(&run));
	note_discarded_output(&run);
	xp_print_notices(&invocation->notices);
	xp_file_poller_enable(&run.files.poller, !record->capture.starts_disabled);
	XP_TRY(xp_capture_start(run.capture));
	XP_TRY(xp_session_start(run.session));
	XP_TRY(trace_until_end(&run));
	XP_TRY(stop(&run));
	xp_session_finish(run.session, NULL);
	return NULL;
}
