/* Feeds a trace from the rings. */
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/trace/events.h"
#include "cmd/trace/feed.h"
#include "cmd/trace/run.h"
#include "live/loop.h"
#include "output/message.h"
#include "xperf/system/procfs.h"
#include "xperf/system/readers.h"

/* The sooner a call is seen, the more /proc can still tell about it. */
#define STREAM_INTERVAL_NS (10 * XP_NS_PER_MS)
#define SUMMARY_INTERVAL_NS (200 * XP_NS_PER_MS)
/* The rest of a pipeline may start later than xperf. */
#define SECOND_LOOK_NS (300 * XP_NS_PER_MS)

struct run {
	const struct xp_trace_command_options *options;
	struct xp_notices *notices;
	struct xp_loop loop;
	struct xp_consumer consumer;
	struct xp_trace_feed feed;
	uint64_t second_look_ns;
};

static void run_deinit(struct run *run)
{
	xp_trace_feed_deinit(&run->feed);
	xp_loop_deinit(&run->loop);
}

/* Each line would make its reader call the kernel, and each of those calls would make a line. */
static void ignore_readers(struct run *run)
{
	XP_AUTO_VEC struct xp_tasks readers = { 0 }, traced = { 0 };

	if (run->options->only_summary || run->loop.target.kind == XP_TARGET_WORKLOAD)
		return;
	xp_readers_of(fileno(run->feed.printer.stream), &readers);
	if (readers.count)
		traced = xp_current_tasks(&run->loop.target);
	XP_VEC_FOREACH(reader, &readers) {
		bool is_traced = run->loop.target.kind == XP_TARGET_CPUS;

		XP_VEC_FOREACH(task, &traced)
			is_traced |= task->pid == reader->pid;
		xp_trace_ignore(run->feed.trace, (uint32_t)reader->pid);
		if (is_traced)
			xp_notice(run->notices,
				  "process %d is left out, as it reads this trace; -o FILE avoids "
				  "that",
				  reader->pid);
	}
}

/* perf traces to stderr, so its users silence the command in this way. */
static void note_discarded_output(struct run *run)
{
	struct stat output, null;

	if (!run->options->output && !fstat(STDOUT_FILENO, &output) && !stat("/dev/null", &null) &&
	    S_ISCHR(output.st_mode) && output.st_rdev == null.st_rdev)
		xp_notice(run->notices,
			  "the trace goes to standard output, which is /dev/null; name a file with "
			  "-o, or /dev/stderr");
}

static struct xp_error *take_records(struct run *run)
{
	for (bool more = true; more;)
		XP_TRY(xp_sequence_read(&run->feed.sequence, &more));
	xp_trace_feed_take_ready(&run->feed);
	return NULL;
}

static struct xp_error *begin(void *context)
{
	struct run *run = context;
	const struct xp_loop *loop = &run->loop;

	XP_TRY(take_records(run));
	xp_trace_advance(run->feed.trace, loop->collected_ns);
	if (loop->target.kind == XP_TARGET_WORKLOAD && run->feed.trace_options.live &&
	    !run->options->only_summary && !xp_session_starts_disabled(loop->session))
		xp_trace_adopt(run->feed.trace, (uint32_t)xp_session_pid(loop->session),
			       loop->options->session.stdout_to_stderr);
	note_discarded_output(run);
	xp_print_notices(run->notices);
	return NULL;
}

static struct xp_error *drain(void *context)
{
	struct run *run = context;
	bool goes_on;

	if (run->loop.collected_ns > run->second_look_ns) {
		run->second_look_ns = XP_NO_DEADLINE;
		ignore_readers(run);
	}
	XP_TRY(take_records(run));
	xp_trace_advance(run->feed.trace, run->loop.collected_ns);
	XP_TRY(xp_trace_feed_flush(&run->feed, xp_trace_shown_until(run->feed.trace), &goes_on));
	run->loop.must_end |= !goes_on;
	xp_print_notices(run->notices);
	return NULL;
}

static struct xp_error *enable(void *context, bool enabled)
{
	struct run *run = context;

	if (enabled)
		return NULL;
	/* Calls that were not seen may have changed what /proc says. */
	run->feed.trace_options.live = false;
	XP_TRY(take_records(run));
	xp_trace_interrupt(run->feed.trace);
	run->feed.trace_options.live = run->options->trace.live;
	return NULL;
}

static struct xp_error *finish(void *context)
{
	struct run *run = context;
	const struct xp_capture_totals totals = xp_capture_totals(run->loop.capture);

	run->feed.trace_options.live = false;
	XP_TRY(take_records(run));
	xp_sequence_finish(&run->feed.sequence);
	xp_trace_feed_take_ready(&run->feed);
	xp_trace_advance(run->feed.trace, run->loop.collected_ns);
	xp_capture_notice_losses(run->loop.capture, "events", "choose fewer calls with -e",
				 run->notices);
	if (!run->options->only_summary)
		xp_sequence_notice_late(&run->feed.sequence, run->notices);
	return xp_trace_feed_conclude(&run->feed, totals.lost);
}

static struct xp_error *plan(struct xp_loop *loop, struct xp_trace_command_options *options,
			     struct xp_invocation *invocation)
{
	struct xp_live_options *live = &options->live;
	const struct xp_target *target = &loop->target;

	XP_TRY(xp_trace_plan_events(options));
	XP_TRY(xp_loop_plan(loop, live, invocation));
	XP_AUTO_VEC struct xp_cpus online = xp_cpus_online();
	const bool some_cpus = target->cpus.count < online.count;

	if (some_cpus && options->traces_calls)
		xp_notice(&invocation->notices,
			  "a call that moves to or from another CPU is seen in part, and may "
			  "be paired with the end of a later one");
	options->trace.live = xp_proc_is_ours();
	options->trace.misses_threads =
		some_cpus || target->kind == XP_TARGET_THREADS ||
		(live->capture.sampling.no_inherit && target->kind != XP_TARGET_CPUS);
	live->session.stdout_to_stderr =
		options->json && (!options->output || !strcmp(options->output, "-"));
	live->capture.exclude_self = target->kind != XP_TARGET_WORKLOAD;
	return NULL;
}

static struct xp_error *open_trace(struct run *run)
{
	const struct xp_trace_command_options *options = run->options;

	run->consumer = (struct xp_consumer){
		.drain_interval_ns =
			options->only_summary ? SUMMARY_INTERVAL_NS : STREAM_INTERVAL_NS,
		.low_latency = true,
		.begin = begin,
		.drain = drain,
		.enable = enable,
		.finish = finish,
	};
	XP_TRY(xp_loop_open(&run->loop, &run->consumer, run));
	if (!options->only_summary)
		xp_loop_describe_host(&run->loop);
	xp_trace_feed_init(&run->feed, options, run->notices);
	XP_TRY(xp_input_attach(&run->feed.input, &options->input, run->loop.stream));
	xp_symbolizer_heed_signals(run->feed.input.symbolizer, xp_session_signal_ns,
				   run->loop.session);
	XP_TRY(xp_trace_feed_open(&run->feed, &run->loop.poller.log));
	xp_trace_ignore(run->feed.trace, (uint32_t)getpid());
	xp_trace_ignore(run->feed.trace,
			(uint32_t)(xp_file_poller_pid(&run->loop.poller) ?: getpid()));
	ignore_readers(run);
	run->second_look_ns = xp_now_ns() + SECOND_LOOK_NS;
	return NULL;
}

struct xp_error *xp_trace_live(struct xp_trace_command_options *options,
			       struct xp_invocation *invocation)
{
	XP_AUTO(run_deinit)
	struct run run = { .options = options, .notices = &invocation->notices };

	XP_TRY(plan(&run.loop, options, invocation));
	if (options->live.events.dry_run)
		return xp_loop_print_plan(&run.loop);
	XP_TRY(open_trace(&run));
	XP_TRY(xp_loop_start(&run.loop));
	return xp_loop_run(&run.loop);
}
