#include "cli/verbs.h"
#include "cmd/sched/verbs.h"

/* perf's other verbs. */
static struct xp_error *refuse_verb(const char *word)
{
	static const struct {
		const char *verb, *instead;
	} refused[] = {
		{ "map", "'xperf sched timehist -V -n' shows each switch under its CPU" },
		{ "replay", "use perf for it; perf reads xperf's recordings" },
		{ "script", "use 'xperf script'" },
		{ "stats", "use perf for it, or watch /proc/schedstat with 'xperf stat -F'" },
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(refused); i++)
		if (!strcmp(word, refused[i].verb))
			return xp_error_remedy(xp_error_new("'sched %s' is not supported", word),
					       "%s", refused[i].instead);
	return NULL;
}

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
	int first = 0;

	/* As in perf, -i FILE and flags may stand before the verb. */
	while (first < invocation->argc && invocation->argv[first][0] == '-')
		first += 1 + (!strcmp(invocation->argv[first], "-i") ||
			      !strcmp(invocation->argv[first], "--input"));
	if (first < invocation->argc)
		XP_TRY(refuse_verb(invocation->argv[first]));
	return xp_verbs_run(verbs, invocation);
}

const struct xp_command xp_command_sched = {
	.name = "sched",
	.summary = "Show how long threads waited for a CPU, and each context switch",
	.usage = "record|latency|timehist [OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
