#include "cmd/trace/events.h"
#include "cmd/trace/run.h"
#include "cmd/trace/spans.h"
#include "live/record.h"

static struct xp_error *record(struct xp_invocation *invocation)
{
	XP_AUTO_RECORD_OPTIONS struct xp_record_options options = { 0 };
	struct xp_event_options *events = &options.live.events;
	XP_AUTO(xp_span_list_deinit) struct xp_span_list functions = { 0 };
	const struct xp_option table[] = {
		XP_OPT_HEADING("Events"),
		XP_OPT_CALL('e', "event", xp_option_parse_events, events, "EVENTS",
			    "events to record beside the calls"),
		XP_OPT_CALL(0, "filter", xp_option_parse_filter, events, "FILTER",
			    "filter for the tracepoints of the preceding -e"),
		XP_OPT_FUNCTION(&functions),
		XP_OPT_CALL('G', "cgroup", xp_option_parse_one_cgroup, events, "NAME",
			    "record all that runs in this cgroup"),
		XP_OPT_DRY_RUN(events),
		XP_OPT_RECORD(&options),
		XP_OPT_END,
	};

	xp_record_options_init(&options, &invocation->notices);
	options.live.capture.exclude_self = true;
	XP_TRY(xp_options_parse(table, XP_OPERANDS_COMMAND, invocation));
	XP_TRY(xp_trace_add_span_events(&functions, events));
	XP_TRY(xp_trace_add_call_events(events, &(struct xp_call_selection){ 0 }, true));
	return xp_record_run(&options, invocation);
}

static const struct xp_command record_verb = {
	.name = "trace record",
	.summary = "Record system calls into perf.data, for 'xperf trace -i'",
	.usage = "[OPTION...] [--] [COMMAND [ARG...]]",
	.failure_status = XP_EXIT_OWN_FAILURE,
	.run = record,
};

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(xp_trace_options_deinit) struct xp_trace_command_options options = { 0 };

	if (invocation->argc && !strcmp(invocation->argv[0], "record")) {
		invocation->argc--;
		invocation->argv++;
		invocation->command = &record_verb;
		return record(invocation);
	}
	XP_TRY(xp_trace_options_parse(&options, invocation));
	if (!options.input.path)
		return xp_trace_live(&options, invocation);
	struct xp_error *error = xp_trace_recording(&options, invocation);

	if (error)
		invocation->status = XP_EXIT_FAILURE;
	return error;
}

const struct xp_command xp_command_trace = {
	.name = "trace",
	.summary = "Show system calls and events as they happen",
	.usage = "[record] [OPTION...] [--] [COMMAND [ARG...]]",
	.failure_status = XP_EXIT_OWN_FAILURE,
	.run = run,
};
