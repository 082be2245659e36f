#include "cmd/top/live.h"

#include <inttypes.h>
#include <unistd.h>

#include "live/metrics.h"
#include "live/summary.h"
#include "output/escape.h"
#include "xperf/base/io.h"
#include "xperf/profile/aging.h"
#include "xperf/profile/chain.h"
#include "xperf/system/privileges.h"

/* Of a sample's weight, from one frame to the next; as in perf. */
#define DECAY (7.0 / 8)
/* How soon a new binary is looked for, and a resize is noticed. */
#define LONGEST_SLEEP_NS (200 * XP_NS_PER_MS)
#define SHORTEST_DELAY_NS (10 * XP_NS_PER_MS)
/* The browser is not left empty for a whole delay. */
#define FIRST_LOOK_NS (500 * XP_NS_PER_MS)

void xp_top_deinit(struct xp_top *top)
{
	xp_report_deinit(&top->report);
	xp_notices_deinit(&top->notices);
	xp_error_destroy(top->failure);
	xp_gauges_deinit(&top->gauges);
	xp_record_files_deinit(&top->files);
	xp_capture_destroy(top->capture);
	xp_session_destroy(top->session);
	xp_target_deinit(&top->target);
	xp_vec_deinit(&top->polls);
	xp_buf_deinit(&top->lines);
	xp_strings_deinit(&top->metrics);
}

static bool names_a_cgroup(const struct xp_record_options *options)
{
	XP_VEC_FOREACH(evsel, &options->events.list)
		if ((*evsel)->cgroup)
			return true;
	return options->early_cgroups.count;
}

/* What -C and -G ask for has no such substitute, and fails with its remedy. */
static void fall_back_to_own_processes(struct xp_top *top)
{
	struct xp_target_spec *spec = &top->options->record.target;
	struct xp_privileges privileges;

	xp_privileges_read(&privileges);
	if (spec->pids.count || spec->tids.count || spec->user || spec->cpus ||
	    names_a_cgroup(&top->options->record) ||
	    xp_privileges_allow(&privileges, XP_ACCESS_CPUS))
		return;
	XP_AUTO_FREE char *remedy = xp_privileges_remedy(&privileges, XP_ACCESS_CPUS);

	snprintf(top->own_user, sizeof(top->own_user), "%u", getuid());
	spec->user = top->own_user;
	spec->all_cpus = false;
	xp_notice(&top->invocation->notices,
		  "showing only your own processes and those they start; for all, %s", remedy);
}

/* Without -e or -M, a -G is for the default event. */
static struct xp_error *give_default_a_cgroup(struct xp_record_options *options)
{
	struct xp_strings *names = &options->early_cgroups;

	if (names->count != 1 || options->events.list.count || options->metrics.specs.count)
		return NULL;
	XP_TRY(xp_sampling_add_default(&options->events.list, options->events.notices));
	XP_VEC_FOREACH(evsel, &options->events.list)
		(*evsel)->cgroup = *names->items[0] ? xp_strdup(names->items[0]) : NULL;
	xp_strings_deinit(names);
	return NULL;
}

struct xp_error *xp_top_plan(struct xp_top *top)
{
	struct xp_record_options *options = &top->options->record;
	struct xp_notices *notices = &top->invocation->notices;

	if (!options->events.dry_run)
		fall_back_to_own_processes(top);
	XP_TRY(give_default_a_cgroup(options));
	XP_TRY(xp_target_resolve(&options->target, false, notices, &top->target));
	options->target.all_cpus = top->target.kind == XP_TARGET_CPUS;
	XP_TRY(xp_record_plan_metrics(options, &top->metrics));
	XP_TRY(xp_sampling_add_default(&options->events.list, notices));
	return xp_record_files_plan(&top->files, options, &top->target);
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

static struct xp_error *open_events(struct xp_top *top)
{
	struct xp_record_options *options = &top->options->record;

	if (top->metrics.count)
		xp_record_adapt_metrics(options, &top->target);
	XP_TRY(xp_session_create(&options->session, top->invocation, &top->session));
	XP_TRY(xp_session_prepare(top->session, &top->target));
	XP_TRY(xp_record_files_open(&top->files, options, &top->target, 0));
	XP_TRY(xp_capture_create(&options->capture, &options->events.list, &top->target,
				 &top->invocation->notices, &top->capture));

	struct xp_recording *recording = xp_capture_stream(top->capture)->recording;

	if (options->verbosity)
		xp_print_opened_events(recording);
	share_call_chains(recording);
	xp_env_describe_host(&recording->env, top->invocation->command_line);
	xp_env_set_clock(&recording->env, recording->events.items[0]->attr.clockid);
	XP_VEC_FOREACH(metric, &top->metrics)
		xp_vec_push(&recording->metrics, xp_strdup(*metric));
	return xp_raise_priority(options->realtime_priority);
}

static struct xp_error *open_report(struct xp_top *top)
{
	struct xp_report *report = &top->report;
	const struct xp_report_options *options = &top->options->report;
	struct xp_stream *stream = xp_capture_stream(top->capture);

	xp_report_init(report, options, options->format);
	XP_TRY(xp_input_attach(&report->input, &options->input, stream));
	XP_TRY(xp_report_prepare(report, &top->invocation->notices));
	XP_TRY(xp_error_remedy(xp_facets_check(stream->recording, report->profile_options.facets),
			       "top does not sample that; use 'xperf record' and 'xperf report'"));
	if (report->format->prepare)
		XP_TRY(report->format->prepare(report, &top->invocation->notices));
	report->profile_options.live = true;
	report->profile =
		xp_profile_create(stream, report->input.symbolizer, &report->profile_options);
	return NULL;
}

static void fail(struct xp_top *top, struct xp_error *error)
{
	if (!error)
		return;
	xp_error_destroy(top->failure);
	top->failure = error;
	top->ended = true;
}

/*
 * A round is summed once the next has been read, which may hold its mappings. Reading that at once
 * holds nothing back from a frame, and keeps no room from the kernel.
 */
static struct xp_error *drain(struct xp_top *top)
{
	xp_capture_collect(top->capture);
	xp_capture_collect(top->capture);
	for (bool more = true; more;)
		XP_TRY(xp_profile_step(top->report.profile, &more));
	return NULL;
}

static void describe_target(const struct xp_top *top, struct xp_buf *out)
{
	const struct xp_target_spec *spec = &top->options->record.target;
	const struct xp_strings *ids = spec->tids.count ? &spec->tids : &spec->pids;
	XP_AUTO_BUF struct xp_buf text = { 0 };

	if (ids->count)
		xp_buf_printf(&text, "%s %s%s", spec->tids.count ? "thread" : "process",
			      ids->items[0], ids->count > 1 ? " and others" : "");
	else if (spec->user == top->own_user)
		xp_buf_puts(&text, "only your own processes");
	else if (spec->user)
		xp_buf_printf(&text, "user %s", spec->user);
	else
		xp_buf_printf(&text, "CPUs: %s", spec->cpus ?: "all");
	xp_escape_terminal(out, text.data);
}

static void write_lines(struct xp_top *top)
{
	const char *state = top->ended		   ? "ended"
			    : top->paused	   ? "paused"
			    : top->options->zeroes ? "zeroed each frame"
						   : "decaying";

	xp_buf_resize(&top->lines, 0);
	xp_buf_printf(&top->lines, "# Frame %" PRIu64 " at %.1f s, ", top->frames,
		      (double)(xp_now_ns() - top->start_ns) / XP_NS_PER_SEC);
	describe_target(top, &top->lines);
	xp_buf_printf(&top->lines, ", %s, lost: %" PRIu64 "\n", state,
		      xp_losses_total(&top->report.profile->machine->losses));
	xp_gauges_text(&top->gauges, &top->lines);
	top->report.live_lines = top->lines.data;
}

static void remake_rows(struct xp_top *top, double kept)
{
	struct xp_report *report = &top->report;

	xp_hist_destroy(report->hist);
	xp_profile_age(report->profile, kept);
	report->hist = xp_hist_create(report->profile, &report->query);
	write_lines(top);
	xp_notices_deinit(&top->notices);
	XP_VEC_FOREACH(text, &top->invocation->notices.texts)
		xp_notice(&top->notices, "%s", *text);
	xp_profile_notices(report->profile, &top->notices);
	xp_hist_notices(report->hist, &top->notices);
}

static uint64_t delay_ns(const struct xp_top *top)
{
	return XP_MAX((uint64_t)(top->options->delay_seconds * XP_NS_PER_SEC), SHORTEST_DELAY_NS);
}

struct xp_error *xp_top_start(struct xp_top *top)
{
	XP_TRY(open_events(top));
	XP_TRY(open_report(top));
	XP_TRY(xp_capture_track(top->capture));
	XP_TRY(drain(top));
	xp_file_poller_enable(&top->files.poller, true);
	XP_TRY(xp_capture_start(top->capture));
	XP_TRY(xp_session_start(top->session));
	top->start_ns = xp_session_start_ns(top->session);
	top->next_frame_ns = top->start_ns + (top->report.format->interactive
						      ? XP_MIN(delay_ns(top), FIRST_LOOK_NS)
						      : delay_ns(top));
	remake_rows(top, 1);
	return NULL;
}

/* The session no longer sleeps, but it still takes the signals. */
static short wait_after_end(struct xp_top *top, int fd)
{
	struct pollfd key = { .fd = fd, .events = POLLIN };

	poll(&key, 1, LONGEST_SLEEP_NS / XP_NS_PER_MS);
	xp_session_wait(top->session, 0, NULL, 0);
	return key.revents;
}

short xp_top_wait(struct xp_top *top, int fd)
{
	size_t count;
	struct pollfd *wakeups = xp_capture_wakeups(top->capture, &count);
	uint64_t deadline = XP_MIN(xp_now_ns() + LONGEST_SLEEP_NS, top->files.next_poll_ns);

	if (top->ended)
		return wait_after_end(top, fd);
	/* A frame stays due while a menu covers the rows. */
	if (!top->frame_was_announced)
		deadline = XP_MIN(deadline, top->next_frame_ns);
	xp_vec_resize(&top->polls, count + 1);
	memcpy(top->polls.items, wakeups, count * sizeof(*wakeups));
	top->polls.items[count] = (struct pollfd){ .fd = fd, .events = POLLIN };
	if (xp_session_wait(top->session, deadline, top->polls.items, count + 1) == XP_WAKE_END) {
		top->ended = true;
		top->next_frame_ns = 0;
		xp_capture_stop(top->capture);
	}
	memcpy(wakeups, top->polls.items, count * sizeof(*wakeups));
	xp_record_files_tick(&top->files);
	top->frame_was_announced = xp_top_frame_is_due(top);
	fail(top, drain(top));
	return top->polls.items[count].revents;
}

bool xp_top_frame_is_due(const struct xp_top *top)
{
	return xp_now_ns() >= top->next_frame_ns;
}

/* In a pause nothing fades, but threads still come and go. */
void xp_top_make_frame(struct xp_top *top)
{
	top->next_frame_ns =
		top->ended ? XP_NO_DEADLINE : xp_next_tick(top->start_ns, delay_ns(top));
	top->frame_was_announced = false;
	if (top->paused) {
		remake_rows(top, 1);
		return;
	}
	top->frames++;
	xp_file_poller_poll(&top->files.poller);
	xp_gauges_advance(&top->gauges, &top->files.poller);
	fail(top, drain(top));
	remake_rows(top, top->options->zeroes ? 0 : DECAY);
}

void xp_top_pause(struct xp_top *top, bool paused)
{
	if (top->ended)
		return;
	top->paused = paused;
	fail(top, xp_capture_enable(top->capture, !paused));
	xp_file_poller_enable(&top->files.poller, !paused);
	fail(top, drain(top));
	remake_rows(top, 1);
}

void xp_top_reset(struct xp_top *top)
{
	/* The first ageing spares what has come since the last frame. */
	remake_rows(top, 0);
	remake_rows(top, 0);
}

void xp_top_set_zeroing(struct xp_top *top, bool zeroes)
{
	top->options->zeroes = zeroes;
	write_lines(top);
}
