/* What measured and recorded turns have in common. */
#include <sys/random.h>
#include <unistd.h>

#include "cmd/compare/compare.h"

size_t *xp_contest_shuffle(const struct xp_contest *contest)
{
	size_t *order = XP_NEW_ARRAY(size_t, contest->commands.count);

	for (size_t i = 1; i < contest->commands.count; i++) {
		uint64_t random;

		if (getrandom(&random, sizeof(random), GRND_NONBLOCK) != sizeof(random))
			random = xp_hash_mix(xp_hash_mix(0, xp_now_ns()), i);

		const size_t place = random % (i + 1);

		order[i] = order[place];
		order[place] = i;
	}
	return order;
}

static struct xp_error *with_output_hint(const struct xp_contest *contest, struct xp_error *error)
{
	return contest->options->shows_output
		       ? error
		       : xp_error_remedy(error, "--show-output shows what it printed");
}

struct xp_error *xp_contest_hook(struct xp_contest *contest, struct xp_session *session,
				 const char *option, const char *command)
{
	XP_AUTO_ERROR struct xp_error *error =
		command ? xp_session_run_shell(session, command) : NULL;

	contest->interrupted |= xp_session_signal_ns(session) != 0;
	if (contest->interrupted)
		return NULL;
	return with_output_hint(contest, xp_error_context(XP_TAKE(error), "%s", option));
}

struct xp_error *xp_contest_check_run(struct xp_contest *contest, struct xp_contender *command,
				      int status)
{
	if (!status || contest->interrupted)
		return NULL;
	command->failures++;
	if (contest->options->ignores_failure)
		return NULL;
	contest->invocation->status = status;
	return xp_error_remedy(
		xp_error_new("'%s' ended with status %d", command->text, status),
		"%s--ignore-failure measures it all the same",
		contest->options->shows_output ? "" : "--show-output shows what it printed; ");
}

/* It shows no result so far: whoever stopped at one that they liked would spoil the intervals. */
void xp_contest_show_progress(struct xp_contest *contest, const char *activity, size_t turns,
			      double done)
{
	XP_AUTO_FREE char *label = xp_format("%s, turn %zu", activity, turns + 1);

	/* A slow command should not leave the screen blank for its whole first turn. */
	if (!contest->progress.next_draw_ns && isatty(STDERR_FILENO))
		contest->progress.next_draw_ns = 1;
	contest->progress.label = label;
	xp_progress_update(&contest->progress, (uint64_t)(1000 * done), 1000);
	contest->progress.label = NULL;
}
