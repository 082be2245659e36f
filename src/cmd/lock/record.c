#include "cmd/lock/record.h"

#include <errno.h>

#include "live/record.h"
#include "xperf/analysis/lock_waits.h"
#include "xperf/base/text.h"

struct xp_error *xp_lock_events_add(struct xp_evlist *list, struct xp_notices *notices)
{
	struct xp_error *error =
		xp_evlist_parse(list, XP_LOCK_BEGIN_EVENT "," XP_LOCK_END_EVENT, notices);

	if (!error || error->code != ENOENT || !xp_skip_prefix(error->message, "unknown"))
		return error;
	return xp_error_remedy(error, "the tracepoints of lock contention came with Linux 5.19");
}

/* Terms of their own keep a -c or -F, given for further events, from thinning them out. */
static struct xp_error *add_events(struct xp_event_options *events)
{
	const size_t first = events->list.count;

	if (events->cgroups.count > 1)
		return xp_error_remedy(
			xp_error_new("lock waits are recorded in one cgroup or all"),
			"record with -a, and choose with 'xperf lock contention -G'");
	XP_TRY(xp_lock_events_add(&events->list, events->notices));
	for (size_t i = first; i < events->list.count; i++)
		events->list.items[i]->sampling.period = 1;
	return NULL;
}

struct xp_error *xp_lock_record(struct xp_invocation *invocation)
{
	XP_AUTO_RECORD_OPTIONS struct xp_record_options options = { 0 };
	struct xp_call_graph *graph = &options.live.capture.sampling.call_graph;
	int depth = 0;
	const struct xp_option table[] = {
		XP_OPT_INT(0, "max-stack", &depth, 1, UINT16_MAX, "N",
			   "record so many frames (default: 8)"),
		XP_OPT_REFUSED(0, "control",
			       "a pause would join one wait's begin to another's end; use -D, "
			       "--timeout, or 'xperf lock contention --time'"),
		XP_OPT_HEADING("Further events"),
		XP_OPT_EVENTS(&options.live.events),
		XP_OPT_RECORD(&options),
		/* perf takes the options of its readers here too. */
		XP_OPT_IGNORED(0, "kallsyms", XP_VALUE_REQUIRED),
		XP_OPT_REFUSED(0, "input", "-o names the file to write"),
		XP_OPT_REFUSED(0, "dump-raw-trace", "'xperf script' lists the records afterwards"),
		XP_OPT_END,
	};

	xp_record_options_init(&options, &invocation->notices);
	options.live.capture.sampling.cgroups = true;
	graph->mode = XP_CALL_GRAPH_FP;
	XP_TRY(xp_options_parse(table, XP_OPERANDS_COMMAND, invocation));
	graph->max_stack = (uint16_t)depth ?: graph->max_stack ?: XP_LOCK_STACK_DEPTH;
	XP_TRY(add_events(&options.live.events));
	return xp_record_run(&options, invocation);
}
