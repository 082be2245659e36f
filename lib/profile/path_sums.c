#include "path_sums.h"

#include "xperf/profile/access.h"

const struct xp_time_spans *xp_path_waiting(const struct xp_critical_path *path, uint32_t tid)
{
	static const struct xp_time_spans never;
	const struct xp_path_thread *thread = xp_map_find(&path->threads, tid);

	return thread ? &thread->waiting : &never;
}

static uint64_t take(struct xp_profile *profile, const struct xp_path_thread *thread, uint64_t ns)
{
	const struct xp_critical_path *path = profile->options.path;

	xp_vec_resize(&profile->path_counted_ns, path->threads.count);

	uint64_t *counted = &profile->path_counted_ns.items[thread - path->threads.items];

	ns = XP_MIN(ns, thread->running_ns - *counted);
	*counted += ns;
	return ns;
}

uint64_t xp_path_take_running(struct xp_profile *profile, const struct xp_sample_head *sample,
			      uint64_t ns)
{
	const struct xp_path_thread *thread =
		xp_map_find(&profile->options.path->threads, sample->tid);

	return thread && xp_time_spans_contain(&thread->running, sample->time)
		       ? take(profile, thread, ns)
		       : 0;
}

/* As of the thread's last time on the path: most often it is missed while it exits. */
static void add_unsampled(struct xp_profile *profile, const struct xp_path_thread *thread,
			  uint32_t stack, uint64_t ns)
{
	const uint64_t time = xp_vec_last(&thread->running).end;
	const struct xp_thread_state *state =
		xp_machine_thread(profile->machine, thread->pid, thread->tid, time);
	const struct xp_bucket bucket = {
		.comm = state->comm,
		.process = state->thread->process->index,
		.thread = state->thread->index,
		.frame.object = profile->options.facets & XP_FACETS_FRAME ? XP_OBJECT_UNSAMPLED : 0,
		.extra = { [XP_FACET_CPU] = XP_NO_ID,
			   [XP_FACET_TIME] =
				   time - time % XP_MAX(profile->options.time_quantum_ns, 1),
			   [XP_FACET_STACK] = stack,
			   [XP_FACET_ACCESS] = XP_POSITION_NO_ACCESS,
			   [XP_FACET_CMDLINE] = state->space->index },
	};

	xp_profile_add_interval(profile, profile->options.wall->event.index, &bucket, ns);
	profile->path_unsampled_ns += ns;
}

void xp_path_add_unsampled(struct xp_profile *profile)
{
	uint32_t stack = XP_NO_STACK;

	XP_VEC_FOREACH(thread, &profile->options.path->threads) {
		const uint64_t ns = take(profile, thread, UINT64_MAX);

		if (!ns)
			continue;
		if (stack == XP_NO_STACK)
			stack = xp_stacks_add(
				&profile->stacks,
				(struct xp_stack){ .caller = XP_NO_STACK,
						   .frame.object = XP_OBJECT_UNSAMPLED });
		add_unsampled(profile, thread, stack, ns);
	}
}
