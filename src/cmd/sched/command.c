#include "cli/verbs.h"
#include "cmd/sched/verbs.h"

static const struct xp_absent_verb absent[] = {
	{ "map", "'xperf sched timehist -V -n' shows each switch under its CPU" },
	{ "replay", "use perf for it; perf reads xperf's recordings" },
	{ "script", "use 'xperf script'" },
	{ "stats", "use perf for it, or watch /proc/schedstat with 'xperf stat -F'" },
	{ 0 },
};

static struct xp_error *run(struct xp_invocation *invocation)
{
	static const struct xp_command verbs[] = {
		{ "sched record", "Record the scheduler's events on all CPUs into perf.data",
		  "[OPTION...] [--] [COMMAND [ARG...]]", XP_EXIT_OWN_FAILURE, xp_sched_record },
		{ "sched latency", "Sum how long each task waited for a CPU", "[OPTION...]",
		  XP_EXIT_FAILURE, xp_sched_latency },
		{ "sched timehist", "List each switch, with the wait, delay and run that it ends",
		  "[OPTION...]", XP_EXIT_FAILURE, xp_sched_timehist },
		{ 0 },
	};

	XP_TRY(xp_verbs_refuse(absent, invocation));
	return xp_verbs_run(verbs, invocation);
}

const struct xp_command xp_command_sched = {
	.name = "sched",
	.summary = "Show how long threads waited for a CPU, and each context switch",
	.usage = "record|latency|timehist [OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
