#include "cmd/top/show.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "export/formats.h"
#include "output/message.h"
#include "tui/browser.h"

/* About how many lines a frame of text has besides its rows. */
#define LINES_AROUND_ROWS 14
#define FEWEST_ROWS 5

static bool wait_for_key(void *context, int fd)
{
	struct xp_top *top = context;

	return !(xp_top_wait(top, fd) & (POLLHUP | POLLERR | POLLNVAL)) && !top->failure &&
	       !xp_session_interrupted(top->loop.session);
}

static bool is_due(const void *top)
{
	return xp_top_frame_is_due(top);
}

static void refresh(void *top)
{
	xp_top_make_frame(top);
}

static void toggle_pause(void *context)
{
	struct xp_top *top = context;

	xp_top_pause(top, !top->paused);
}

static void toggle_zeroing(void *context)
{
	struct xp_top *top = context;

	xp_top_set_zeroing(top, !top->zeroes);
}

static void reset(void *top)
{
	xp_top_reset(top);
}

static const struct xp_feed_key keys[] = {
	{ "pf", "p f", "pause sampling, or resume", toggle_pause },
	{ "z", "z", "only the samples since the last frame, or let them decay", toggle_zeroing },
	{ "r", "r", "forget the samples so far", reset },
	{ 0 },
};

/* Without a usable terminal, the frames are still shown, as text. */
static bool browse(struct xp_top *top)
{
	const struct xp_browser_feed live = { top, wait_for_key, is_due, refresh, keys };
	struct xp_error *error = xp_browse(&top->report, &top->notices, &live);
	const bool shown = !error;

	xp_notice_error(&top->loop.invocation->notices, error);
	return shown;
}

static void fit_to_terminal(struct xp_top *top)
{
	struct xp_report_layout *layout = &top->report.layout;
	const size_t taken = LINES_AROUND_ROWS + top->loop.poller.files.count;
	struct winsize size;

	if (!layout->most_rows && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row)
		layout->most_rows = XP_MAX(size.ws_row, taken + FEWEST_ROWS) - taken;
}

static struct xp_error *print_frames(struct xp_top *top)
{
	const uint64_t wanted = (uint64_t)top->options->iterations;

	fit_to_terminal(top);
	while (!top->ended && (!wanted || top->frames < wanted)) {
		xp_print_notices(&top->loop.invocation->notices);
		xp_top_wait(top, -1);
		if (!xp_top_frame_is_due(top))
			continue;
		xp_top_make_frame(top);
		xp_report_text(&top->report);
		if (!fflush(stdout))
			continue;
		if (errno != EPIPE)
			return xp_error_os(errno, "cannot write a frame");
		/* The reader has had enough. */
		clearerr(stdout);
		break;
	}
	return NULL;
}

struct xp_error *xp_top_show(struct xp_top *top)
{
	if (!top->report.format->interactive || !browse(top))
		XP_TRY(print_frames(top));
	XP_VEC_FOREACH(text, &top->notices.texts)
		xp_notice(&top->loop.invocation->notices, "%s", *text);
	return XP_TAKE(top->failure);
}
