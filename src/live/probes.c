#include "live/probes.h"

#include "xperf/count/open.h"
#include "xperf/event/probes.h"

/*
 * The kernel keeps a uprobe in a process only while an event that was made for one of its living
 * threads exists. But it swaps the events of related threads at a context switch, so one that ends
 * may take another's along, and the probe then never fires again. It does not swap those of a
 * thread that has inherited an event with PERF_SAMPLE_READ. Before Linux 6.12 that falls back to an
 * event that is not inherited, which protects only the thread itself.
 */
static void prevent_swaps(struct xp_event_options *events, pid_t tid)
{
	struct xp_attr attr = xp_timer_attr();
	const struct xp_open_request request = { &attr, "dummy", tid, .cpu = -1, .group_fd = -1 };
	struct xp_open_result result;

	attr.inherit = 1;
	attr.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	if (!xp_succeeded(xp_event_open(&request, NULL, &result)))
		return;
	xp_vec_push(&events->guards, result.fd);
	if (result.fallbacks & XP_FALLBACK_NO_INHERIT)
		xp_notice(events->notices, "before Linux 6.12, a child of the target can lose its "
					   "uprobes when a thread "
					   "or child of its own ends; -a or -G is safe from that");
}

struct xp_error *xp_prepare_probes(struct xp_event_options *events, const struct xp_target *target,
				   const struct xp_invocation *invocation)
{
	XP_AUTO_VEC struct xp_tasks tasks = { 0 };

	XP_TRY(xp_evlist_define_probes(&events->list, target, invocation->argv[0], events->dry_run,
				       events->notices));
	if (events->dry_run || target->kind == XP_TARGET_CPUS ||
	    !xp_evlist_has_uprobes(&events->list))
		return NULL;
	/* A workload inherits it from xperf. */
	if (target->kind == XP_TARGET_WORKLOAD)
		prevent_swaps(events, 0);
	else
		tasks = xp_current_tasks(target);
	XP_VEC_FOREACH(task, &tasks)
		prevent_swaps(events, task->tid);
	return NULL;
}
