#include "live/record.h"

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO_RECORD_OPTIONS struct xp_record_options options = { 0 };
	const struct xp_option table[] = {
		XP_OPT_HEADING("Events"),
		XP_OPT_EVENTS(&options.live.events),
		XP_OPT_RECORD(&options),
		XP_OPT_END,
	};

	xp_record_options_init(&options, &invocation->notices);
	XP_TRY(xp_options_parse(table, XP_OPERANDS_COMMAND, invocation));
	return xp_record_run(&options, invocation);
}

const struct xp_command xp_command_record = {
	.name = "record",
	.summary = "Sample a command, running threads or CPUs into perf.data",
	.usage = "[OPTIONS] [--] [COMMAND [ARGS...]]",
	.failure_status = XP_EXIT_OWN_FAILURE,
	.run = run,
};
