#include "cmd/top/show.h"

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(xp_top_options_deinit) struct xp_top_options options = { 0 };
	XP_AUTO(xp_top_deinit) struct xp_top top = { 0 };

	XP_TRY(xp_top_options_parse(&options, invocation));
	XP_TRY(xp_loop_plan(&top.loop, &options.live, invocation));
	if (options.live.events.dry_run)
		return xp_loop_print_plan(&top.loop);
	XP_TRY(xp_top_start(&top, &options));
	return xp_top_show(&top);
}

const struct xp_command xp_command_top = {
	.name = "top",
	.summary = "Show where samples fall, live",
	.usage = "[OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
