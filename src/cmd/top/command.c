#include "cmd/top/show.h"

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(xp_top_options_deinit) struct xp_top_options options = { 0 };
	XP_AUTO(xp_top_deinit)
	struct xp_top top = { .options = &options, .invocation = invocation };

	XP_TRY(xp_top_options_parse(&options, invocation));
	XP_TRY(xp_top_plan(&top));
	if (options.record.events.dry_run)
		return xp_record_dry_run(&options.record, &top.target);
	XP_TRY(xp_top_start(&top));
	return xp_top_show(&top);
}

const struct xp_command xp_command_top = {
	.name = "top",
	.summary = "Show where samples fall, live",
	.usage = "[OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
