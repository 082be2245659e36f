#include "live/loop.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>

#include "live/metrics.h"
#include "live/probes.h"
#include "output/escape.h"
#include "output/guard.h"
#include "xperf/capture/off_cpu.h"
#include "xperf/system/cgroups.h"

#define FILE_PATIENCE_NS (10 * XP_NS_PER_MS)

void xp_loop_deinit(struct xp_loop *loop)
{
	xp_runtimes_deinit(&loop->runtimes);
	xp_file_poller_close(&loop->poller);
	xp_capture_destroy(loop->capture);
	xp_session_destroy(loop->session);
	xp_evlist_deinit(&loop->files);
	xp_cgroup_watch_deinit(&loop->cgroup_watch);
	xp_strings_deinit(&loop->cgroups);
	xp_strings_deinit(&loop->cgroup_directories);
	xp_strings_deinit(&loop->metrics);
	xp_target_deinit(&loop->target);
	xp_vec_deinit(&loop->polls);
}

static struct xp_error *plan_files(struct xp_loop *loop)
{
	XP_AUTO(xp_cgroups_deinit) struct xp_cgroups hierarchy = { 0 };

	XP_VEC_FOREACH(evsel, loop->events) {
		if (!(*evsel)->cgroup)
			continue;
		if (!hierarchy.mount)
			XP_TRY(xp_cgroups_init(&hierarchy));
		XP_AUTO_FREE char *directory = xp_cgroups_directory(&hierarchy, (*evsel)->cgroup);

		if (xp_strings_contain(&loop->cgroups, (*evsel)->cgroup))
			continue;
		xp_vec_push(&loop->cgroups, xp_strdup((*evsel)->cgroup));
		xp_vec_push(&loop->cgroup_directories, XP_TAKE(directory));
	}

	const struct xp_file_scope example =
		xp_file_scope_example(&loop->target, &loop->cgroup_directories);

	XP_TRY(xp_file_options_append(&loop->options->files, &example, &loop->files));
	xp_guard_watched_files(&loop->files, &loop->target);
	return NULL;
}

static struct xp_error *plan_off_cpu(struct xp_loop *loop, struct xp_live_options *options)
{
	if (!xp_events_share_cgroup(&options->events))
		return xp_error_remedy(
			xp_error_new("--off-cpu needs all events in the same cgroup"),
			"give -G the cgroup above them, or use -a; then report with -s cgroup");
	return xp_sampling_add_off_cpu(&options->capture.sampling, loop->events, &loop->target,
				       &loop->invocation->notices);
}

struct xp_error *xp_loop_plan(struct xp_loop *loop, struct xp_live_options *options,
			      struct xp_invocation *invocation)
{
	struct xp_notices *notices = &invocation->notices;
	/* A cgroup is measured on CPUs; a workload then only sets how long. */
	const bool measures_workload =
		invocation->argc && !xp_events_have_cgroups(&options->events);

	loop->options = options;
	loop->invocation = invocation;
	loop->events = &options->events.list;
	loop->first_metric_event = loop->events->count;
	loop->deadline_ns = XP_NO_DEADLINE;
	XP_TRY(xp_live_options_check(options));
	XP_TRY(xp_target_resolve(&options->target, measures_workload, notices, &loop->target));
	XP_TRY(xp_runtimes_plan(&loop->runtimes, options, &loop->target, invocation));
	XP_TRY(xp_live_plan_metrics(options, &loop->target, &loop->metrics));
	if (options->capture.sampling.off_cpu)
		XP_TRY(plan_off_cpu(loop, options));
	XP_TRY(xp_sampling_add_default(loop->events, notices, &loop->clock_by_default));
	XP_TRY(xp_prepare_probes(&options->events, &loop->target, invocation));
	xp_events_apply_cgroups(&options->events);
	return plan_files(loop);
}

struct xp_error *xp_loop_print_plan(struct xp_loop *loop)
{
	XP_TRY(xp_file_options_append(&loop->options->files, NULL, loop->events));
	xp_print_dry_run(loop->events, &loop->target.cpus);
	return NULL;
}

static struct xp_error *open_files(struct xp_loop *loop)
{
	const struct xp_file_poller_options options = {
		.target = &loop->target,
		.workload = xp_session_pid(loop->session),
		.starts_at_once = !xp_session_starts_disabled(loop->session),
		.cgroup_directories = &loop->cgroup_directories,
		.interval_ns = xp_file_options_interval_ns(&loop->options->files),
		.logs = true,
		.clock = xp_sampling_clock(&loop->options->capture.sampling),
		.signal_ns = xp_session_signal_ns,
		.context = loop->session,
	};

	return xp_file_poller_open(&loop->poller, &loop->files, &options,
				   &loop->invocation->notices);
}

static void print_opened_events(const struct xp_recording *recording)
{
	XP_VEC_FOREACH(event, &recording->events) {
		const struct xp_attr *attr = &(*event)->attr;

		xp_print_escaped(stderr,
				 "%s: type %" PRIu32 ", config 0x%" PRIx64 ", %s %" PRIu64
				 ", precise_ip %d, sample_type 0x%" PRIx64 ", %zu descriptors",
				 (*event)->name, attr->type, attr->config,
				 attr->freq ? "frequency" : "period", attr->sample_period,
				 (int)attr->precise_ip, attr->sample_type, (*event)->ids.count);
	}
}

static struct xp_error *open_capture(struct xp_loop *loop)
{
	struct xp_capture_options options = loop->options->capture;
	struct xp_notices *notices = &loop->invocation->notices;

	options.starts_disabled = xp_session_starts_disabled(loop->session);
	options.may_pause |= options.starts_disabled || loop->options->session.control;
	options.delays = loop->consumer->only_stores ? XP_DELAYS_AT_MAPPINGS : XP_DELAYS_ANY_TIME;
	options.marks_empty_rounds |= loop->consumer->low_latency;
	if (loop->metrics.count && !options.sampling.no_inherit)
		xp_live_adapt_metrics(loop->events, loop->first_metric_event, &loop->target,
				      notices);
	XP_TRY(xp_capture_create(&options, loop->events, &loop->target, notices, &loop->capture));
	loop->stream = xp_capture_stream(loop->capture);
	if (loop->options->verbosity)
		print_opened_events(loop->stream->recording);
	return NULL;
}

struct xp_error *xp_loop_open(struct xp_loop *loop, const struct xp_consumer *consumer,
			      void *context)
{
	loop->consumer = consumer;
	loop->context = context;
	XP_TRY(xp_session_create(&loop->options->session, loop->invocation, &loop->session));
	XP_TRY(xp_session_prepare(loop->session, &loop->target));
	XP_TRY(open_files(loop));
	xp_cgroup_watch_init(&loop->cgroup_watch, &loop->cgroup_directories);
	return open_capture(loop);
}

void xp_loop_describe_host(struct xp_loop *loop)
{
	struct xp_recording *recording = loop->stream->recording;

	xp_env_describe_host(&recording->env, loop->invocation->command_line);
	xp_env_set_clock(&recording->env, xp_sampling_clock(&loop->options->capture.sampling));
	XP_VEC_FOREACH(metric, &loop->metrics)
		xp_vec_push(&recording->metrics, xp_strdup(*metric));
}

static struct xp_error *raise_priority(int priority)
{
	const struct sched_param parameter = { .sched_priority = priority };

	if (!priority || sched_setscheduler(0, SCHED_FIFO, &parameter) == 0)
		return NULL;
	return xp_error_remedy(xp_error_os(errno, "taking real-time priority %d", priority),
			       "that needs CAP_SYS_NICE, or a higher 'ulimit -r'");
}

static void collect(struct xp_loop *loop)
{
	loop->collected_ns = xp_now_ns();
	xp_capture_collect(loop->capture);
	if (loop->consumer->low_latency)
		xp_capture_collect(loop->capture);
}

struct xp_error *xp_loop_start(struct xp_loop *loop)
{
	XP_TRY(xp_capture_track(loop->capture));
	if (loop->consumer->low_latency)
		collect(loop);
	if (loop->consumer->begin)
		XP_TRY(loop->consumer->begin(loop->context));
	/* This late, so that neither the workload nor the consumer's threads inherit it. */
	XP_TRY(raise_priority(loop->options->realtime_priority));
	loop->enabled = !xp_session_starts_disabled(loop->session);
	xp_file_poller_enable(&loop->poller, loop->enabled);
	XP_TRY(xp_capture_start(loop->capture));
	XP_TRY(xp_session_start(loop->session));
	xp_file_poller_start_timer(&loop->poller, xp_session_start_ns(loop->session));
	return NULL;
}

struct xp_error *xp_loop_drain(struct xp_loop *loop)
{
	collect(loop);
	return loop->consumer->drain(loop->context);
}

void xp_loop_poll_files(struct xp_loop *loop)
{
	xp_file_poller_poll(&loop->poller, FILE_PATIENCE_NS);
}

static void follow_cgroups(struct xp_loop *loop)
{
	struct xp_notices *notices = &loop->invocation->notices;
	XP_AUTO_VEC struct xp_cgroup_indexes remade =
		xp_cgroup_watch_check(&loop->cgroup_watch, notices);

	XP_VEC_FOREACH(index, &remade)
		xp_notice_error(notices,
				xp_capture_reopen(loop->capture, loop->cgroups.items[*index],
						  loop->enabled));
}

struct xp_error *xp_loop_enable(struct xp_loop *loop, bool enabled)
{
	XP_TRY(xp_capture_enable(loop->capture, enabled));
	loop->enabled = enabled;
	xp_file_poller_enable(&loop->poller, enabled);
	if (!enabled)
		collect(loop);
	return loop->consumer->enable ? loop->consumer->enable(loop->context, enabled) : NULL;
}

static struct xp_error *end(struct xp_loop *loop)
{
	const struct xp_consumer *consumer = loop->consumer;

	loop->ended = true;
	/* What such a consumer looks up in /proc is true only of records that are fresh. */
	if (consumer->low_latency)
		XP_TRY(xp_loop_drain(loop));
	loop->collected_ns = xp_now_ns();
	follow_cgroups(loop);
	xp_capture_stop(loop->capture);
	xp_runtimes_stop(&loop->runtimes);
	/* A workload that has had its time does not run on while slow files are waited for. */
	if (!xp_file_poller_stop(&loop->poller))
		xp_session_end_workload(loop->session);
	xp_file_poller_finish(&loop->poller);
	XP_TRY((consumer->finish ?: consumer->drain)(loop->context));
	xp_runtimes_conclude(&loop->runtimes);
	xp_session_finish(loop->session, NULL);
	return NULL;
}

static enum xp_wake wait_once(struct xp_loop *loop, struct pollfd *input)
{
	const uint64_t drain_ns = xp_now_ns() + loop->consumer->drain_interval_ns;
	const uint64_t watch_ns = XP_MIN(loop->poller.due_ns, loop->cgroup_watch.due_ns);
	const uint64_t timer_ns = XP_MIN(loop->deadline_ns, watch_ns);
	size_t count;
	struct pollfd *wakeups = xp_capture_wakeups(loop->capture, &count);

	xp_vec_resize(&loop->polls, count + 1);

	struct pollfd *polls = loop->polls.items;

	memcpy(polls, wakeups, count * sizeof(*polls));
	polls[count] = input ? *input : (struct pollfd){ .fd = -1 };

	const enum xp_wake wake =
		xp_session_wait(loop->session, XP_MIN(drain_ns, timer_ns), polls, count + 1);

	memcpy(wakeups, polls, count * sizeof(*polls));
	if (input)
		*input = polls[count];
	return wake;
}

struct xp_error *xp_loop_step(struct xp_loop *loop, struct pollfd *input)
{
	const enum xp_wake wake = loop->must_end ? XP_WAKE_END : wait_once(loop, input);

	if (wake == XP_WAKE_END)
		return end(loop);
	if (wake == XP_WAKE_ENABLE || wake == XP_WAKE_DISABLE)
		XP_TRY(xp_loop_enable(loop, wake == XP_WAKE_ENABLE));
	xp_file_poller_tick(&loop->poller);
	xp_runtimes_check(&loop->runtimes);
	if (xp_now_ns() >= loop->cgroup_watch.due_ns)
		follow_cgroups(loop);
	return xp_loop_drain(loop);
}

struct xp_error *xp_loop_run(struct xp_loop *loop)
{
	while (!loop->ended)
		XP_TRY(xp_loop_step(loop, NULL));
	return NULL;
}
