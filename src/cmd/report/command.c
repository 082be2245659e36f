#include "output/guard.h"
#include "tui/report.h"
#include "view/tails.h"

static struct xp_error *take_operands(const struct xp_invocation *invocation,
				      struct xp_report_options *options)
{
	if (!invocation->argc)
		return NULL;
	/* perf would take a file's name for a symbol filter, and report on another file. */
	if (invocation->argc > 1 || strstr(invocation->argv[0], ".data") ||
	    xp_is_recording(invocation->argv[0]))
		return xp_error_remedy(
			xp_error_new("unexpected argument '%s'",
				     invocation->argv[invocation->argc - 1]),
			"name the recording with -i, in quotes if it is a glob, and a symbol with "
			"--symbol-filter");
	options->filters.symbol_part = invocation->argv[0];
	return NULL;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(xp_report_options_deinit)
	struct xp_report_options options = { .may_add_latency = true };
	const struct xp_option table[] = {
		XP_OPT_REPORT(&options),
		XP_OPT_HEADING("Single waits"),
		XP_OPT_FLAG(0, "tails", &options.tails,
			    "show each row's count, mean, median, 99th percentile and longest"),
		XP_OPT_FLAG(0, "histogram", &options.histogram,
			    "--tails, and draw the lengths of each row's waits"),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(table, XP_OPERANDS_ANYWHERE, invocation));
	XP_TRY(take_operands(invocation, &options));
	XP_TRY(xp_tails_complete_options(&options));
	return xp_report_run(&options, &invocation->notices);
}

const struct xp_command xp_command_report = {
	.name = "report",
	.summary = "Show where the samples of a recording fell",
	.usage = "[OPTION...] [SYMBOL]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
