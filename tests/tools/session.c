/* Runs a session without events and prints what happens in it, one word or fact a line. */
#include "live/session.h"

#include <stdio.h>

#include "cli/target.h"
#include "output/message.h"
#include "xperf/base/io.h"

struct plan {
	struct xp_target_spec target;
	struct xp_session_options session;
	const char *before;
	int runs, ticks;
};

static void follow(struct xp_session *session, int ticks)
{
	static const char *const names[] = {
		[XP_WAKE_DEADLINE] = "tick", [XP_WAKE_READY] = "ready",
		[XP_WAKE_ENABLE] = "enable", [XP_WAKE_DISABLE] = "disable",
		[XP_WAKE_END] = "end",
	};
	enum xp_wake wake;

	do {
		const uint64_t deadline =
			ticks ? xp_next_tick(xp_session_start_ns(session), XP_NS_PER_MS)
			      : XP_NO_DEADLINE;

		wake = xp_session_wait(session, deadline, NULL, 0);
		puts(names[wake]);
	} while (wake != XP_WAKE_END && (wake != XP_WAKE_DEADLINE || --ticks));
}

static struct xp_error *run(const struct plan *plan, struct xp_invocation *invocation)
{
	XP_AUTO(xp_target_deinit) struct xp_target target = { 0 };
	XP_AUTO_SESSION struct xp_session *session = NULL;

	XP_TRY(xp_target_resolve(&plan->target, invocation->argc, &invocation->notices, &target));
	XP_TRY(xp_session_create(&plan->session, invocation, &session));
	for (int i = 0; i < plan->runs && !xp_session_interrupted(session); i++) {
		if (plan->before)
			XP_TRY(xp_session_run_shell(session, plan->before));
		XP_TRY(xp_session_prepare(session, &target));
		XP_TRY(xp_session_start(session));
		puts("start");
		follow(session, plan->ticks);
		xp_session_finish(session, NULL);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct xp_command command = { .name = "session", .summary = "", .usage = "" };
	struct plan plan = { .runs = 1 };
	const struct xp_option options[] = {
		XP_OPT_TARGET(&plan.target),
		XP_OPT_SESSION(&plan.session),
		XP_OPT_TIMEOUT(&plan.session),
		XP_OPT_STRING(0, "before", &plan.before, "COMMAND", "run it before each run"),
		XP_OPT_INT(0, "runs", &plan.runs, 1, 100, "N", "repeat"),
		XP_OPT_INT(0, "ticks", &plan.ticks, 1, 100, "N", "finish after N deadlines"),
		XP_OPT_END,
	};
	struct xp_invocation invocation = { .command = &command,
					    .argc = argc - 1,
					    .argv = argv + 1 };
	XP_AUTO_ERROR struct xp_error *error =
		xp_options_parse(options, XP_OPERANDS_COMMAND, &invocation);

	setlinebuf(stdout);
	if (!error)
		error = run(&plan, &invocation);
	xp_print_notices(&invocation.notices);
	xp_notices_deinit(&invocation.notices);
	xp_target_spec_deinit(&plan.target);
	if (error)
		xp_print_error(error);
	return error && !invocation.status ? XP_EXIT_OWN_FAILURE : invocation.status;
}
