#include "cli/verbs.h"
#include "cmd/lock/contention.h"
#include "cmd/lock/record.h"

/* perf's other verbs. */
static struct xp_error *refuse_verb(const char *word)
{
	static const struct {
		const char *verb, *instead;
	} refused[] = {
		{ "report", "lock contention -l" },
		{ "info", "lock contention -t" },
		{ "script", "script" },
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(refused); i++)
		if (!strcmp(word, refused[i].verb))
			return xp_error_remedy(xp_error_new("'lock %s' is not supported", word),
					       "use 'xperf %s'", refused[i].instead);
	return NULL;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	static const struct xp_command verbs[] = {
		{ "lock record", "Record the waits for kernel locks into perf.data",
		  "[OPTION...] [--] [COMMAND [ARG...]]", XP_EXIT_OWN_FAILURE, xp_lock_record },
		{ "lock contention", "Sum the waits of a recording, or of a command, -a or -p",
		  "[OPTION...] [--] [COMMAND [ARG...]]", XP_EXIT_FAILURE, xp_lock_contention },
		{ 0 },
	};

	if (invocation->argc)
		XP_TRY(refuse_verb(invocation->argv[0]));
	return xp_verbs_run(verbs, invocation);
}

const struct xp_command xp_command_lock = {
	.name = "lock",
	.summary = "Show who waits for kernel locks, by caller, thread, lock or cgroup",
	.usage = "record|contention [OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
