/* Pairs the waits as they come out of the rings, so that no file is written. */
#include "cmd/lock/contention.h"
#include "cmd/lock/record.h"
#include "output/message.h"

/* A sleeper may wake on any CPU, so all are watched, and -C only chooses among the waits. */
static struct xp_error *watch_all_cpus(struct xp_target_spec *spec)
{
	XP_AUTO(xp_target_deinit) struct xp_target checked = { 0 };

	if (!spec->cpus)
		return NULL;
	XP_TRY(xp_target_resolve(&(struct xp_target_spec){ .cpus = spec->cpus }, false, NULL,
				 &checked));
	spec->all_cpus |= !spec->pids.count && !spec->tids.count;
	spec->cpus = NULL;
	return NULL;
}

/* Samples hold no more than the question needs, as the waiter pays for them. */
static struct xp_error *choose_events(struct xp_contention *contention)
{
	struct xp_live_options *options = &contention->live_options;
	const uint64_t facets = contention->waits_options.facets;

	options->capture.sampling = (struct xp_sampling){ .period = 1,
							  .only_kernel_chains = true,
							  .cgroups = facets & XP_FACET(CGROUP) };
	options->capture.skip_mappings = true;
	options->capture.skip_tasks = !(facets & XP_FACET(THREAD));
	XP_TRY(xp_lock_events_add(&options->events.list, options->events.notices));
	if (facets & XP_FACET(STACK))
		options->events.list.items[0]->sampling.max_stack =
			contention->max_stack ?: XP_LOCK_STACK_DEPTH;
	return NULL;
}

static struct xp_error *begin(void *context)
{
	struct xp_contention *contention = context;

	xp_print_notices(&contention->invocation->notices);
	return NULL;
}

static struct xp_error *drain(void *context)
{
	struct xp_contention *contention = context;

	for (bool more = true; more;)
		XP_TRY(xp_lock_waits_step(&contention->waits, &more));
	return NULL;
}

struct xp_error *xp_lock_measure_live(struct xp_contention *contention)
{
	static const struct xp_consumer consumer = { .drain_interval_ns = 100 * XP_NS_PER_MS,
						     .begin = begin,
						     .drain = drain };
	struct xp_loop *loop = &contention->loop;

	XP_TRY(watch_all_cpus(&contention->live_options.target));
	XP_TRY(choose_events(contention));
	XP_TRY(xp_loop_plan(loop, &contention->live_options, contention->invocation));
	XP_TRY(xp_loop_open(loop, &consumer, contention));
	xp_loop_describe_host(loop);
	XP_TRY(xp_input_attach(&contention->input, &contention->input_options, loop->stream));
	xp_symbolizer_heed_signals(contention->input.symbolizer, xp_session_signal_ns,
				   loop->session);
	XP_TRY(xp_lock_waits_init(&contention->waits, &contention->waits_options, loop->stream,
				  contention->input.symbolizer));
	XP_TRY(xp_loop_start(loop));
	return xp_loop_run(loop);
}
