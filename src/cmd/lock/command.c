#include "cli/verbs.h"
#include "cmd/lock/contention.h"
#include "cmd/lock/record.h"

static const struct xp_absent_verb absent[] = {
	{ "report", "use 'xperf lock contention -l'" },
	{ "info", "use 'xperf lock contention -t'" },
	{ "script", "use 'xperf script'" },
	{ 0 },
};

static struct xp_error *run(struct xp_invocation *invocation)
{
	static const struct xp_command verbs[] = {
		{ "lock record", "Record the waits for kernel locks into perf.data",
		  "[OPTION...] [--] [COMMAND [ARG...]]", XP_EXIT_OWN_FAILURE, xp_lock_record },
		{ "lock contention", "Sum the waits of a recording, or of a command, -a or -p",
		  "[OPTION...] [--] [COMMAND [ARG...]]", XP_EXIT_FAILURE, xp_lock_contention },
		{ 0 },
	};

	XP_TRY(xp_verbs_refuse(absent, invocation));
	return xp_verbs_run(verbs, invocation);
}

const struct xp_command xp_command_lock = {
	.name = "lock",
	.summary = "Show who waits for kernel locks, by caller, thread, lock or cgroup",
	.usage = "record|contention [OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
