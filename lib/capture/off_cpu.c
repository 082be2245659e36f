#include "xperf/capture/off_cpu.h"

#include "xperf/base/io.h"
#include "xperf/count/open.h"
#include "xperf/data/off_cpu.h"
#include "xperf/system/cgroups.h"
#include "xperf/system/privileges.h"

bool xp_event_serves_waits(const char *name)
{
	return !strcmp(name, XP_WAKER_EVENT) || !strcmp(name, XP_WAKEUP_EVENT) ||
	       !strcmp(name, XP_SWITCH_EVENT) || !strcmp(name, XP_RETURN_EVENT);
}

const struct xp_recorded_event *xp_wait_event(const struct xp_recording *recording,
					      const char *name)
{
	for (size_t i = recording->events.count; i--;)
		if (!strcmp(recording->events.items[i]->name, name))
			return recording->events.items[i];
	return NULL;
}

static struct xp_error *check_privileges(void)
{
	struct xp_privileges privileges;

	xp_privileges_read(&privileges);
	if (!privileges.has_perf_events || xp_privileges_allow(&privileges, XP_ACCESS_KERNEL))
		return NULL;

	XP_AUTO_FREE char *remedy = xp_privileges_remedy(&privileges, XP_ACCESS_KERNEL);

	return xp_error_remedy(
		xp_error_new("--off-cpu samples context switches in the kernel, which "
			     "perf_event_paranoid %d forbids this user",
			     privileges.paranoid),
		"%s", remedy);
}

/* Anything may wake a thread or take its CPU, so the tracepoints have to watch whole CPUs. */
static struct xp_error *check_tracepoints(struct xp_notices *notices)
{
	XP_AUTO_EVLIST struct xp_evlist trial = { 0 };
	struct xp_privileges privileges;

	xp_privileges_read(&privileges);
	if (xp_privileges_allow(&privileges, XP_ACCESS_RAW_TRACEPOINTS))
		return xp_evlist_parse(&trial, "sched:sched_waking,sched:sched_switch", notices);

	XP_AUTO_FREE char *remedy = xp_privileges_remedy(&privileges, XP_ACCESS_RAW_TRACEPOINTS);

	return xp_error_remedy(
		xp_error_new("perf_event_paranoid %d forbids this user the scheduler's tracepoints",
			     privileges.paranoid),
		"%s", remedy);
}

static struct xp_error *choose_mode(struct xp_sampling *sampling, struct xp_notices *notices)
{
	struct xp_error *error =
		sampling->off_cpu == XP_OFF_CPU_BASIC ? NULL : check_tracepoints(notices);

	if (!error || sampling->off_cpu == XP_OFF_CPU_WAKERS)
		return xp_error_context(error, "--off-cpu=wakers");
	xp_notice_error(
		notices,
		xp_error_context(
			error,
			"wake-ups are not seen, so sleeping includes the time queued for a CPU"));
	sampling->off_cpu = XP_OFF_CPU_BASIC;
	return NULL;
}

/* Samples name their cgroup from Linux 5.7 on. */
static bool can_sample_cgroups(void)
{
	XP_AUTO(xp_cgroups_deinit) struct xp_cgroups cgroups = { 0 };
	struct xp_attr attr = xp_timer_attr();
	const struct xp_open_request request = {
		.attr = &attr, .name = "dummy", .cpu = -1, .group_fd = -1
	};
	struct xp_open_result result;

	attr.sample_type = PERF_SAMPLE_CGROUP;
	if (!xp_succeeded(xp_cgroups_init(&cgroups) ?: xp_event_open(&request, NULL, &result)))
		return false;
	xp_close(&result.fd);
	return true;
}

static struct xp_error *add_clock(const struct xp_sampling *sampling, struct xp_evlist *list,
				  struct xp_notices *notices)
{
	bool has_others = false;

	XP_VEC_FOREACH(evsel, list) {
		if ((*evsel)->kind != XP_EVSEL_COUNTER)
			continue;
		if (xp_attr_is_clock(&(*evsel)->attr))
			return NULL;
		has_others = true;
	}
	XP_TRY(xp_evlist_parse(list, "cpu-clock", notices));
	if (!has_others)
		return NULL;
	xp_notice(notices, "cpu-clock is sampled too, for the time that threads spend on the CPU");
	/* -c counts the other events, not nanoseconds. */
	if (sampling->period)
		xp_vec_last(list)->sampling.frequency = XP_DEFAULT_FREQUENCY;
	return NULL;
}

/* Only the PMU's events have an LBR. */
static void unwind_clocks(struct xp_evlist *list, struct xp_notices *notices)
{
	XP_VEC_FOREACH(evsel, list) {
		if (xp_attr_is_clock(&(*evsel)->attr) && !(*evsel)->sampling.call_graph)
			(*evsel)->sampling.call_graph = xp_strdup("unwind");
	}
	xp_notice(notices, "clocks and context switches have no LBR, so their stacks are unwound");
}

struct xp_error *xp_sampling_add_off_cpu(struct xp_sampling *sampling, struct xp_evlist *list,
					 const struct xp_target *target, struct xp_notices *notices)
{
	if (sampling->branch_filter)
		return xp_error_remedy(
			xp_error_new("--off-cpu samples a clock, which has no branches"),
			"record -b or -j by itself");
	XP_TRY(check_privileges());
	XP_TRY(choose_mode(sampling, notices));
	if ((sampling->off_cpu != XP_OFF_CPU_BASIC || target->kind == XP_TARGET_CPUS) &&
	    can_sample_cgroups())
		sampling->cgroups = true;
	XP_TRY(add_clock(sampling, list, notices));
	if (sampling->call_graph.mode == XP_CALL_GRAPH_NONE)
		sampling->call_graph.mode = XP_CALL_GRAPH_FP;
	if (sampling->call_graph.mode == XP_CALL_GRAPH_LBR)
		unwind_clocks(list, notices);

	struct xp_evsel *switches = xp_evlist_add(list, XP_EVSEL_COUNTER, XP_OFF_CPU_EVENT);

	switches->attr = (struct xp_attr){ .type = PERF_TYPE_SOFTWARE,
					   .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
					   .context_switch = 1 };
	switches->modifiers.privilege = true;
	switches->sampling.period = 1;
	return NULL;
}
