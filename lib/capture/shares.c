/* For how much of the time each sampler was on the PMU. */
#include "events.h"
#include "xperf/count/fit.h"

/* Events do not start and stop at quite the same moment. */
#define WHOLE_PERCENT 99

static bool leads_hardware(const struct xp_live_event *event)
{
	return xp_evsel_is_leader(event->evsel) &&
	       event->attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING;
}

/* The one that the user knows a group by: slots and mem-loads-aux only stand at its head. */
static const char *sampler_name(const struct xp_live_event *leader)
{
	const struct xp_live_event *sampler = leader;

	while (!sampler->attr.sample_period && sampler < leader + leader->group_size - 1)
		sampler++;
	return sampler->evsel->hybrid ? sampler->evsel->instance_name : sampler->evsel->name;
}

static void notice_starved(const struct xp_live_event *leader, struct xp_notices *notices)
{
	xp_notice(notices,
		  "%s%s is on the PMU for 0%% of the time, and takes no samples: sample fewer "
		  "events or smaller groups, or free a counter with 'sysctl kernel.nmi_watchdog=0'",
		  leader->group_size > 1 ? "the group of " : "", sampler_name(leader));
}

void xp_live_events_notice_misfits(const struct xp_capture_request *request,
				   const struct xp_live_events *events)
{
	XP_VEC_FOREACH(event, events)
		if (leads_hardware(event) && xp_group_fit(request->list, event->evsel) == XP_FIT_NO)
			notice_starved(event, request->notices);
}

static double percent_of(uint64_t running_ns, uint64_t due_ns)
{
	return due_ns ? 100.0 * (double)running_ns / (double)due_ns : 100;
}

/* How long the event ran on these CPUs, or on all others. NULL is every CPU. */
static uint64_t time_running(const struct xp_live_event *event, const struct xp_cpus *cpus,
			     bool inside)
{
	uint64_t ns = 0;

	XP_VEC_FOREACH(descriptor, &event->descriptors) {
		const bool is_inside =
			!cpus || descriptor->cpu < 0 || xp_cpus_contain(cpus, descriptor->cpu);

		if (!descriptor->is_twin && is_inside == inside)
			ns += xp_descriptor_read(event, descriptor).running_ns;
	}
	return ns;
}

/*
 * How long the threads were on the leader's CPUs. `enabled_ns` is their time on any CPU, by the
 * leader's clock. Before Linux 6.2 that is not the timer's clock: the two differ at each switch,
 * and by milliseconds at an exit. So time counts as due only if neither clock puts it elsewhere.
 */
static uint64_t time_due(const struct xp_live_events *events, const struct xp_live_event *leader,
			 uint64_t enabled_ns, uint64_t running_ns,
			 const struct xp_live_event *timer)
{
	const struct xp_cpus *cpus = xp_evsel_cpus(leader->evsel);
	const uint64_t timed_ns = time_running(timer, cpus, true);

	/* A pinned event's clock stops when it loses its counter. */
	if (leader->attr.pinned)
		return timed_ns;
	/* The rest reads every other sampler, and can only raise the share. */
	if (percent_of(running_ns, timed_ns) >= WHOLE_PERCENT)
		return timed_ns;

	uint64_t elsewhere_ns = time_running(timer, cpus, false);

	XP_VEC_FOREACH(other, events) {
		if (!leads_hardware(other) || other->whole_cpus ||
		    other->attr.inherit != leader->attr.inherit)
			continue;

		const uint64_t ns = time_running(other, cpus, false);

		elsewhere_ns = XP_MAX(elsewhere_ns, ns);
	}
	enabled_ns -= XP_MIN(enabled_ns, elsewhere_ns);
	return XP_MIN(timed_ns, enabled_ns);
}

/* Several groups of one metric request have leaders of one name, so the members are named too. */
static void notice_share(const struct xp_live_event *leader, bool of_twin, double percent,
			 struct xp_notices *notices)
{
	XP_AUTO_BUF struct xp_buf names = { 0 };

	for (size_t i = 0; i < leader->group_size; i++) {
		const struct xp_evsel *evsel = leader[i].evsel;

		xp_buf_printf(&names, "%s%s", i ? "," : "",
			      evsel->hybrid ? evsel->instance_name : evsel->name);
	}
	xp_notice(notices,
		  "%s%s%s%s took turns with other events, and was on the PMU for %.1f%% of the "
		  "time: %s cover only that",
		  of_twin ? "the second counter that -s needs for " : "",
		  leader->group_size > 1 ? "{" : "", names.data, leader->group_size > 1 ? "}" : "",
		  percent, of_twin ? "the counts of threads" : "its samples and totals");
}

static void check_share(const struct xp_live_events *events, const struct xp_live_event *leader,
			bool of_twin, const struct xp_live_event *timer,
			struct xp_notices *omissions)
{
	uint64_t enabled_ns = 0, running_ns = 0;

	XP_VEC_FOREACH(descriptor, &leader->descriptors) {
		if (descriptor->is_twin != of_twin)
			continue;

		const struct xp_descriptor_reading reading = xp_descriptor_read(leader, descriptor);

		/* A thread's event on one CPU is also enabled while the thread is on another. */
		if (leader->whole_cpus || descriptor->cpu == leader->descriptors.items->cpu)
			enabled_ns += reading.enabled_ns;
		running_ns += reading.running_ns;
	}

	const uint64_t due_ns = leader->whole_cpus
					? enabled_ns
					: time_due(events, leader, enabled_ns, running_ns, timer);
	const double percent = percent_of(running_ns, due_ns);

	if (due_ns && !running_ns && !of_twin)
		notice_starved(leader, omissions);
	else if (percent < WHOLE_PERCENT)
		notice_share(leader, of_twin, percent, omissions);
}

void xp_live_events_notice_shares(const struct xp_live_events *events,
				  const struct xp_live_event *timer, struct xp_notices *omissions)
{
	XP_VEC_FOREACH(event, events) {
		if (!leads_hardware(event))
			continue;
		check_share(events, event, false, timer, omissions);
		if (event->has_twin)
			check_share(events, event, true, timer, omissions);
	}
}
