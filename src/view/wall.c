#include "view/wall.h"

struct xp_error *xp_report_wall_prepare(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_report_options *options = report->options;
	const char *rival = options->event		   ? "--event"
			    : options->branches		   ? "-b"
			    : options->memory.enabled	   ? "a memory profile"
			    : options->metrics.specs.count ? "-M"
							   : NULL;

	if (rival)
		return xp_error_remedy(
			xp_error_new("%s shows time alone, and does not go with %s",
				     options->critical_path ? "--critical-path" : "--wall", rival),
			"make two reports");
	return xp_wall_init(&report->wall, report->input.recording, notices);
}

struct state_times {
	uint64_t ns[XP_STATE_COUNT];
	uint64_t total;
	bool filtered; /* some of the event's time is in no row */
};

static struct state_times state_times_of(const struct xp_hist *hist)
{
	const uint32_t index = hist->profile->options.wall->event.index;
	const struct xp_hist_event *event = &hist->events.items[index];
	struct state_times times = { 0 };

	for (uint32_t i = 0; i < event->row_of_bucket.count; i++) {
		struct xp_bucket bucket;

		if (event->row_of_bucket.items[i] == XP_NOT_FOUND)
			continue;
		xp_profile_bucket(hist->profile, index, i, &bucket);
		times.ns[bucket.extra[XP_FACET_STATE]] += bucket.sums.period;
		times.total += bucket.sums.period;
	}
	times.filtered = times.total != event->total.period;
	return times;
}

/* Without wake-ups, the time queued is not known to be 0. */
static bool is_known(const struct xp_hist *hist, enum xp_run_state state)
{
	return state != XP_STATE_QUEUED ||
	       xp_off_cpu_has_wakeups(&hist->profile->options.wall->event);
}

void xp_report_wall_text(const struct xp_hist *hist, FILE *stream)
{
	if (!hist->profile->options.wall)
		return;

	const struct state_times times = state_times_of(hist);

	fprintf(stream, "# Wall time%s: %.3f s",
		times.filtered ? " of the chosen rows themselves" : "",
		(double)times.total / XP_NS_PER_SEC);
	for (enum xp_run_state state = 0; times.total && state < XP_STATE_COUNT; state++)
		if (is_known(hist, state))
			fprintf(stream, ", %.1f%% %s",
				100.0 * (double)times.ns[state] / (double)times.total,
				xp_run_state_name(state));
	fputc('\n', stream);
}

void xp_report_wall_json(const struct xp_hist *hist, struct xp_json *json)
{
	if (!hist->profile->options.wall)
		return;

	const struct state_times times = state_times_of(hist);

	xp_json_begin_object(json, "states");
	for (enum xp_run_state state = 0; state < XP_STATE_COUNT; state++)
		if (is_known(hist, state))
			xp_json_u64(json, xp_run_state_name(state), times.ns[state]);
	xp_json_end_object(json);
}
