#include "live/record.h"

#include "cmd/sched/verbs.h"
#include "xperf/analysis/sched.h"

/* Those of perf, so that each of its verbs can read the file. */
#define EVENTS                                                                                \
	XP_SCHED_SWITCH "," XP_SCHED_RUNTIME ",sched:sched_process_fork," XP_SCHED_WAKEUP_NEW \
			"," XP_SCHED_MIGRATE "," XP_SCHED_WAKING

/* A thread's wake-up, and the switch to it, are events of other threads. */
static struct xp_error *choose_all_threads(struct xp_live_options *live)
{
	struct xp_target_spec *target = &live->target;

	if (target->pids.count || target->tids.count || target->user || live->events.cgroups.count)
		return xp_error_remedy(
			xp_error_new("a thread's delays show only in the events of all threads"),
			"record without -p, -t, -u and -G, and choose with 'xperf sched timehist "
			"-p'; or use 'xperf record --off-cpu'");
	target->all_cpus |= !target->cpus;
	return NULL;
}

struct xp_error *xp_sched_record(struct xp_invocation *invocation)
{
	XP_AUTO_RECORD_OPTIONS struct xp_record_options options = { 0 };
	const struct xp_option table[] = {
		XP_OPT_REFUSED(0, "control",
			       "a pause would join one delay's begin to another's end; use -D, "
			       "--timeout, or --time when reading"),
		XP_OPT_HEADING("Further events"),
		XP_OPT_EVENTS(&options.live.events),
		XP_OPT_RECORD(&options),
		/* perf takes the options of its readers here too. */
		XP_OPT_REFUSED(0, "input", "-o names the file to write"),
		XP_OPT_REFUSED(0, "dump-raw-trace", "'xperf script' lists the records afterwards"),
		XP_OPT_END,
	};

	xp_record_options_init(&options, &invocation->notices);
	XP_TRY(xp_options_parse(table, XP_OPERANDS_COMMAND, invocation));
	XP_TRY(choose_all_threads(&options.live));

	struct xp_evlist *list = &options.live.events.list;
	const size_t first = list->count;

	XP_TRY(xp_evlist_parse(list, EVENTS, &invocation->notices));
	/* Terms of their own keep a -c or -F, given for further events, from thinning them out. */
	for (size_t i = first; i < list->count; i++)
		list->items[i]->sampling.period = 1;
	return xp_record_run(&options, invocation);
}
