#include "xperf/profile/wall.h"

const char *xp_run_state_name(enum xp_run_state state)
{
	static const char *const names[XP_STATE_COUNT] = { "running", "sleeping", "preempted",
							   "queued" };

	return names[state];
}

/* The kernel adjusts the period of such an event so that each sample covers the same time. */
static bool is_paced_cycles(const struct xp_attr *attr)
{
	return xp_attr_is(attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) && attr->freq &&
	       attr->sample_freq;
}

const struct xp_recorded_event *xp_running_event(const struct xp_recording *recording)
{
	const struct xp_recorded_event *cycles = NULL;

	XP_VEC_FOREACH(event, &recording->events) {
		if (xp_attr_is_clock(&(*event)->attr))
			return *event;
		if (!cycles && is_paced_cycles(&(*event)->attr))
			cycles = *event;
	}
	return cycles;
}

static void explain(const struct xp_recorded_event *running, const struct xp_recorded_event *waits,
		    struct xp_notices *notices)
{
	if (!xp_attr_is_clock(&running->attr))
		xp_notice(notices,
			  "no clock was sampled, so running time is estimated from the frequency "
			  "of %s",
			  running->name);
	if (running->attr.exclude_kernel || running->attr.exclude_user)
		xp_notice(notices, "time spent running in %s was not sampled, and is missing",
			  running->attr.exclude_kernel ? "the kernel" : "user space");
	if (!xp_off_cpu_has_wakeups(waits))
		xp_notice(notices, "this recording has no wake-ups, so sleeping includes the time "
				   "queued for a CPU; "
				   "'xperf record --off-cpu' sees them as root, with tracefs");
	if (xp_off_cpu_threshold_ns(waits))
		xp_notice(notices, "waits shorter than %g ms were not recorded, and are missing",
			  (double)xp_off_cpu_threshold_ns(waits) / XP_NS_PER_MS);
}

struct xp_error *xp_wall_init(struct xp_wall *wall, const struct xp_recording *recording,
			      struct xp_notices *notices)
{
	const struct xp_recorded_event *waits = NULL, *running = xp_running_event(recording);

	XP_VEC_FOREACH(event, &recording->events) {
		if (!waits && xp_event_is_off_cpu(*event))
			waits = *event;
	}
	if (!waits || !running)
		return xp_error_remedy(xp_error_new("--wall needs the time %s the CPU, which this "
						    "recording lacks",
						    waits ? "on" : "off"),
				       "record with 'xperf record --off-cpu'");
	explain(running, waits, notices);
	*wall = (struct xp_wall){ .event = { .plan = waits->plan,
					     .index = waits->index,
					     .leader = waits->index,
					     .name = XP_WALL_EVENT,
					     .attr = waits->attr },
				  .clock = xp_attr_is_clock(&running->attr) ? running->index
									    : XP_NOT_FOUND };
	return NULL;
}

static uint64_t running_ns(const struct xp_wall *wall, const struct xp_recorded_event *event,
			   uint64_t period)
{
	if (wall->clock != XP_NOT_FOUND)
		return event->index == wall->clock ? period : 0;
	return is_paced_cycles(&event->attr) ? XP_NS_PER_SEC / event->attr.sample_freq : 0;
}

uint64_t xp_wall_running_ns(const struct xp_wall *wall, const struct xp_recorded_event *event,
			    const struct xp_sample_head *head, const struct xp_deltas *deltas)
{
	uint64_t ns = 0;

	/* The idle task runs while the others wait, which has been counted. */
	if (!head->tid)
		return 0;
	if (!(event->plan.sample_type & PERF_SAMPLE_READ))
		return running_ns(wall, event, head->period);
	XP_VEC_FOREACH(delta, &deltas->moved)
		ns += running_ns(wall, delta->event, delta->period);
	return ns;
}

void xp_wall_mark_stack(struct xp_chain *chain, enum xp_run_state state)
{
	const struct xp_chain_link mark = { .frame.object = XP_OBJECT_SLEEPING + state -
							    XP_STATE_SLEEPING };

	if (chain->links.count == 1 && !chain->links.items[0].address) {
		chain->cut = XP_CUT_UNEXPLAINED;
	} else {
		xp_vec_push(&chain->links, mark);
		memmove(chain->links.items + 1, chain->links.items,
			(chain->links.count - 1) * sizeof(mark));
	}
	chain->links.items[0] = mark;
}

struct xp_frame xp_wall_charged_frame(const struct xp_chain *marked)
{
	XP_VEC_FOREACH(link, &marked->links)
		if (marked->machine->objects.all.items[link->frame.object].level == '.')
			return link->frame;
	return marked->links.items[marked->links.count > 1].frame;
}
