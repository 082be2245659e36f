#include "cmd/trace/events.h"
#include "cmd/trace/run.h"
#include "live/run.h"

static struct xp_error *record(struct xp_invocation *invocation)
{
	XP_AUTO_RECORD_OPTIONS struct xp_record_options options = { 0 };
	const char *cgroup = NULL;
	const struct xp_option table[] = {
		XP_OPT_HEADING("Events"),
		XP_OPT_CALL('e', "event", xp_option_parse_events, &options.events, "EVENTS",
			    "events to record beside the calls"),
		XP_OPT_CALL(0, "filter", xp_option_parse_filter, &options.events, "FILTER",
			    "filter for the tracepoints of the preceding -e"),
		XP_OPT_STRING('G', "cgroup", &cgroup, "NAME",
			      "record all that runs in this cgroup"),
		XP_OPT_DRY_RUN(&options.events),
		XP_OPT_RECORD(&options),
		XP_OPT_END,
	};

	options.events.notices = &invocation->notices;
	options.capture.exclude_self = true;
	XP_TRY(xp_options_parse(table, XP_OPERANDS_COMMAND, invocation));
	XP_TRY(xp_trace_add_call_events(&options.events, &(struct xp_call_selection){ 0 }, true));
	XP_VEC_FOREACH(evsel, &options.events.list)
		(*evsel)->cgroup = cgroup ? xp_strdup(cgroup) : NULL;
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
	XP_AUTO(xp_trace_settings_deinit) struct xp_trace_settings settings = { 0 };

	if (invocation->argc && !strcmp(invocation->argv[0], "record")) {
		invocation->argc--;
		invocation->argv++;
		invocation->command = &record_verb;
		return record(invocation);
	}
	XP_TRY(xp_trace_settings_parse(&settings, invocation));
	if (!settings.input.path)
		return xp_trace_live(&settings, invocation);
	struct xp_error *error = xp_trace_recording(&settings, invocation);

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
