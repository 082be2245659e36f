/* Pairs the waits as they come out of the rings, so that no file is written. */
#include "cmd/lock/contention.h"
#include "cmd/lock/record.h"
#include "output/message.h"
#include "xperf/base/io.h"

#define DRAIN_INTERVAL_NS (100 * XP_NS_PER_MS)

struct xp_lock_live {
	struct xp_evlist events;
	struct xp_target target;
	struct xp_session *session;
	struct xp_capture *capture;
};

void xp_lock_live_destroy(struct xp_lock_live *live)
{
	if (!live)
		return;
	xp_capture_destroy(live->capture);
	xp_session_destroy(live->session);
	xp_target_deinit(&live->target);
	xp_evlist_deinit(&live->events);
	free(live);
}

/* A sleeper may wake on any CPU, so all are watched, and -C only chooses among the waits. */
static struct xp_error *resolve_target(struct xp_contention *contention)
{
	struct xp_invocation *invocation = contention->invocation;
	struct xp_target_spec spec = contention->target;

	if (spec.cpus) {
		XP_AUTO(xp_target_deinit) struct xp_target online = { 0 };

		XP_TRY(xp_target_resolve(&(struct xp_target_spec){ .cpus = spec.cpus }, false, NULL,
					 &online));
	}
	spec.all_cpus |= spec.cpus && !spec.pids.count && !spec.tids.count;
	spec.cpus = NULL;
	return xp_target_resolve(&spec, invocation->argc, &invocation->notices,
				 &contention->measuring->target);
}

/* Samples hold no more than the question needs, as the waiter pays for them. */
static struct xp_error *open_events(struct xp_contention *contention)
{
	struct xp_lock_live *live = contention->measuring;
	struct xp_invocation *invocation = contention->invocation;
	const struct xp_lock_facets facets = contention->waits.options.facets;
	const bool delayed = contention->session_options.delay_ms;
	const struct xp_capture_settings settings = {
		.sampling = { .period = 1, .only_kernel_chains = true, .cgroups = facets.cgroup },
		.ring_pages = contention->ring_pages,
		.starts_disabled = delayed,
		.may_pause = delayed,
		.skip_mappings = true,
		.skip_tasks = !facets.thread,
	};

	XP_TRY(xp_lock_events_add(&live->events, &invocation->notices));
	if (facets.stack)
		live->events.items[0]->sampling.max_stack =
			contention->max_stack ?: XP_LOCK_STACK_DEPTH;
	XP_TRY(xp_session_create(&contention->session_options, invocation, &live->session));
	XP_TRY(xp_session_prepare(live->session, &live->target));
	return xp_capture_create(&settings, &live->events, &live->target, &invocation->notices,
				 &live->capture);
}

static struct xp_error *drain(struct xp_lock_waits *waits)
{
	for (bool more = true; more;)
		XP_TRY(xp_lock_waits_step(waits, &more));
	return NULL;
}

static struct xp_error *measure_until_end(struct xp_lock_live *live, struct xp_lock_waits *waits)
{
	size_t count;
	struct pollfd *wakeups = xp_capture_wakeups(live->capture, &count);

	for (;;) {
		const enum xp_wake wake = xp_session_wait(
			live->session, xp_now_ns() + DRAIN_INTERVAL_NS, wakeups, count);

		if (wake == XP_WAKE_END)
			return NULL;
		if (wake == XP_WAKE_ENABLE)
			XP_TRY(xp_capture_enable(live->capture, true));
		xp_capture_collect(live->capture);
		XP_TRY(drain(waits));
	}
}

struct xp_error *xp_lock_measure_live(struct xp_contention *contention)
{
	struct xp_lock_live *live = contention->measuring = XP_NEW(struct xp_lock_live);

	XP_TRY(resolve_target(contention));
	XP_TRY(open_events(contention));

	struct xp_stream *stream = xp_capture_stream(live->capture);

	xp_env_describe_host(&stream->recording->env, contention->invocation->command_line);
	XP_TRY(xp_input_attach(&contention->input, &contention->input_options, stream));
	XP_TRY(xp_lock_waits_start(&contention->waits, stream, contention->input.symbolizer));
	XP_TRY(xp_capture_track(live->capture));
	xp_print_notices(&contention->invocation->notices);
	XP_TRY(xp_capture_start(live->capture));
	XP_TRY(xp_session_start(live->session));
	XP_TRY(measure_until_end(live, &contention->waits));
	xp_capture_stop(live->capture);
	xp_session_finish(live->session, NULL);
	return drain(&contention->waits);
}
