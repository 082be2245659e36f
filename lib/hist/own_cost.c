/* The rows in which the profiler has mostly measured itself. */
#include "fold.h"
#include "xperf/base/text.h"

#define LEAST_SHARE 5.0 /* percent */
/* A clock with a longer period is seldom the next timer due, and so costs a switch little. */
#define CHEAP_PERIOD_NS (10 * XP_NS_PER_MS)

void xp_count_own_cost(struct xp_fold *fold, const struct xp_bucket *bucket)
{
	struct xp_hist *hist = fold->hist;

	if (hist->machine->objects.all.items[bucket->frame.object].level != 'k' ||
	    bucket->extra[XP_FACET_STATE] != XP_STATE_RUNNING)
		return;

	const char *name = xp_locations_at(&hist->locations, bucket->frame)->name;

	if (xp_skip_prefix(name, "finish_task_switch"))
		fold->event->switching_period += bucket->sums.period;
	else if (xp_skip_prefix(name + strspn(name, "_"), "perf_"))
		fold->event->sampling_period += bucket->sums.period;
}

static bool has_waits(const struct xp_recording *recording)
{
	XP_VEC_FOREACH(event, &recording->events)
		if (xp_event_is_off_cpu(*event))
			return true;
	return false;
}

/* The timer of a whole CPU runs on through a switch. Samples of those always name their CPU. */
static bool restarts_at_switches(const struct xp_attr *attr)
{
	const uint64_t period =
		attr->freq ? XP_NS_PER_SEC / XP_MAX(attr->sample_freq, 1) : attr->sample_period;

	return period < CHEAP_PERIOD_NS &&
	       (attr->enable_on_exec || !(attr->sample_type & PERF_SAMPLE_CPU));
}

static double share_of(const struct xp_hist_event *event, uint64_t period)
{
	return 100.0 * (double)period / (double)XP_MAX(event->total.period, 1);
}

/* A clock cannot interrupt a switch, so all that is done in one shows where it ends. */
static void explain_switching(const struct xp_hist *hist, const struct xp_hist_event *event,
			      struct xp_notices *notices)
{
	const double share = share_of(event, event->switching_period);

	if (share < LEAST_SHARE)
		return;
	if (has_waits(hist->profile->recording))
		xp_notice(notices,
			  "finish_task_switch has %.1f%% of %s, and much of that is likely the "
			  "cost of recording each switch; for the time on the CPU, record with -F "
			  "99 and without --off-cpu",
			  share, event->event->name);
	else if (restarts_at_switches(&event->event->attr))
		xp_notice(
			notices,
			"finish_task_switch has %.1f%% of %s, and much of that may be the cost of "
			"restarting the sampling timer at each switch; -F 99 or -a avoids that",
			share, event->event->name);
}

void xp_explain_own_cost(const struct xp_hist *hist, struct xp_notices *notices)
{
	XP_VEC_FOREACH(event, &hist->events) {
		const struct xp_attr *attr = &event->event->attr;
		const bool is_time =
			xp_attr_is_clock(attr) || !strcmp(event->event->name, XP_WALL_EVENT);
		const double share = share_of(event, event->sampling_period);

		if (is_time)
			explain_switching(hist, event, notices);
		if (share >= LEAST_SHARE && (is_time || attr->type == PERF_TYPE_HARDWARE))
			xp_notice(notices,
				  "the kernel's perf_* functions have %.1f%% of %s, which is the "
				  "cost of "
				  "measuring; record fewer events, or sample less often",
				  share, event->event->name);
	}
}
