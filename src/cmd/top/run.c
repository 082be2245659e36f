/* A report that is fed from the rings, and made anew for each frame. */
#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cmd/top/gauges.h"
#include "cmd/top/top.h"
#include "export/formats.h"
#include "live/loop.h"
#include "output/escape.h"
#include "output/message.h"
#include "tui/browser.h"
#include "xperf/profile/aging.h"
#include "xperf/profile/at_hand.h"
#include "xperf/profile/chain.h"
#include "xperf/symbol/jit.h"

/* Of a sample's weight, from one frame to the next; as in perf. */
#define DECAY (7.0 / 8)
/* How soon a new binary is looked for, and a resize is noticed. */
#define LONGEST_SLEEP_NS (200 * XP_NS_PER_MS)
#define SHORTEST_DELAY_NS (10 * XP_NS_PER_MS)
/* The browser is not left empty for a whole delay. */
#define FIRST_FRAME_NS (500 * XP_NS_PER_MS)
/* How long a frame waits for a binary that is new. Few take longer, and so need a stand-in. */
#define BROWSER_PATIENCE_NS (400 * XP_NS_PER_MS)
#define TEXT_PATIENCE_NS XP_NS_PER_SEC
#define MOST_LOADING_NAMED 3
/* About how many lines a frame of text has besides its rows. */
#define LINES_AROUND_ROWS 14
#define FEWEST_ROWS 5

struct top {
	struct xp_loop loop;
	const struct xp_top_options *options;
	struct xp_report report;
	struct xp_notices notices; /* the invocation's, and those about the latest frame */
	bool paused;
	bool zeroes;		  /* a frame shows only the samples since the last */
	bool ended;		  /* by a signal, a failure, or the end of the target */
	struct xp_error *failure; /* returned at the end */
	uint64_t frames;
	bool is_complete;    /* no binary was still being read for the latest frame */
	bool has_last_frame; /* it is made again only for names that were lacking */

	struct xp_gauges gauges;
	uint64_t next_frame_ns;
	struct xp_buf lines;
};

static void top_deinit(struct top *top)
{
	xp_report_deinit(&top->report);
	xp_notices_deinit(&top->notices);
	xp_error_destroy(top->failure);
	xp_gauges_deinit(&top->gauges);
	xp_loop_deinit(&top->loop);
	xp_buf_deinit(&top->lines);
}

/* Members that are read with each sample of their leader share its stacks, as in a file. */
static void share_call_chains(struct xp_recording *recording)
{
	XP_VEC_FOREACH(event, &recording->events) {
		const struct xp_recorded_event *leader = recording->events.items[(*event)->leader];

		if (leader != *event && leader->attr.sample_type & PERF_SAMPLE_READ &&
		    xp_event_has_chains(leader))
			(*event)->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	}
}

static struct xp_error *open_report(struct top *top)
{
	struct xp_report *report = &top->report;
	const struct xp_report_options *options = &top->options->report;
	struct xp_stream *stream = top->loop.stream;

	share_call_chains(stream->recording);
	xp_loop_describe_host(&top->loop);
	xp_report_init(report, options, options->format);
	XP_TRY(xp_input_attach(&report->input, &options->input, stream));
	xp_symbolizer_go_live(report->input.symbolizer);
	XP_TRY(xp_report_prepare(report, &top->loop.invocation->notices));
	XP_TRY(xp_error_remedy(xp_facets_check(stream->recording, report->profile_options.facets),
			       "top does not sample that; use 'xperf record' and 'xperf report'"));
	if (report->format->prepare)
		XP_TRY(report->format->prepare(report, &top->loop.invocation->notices));
	report->profile_options.live = true;
	report->profile =
		xp_profile_create(stream, report->input.symbolizer, &report->profile_options);
	return NULL;
}

static void fail(struct top *top, struct xp_error *error)
{
	if (!error)
		return;
	xp_error_destroy(top->failure);
	top->failure = error;
	top->ended = true;
}

static struct xp_objects *objects_of(const struct top *top)
{
	return &top->report.profile->machine->objects;
}

static void renew_patience(struct top *top)
{
	xp_objects_wait_until(objects_of(top),
			      xp_now_ns() + (top->report.format->interactive ? BROWSER_PATIENCE_NS
									     : TEXT_PATIENCE_NS));
}

static struct xp_error *drain(void *context)
{
	struct top *top = context;

	renew_patience(top);
	for (bool more = true; more;)
		XP_TRY(xp_profile_step(top->report.profile, &more));
	return NULL;
}

static void describe_target(const struct top *top, struct xp_buf *out)
{
	const struct xp_target_spec *spec = &top->options->live.target;
	const struct xp_strings *ids = spec->tids.count ? &spec->tids : &spec->pids;
	XP_AUTO_BUF struct xp_buf text = { 0 };

	if (ids->count)
		xp_buf_printf(&text, "%s %s%s", spec->tids.count ? "thread" : "process",
			      ids->items[0], ids->count > 1 ? " and others" : "");
	else if (spec->user == top->options->own_user)
		xp_buf_puts(&text, "only your own processes");
	else if (spec->user)
		xp_buf_printf(&text, "user %s", spec->user);
	else
		xp_buf_printf(&text, "CPUs: %s", spec->cpus ?: "all");
	xp_escape_terminal(out, text.data);
}

/* Returns how many objects there are to list. */
static size_t list_loading(const struct top *top, struct xp_buf *out)
{
	size_t count = 0;

	XP_VEC_FOREACH(object, &objects_of(top)->all) {
		if (!object->lacks_details || ++count > MOST_LOADING_NAMED)
			continue;
		xp_buf_puts(out, count == 1 ? "# Still reading the " : ", the ");
		xp_buf_puts(out, object->lacks_names ? "names of " : "debug information of ");
		xp_escape_terminal(out, object->name);
	}
	if (count > MOST_LOADING_NAMED)
		xp_buf_printf(out, ", and %zu more", count - MOST_LOADING_NAMED);
	if (count)
		xp_buf_puts(out, "\n");
	return count;
}

static void write_lines(struct top *top)
{
	const char *state = top->ended	  ? "ended"
			    : top->paused ? "paused"
			    : top->zeroes ? "zeroed each frame"
					  : "decaying";

	xp_buf_resize(&top->lines, 0);
	xp_buf_printf(&top->lines, "# Frame %" PRIu64 " at %.1f s, ", top->frames,
		      (double)(xp_now_ns() - xp_session_start_ns(top->loop.session)) /
			      XP_NS_PER_SEC);
	describe_target(top, &top->lines);
	xp_buf_printf(&top->lines, ", %s, lost: %" PRIu64 "\n", state,
		      xp_losses_total(&top->report.profile->machine->losses));
	top->is_complete = !list_loading(top, &top->lines);
	xp_gauges_text(&top->gauges, &top->lines);
	top->report.live_lines = top->lines.data;
}

static void remake_rows(struct top *top, double kept)
{
	struct xp_report *report = &top->report;

	xp_hist_destroy(report->hist);
	xp_machine_follow_generated(report->profile->machine);
	xp_profile_age(report->profile, kept);
	xp_objects_retry(objects_of(top));
	renew_patience(top);
	report->hist = xp_hist_create(report->profile, &report->query);
	write_lines(top);
	xp_notices_deinit(&top->notices);
	xp_notices_add_all(&top->notices, &top->loop.invocation->notices);
	xp_profile_notices(report->profile, &top->notices);
	xp_hist_notices(report->hist, &top->notices);
}

static uint64_t delay_ns(const struct top *top)
{
	return XP_MAX((uint64_t)(top->options->delay_seconds * XP_NS_PER_SEC), SHORTEST_DELAY_NS);
}

static void schedule_frame(struct top *top, uint64_t time_ns)
{
	top->next_frame_ns = top->loop.deadline_ns = time_ns;
}

static struct xp_error *start(struct top *top)
{
	static const struct xp_consumer consumer = { .drain_interval_ns = LONGEST_SLEEP_NS,
						     .low_latency = true,
						     .begin = drain,
						     .drain = drain };

	XP_TRY(xp_loop_open(&top->loop, &consumer, top));
	XP_TRY(open_report(top));
	XP_TRY(xp_loop_start(&top->loop));

	const uint64_t first_ns = top->report.format->interactive
					  ? XP_MIN(delay_ns(top), FIRST_FRAME_NS)
					  : delay_ns(top);

	schedule_frame(top, xp_session_start_ns(top->loop.session) + first_ns);
	remake_rows(top, 1);
	return NULL;
}

static bool frame_is_due(const void *context)
{
	const struct top *top = context;

	return xp_now_ns() >= top->next_frame_ns;
}

/* Sleeps briefly, and sums what has come. Returns the revents of `fd`, which may be -1. */
static short sum_for_a_while(struct top *top, int fd)
{
	struct pollfd key = { .fd = fd, .events = POLLIN };

	if (top->ended) {
		/* A session that has ended does not sleep, but it still takes the signals. */
		poll(&key, 1, LONGEST_SLEEP_NS / XP_NS_PER_MS);
		xp_session_wait(top->loop.session, 0, NULL, 0);
		return key.revents;
	}
	fail(top, xp_loop_step(&top->loop, &key));
	if (top->loop.ended) {
		top->ended = true;
		top->next_frame_ns = 0;
	}
	/* A frame stays due while a menu covers the rows, and must not cut every sleep short. */
	if (frame_is_due(top))
		top->loop.deadline_ns = XP_NO_DEADLINE;
	return key.revents;
}

/* In a pause nothing fades, but threads still come and go. */
static void make_frame(void *context)
{
	struct top *top = context;

	const bool advances = !top->paused && !top->has_last_frame;

	schedule_frame(top, xp_next_tick(xp_session_start_ns(top->loop.session), delay_ns(top)));
	top->has_last_frame = top->ended;
	if (advances) {
		top->frames++;
		xp_loop_poll_files(&top->loop);
		xp_gauges_advance(&top->gauges, &top->loop.poller.log);
		fail(top, xp_loop_drain(&top->loop));
	}
	remake_rows(top, !advances ? 1 : top->zeroes ? 0 : DECAY);
	if (top->has_last_frame)
		schedule_frame(top,
			       top->is_complete ? XP_NO_DEADLINE : xp_now_ns() + FIRST_FRAME_NS);
}

/* No later frame will have the names, and no sample is missed now. A signal ends the wait. */
static void complete_last_frame(struct top *top)
{
	while (!top->is_complete && !xp_session_signal_ns(top->loop.session)) {
		if (xp_objects_are_loading(objects_of(top)))
			poll(NULL, 0, SHORTEST_DELAY_NS / XP_NS_PER_MS);
		else
			remake_rows(top, 1);
	}
}

static void toggle_pause(void *context)
{
	struct top *top = context;

	if (top->ended)
		return;
	top->paused = !top->paused;
	fail(top, xp_loop_enable(&top->loop, !top->paused));
	fail(top, xp_loop_drain(&top->loop));
	remake_rows(top, 1);
}

static void reset(void *top)
{
	/* The first ageing spares what has come since the last frame. */
	remake_rows(top, 0);
	remake_rows(top, 0);
}

static void toggle_zeroing(void *context)
{
	struct top *top = context;

	top->zeroes = !top->zeroes;
	write_lines(top);
}

static bool wait_for_key(void *context, int fd)
{
	struct top *top = context;

	return !(sum_for_a_while(top, fd) & (POLLHUP | POLLERR | POLLNVAL)) && !top->failure &&
	       !xp_session_interrupted(top->loop.session);
}

static const struct xp_feed_key keys[] = {
	{ "pf", "p f", "pause sampling, or resume", toggle_pause },
	{ "z", "z", "only the samples since the last frame, or let them decay", toggle_zeroing },
	{ "r", "r", "forget the samples so far", reset },
	{ 0 },
};

/* Without a usable terminal, the frames are still shown, as text. */
static bool browse(struct top *top)
{
	const struct xp_browser_feed live = { top, wait_for_key, frame_is_due, make_frame, keys };
	struct xp_error *error = xp_browse(&top->report, &top->notices, &live);
	const bool shown = !error;

	xp_notice_error(&top->loop.invocation->notices, error);
	return shown;
}

static void fit_to_terminal(struct top *top)
{
	struct xp_report_layout *layout = &top->report.layout;
	const size_t taken = LINES_AROUND_ROWS + top->loop.poller.files.count;
	struct winsize size;

	if (!layout->most_rows && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row)
		layout->most_rows = XP_MAX(size.ws_row, taken + FEWEST_ROWS) - taken;
}

static struct xp_error *print_frames(struct top *top)
{
	const uint64_t wanted = (uint64_t)top->options->iterations;

	fit_to_terminal(top);
	while (!top->ended && (!wanted || top->frames < wanted)) {
		xp_print_notices(&top->loop.invocation->notices);
		sum_for_a_while(top, -1);
		if (!frame_is_due(top))
			continue;
		make_frame(top);
		if (top->ended || top->frames == wanted)
			complete_last_frame(top);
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

struct xp_error *xp_top_run(struct xp_top_options *options, struct xp_invocation *invocation)
{
	XP_AUTO(top_deinit) struct top top = { .options = options, .zeroes = options->zeroes };

	XP_TRY(xp_loop_plan(&top.loop, &options->live, invocation));
	xp_runtimes_watch_jvms(&top.loop.runtimes, &options->live);
	if (options->live.events.dry_run)
		return xp_loop_print_plan(&top.loop);
	XP_TRY(start(&top));
	if (!top.report.format->interactive || !browse(&top))
		XP_TRY(print_frames(&top));
	xp_notices_add_all(&invocation->notices, &top.notices);
	return XP_TAKE(top.failure);
}
