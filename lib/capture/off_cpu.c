#include "xperf/capture/off_cpu.h"

#include "xperf/data/off_cpu.h"
#include "xperf/system/privileges.h"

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

/* A thread that runs on where it is not watched would seem to be waiting. */
static struct xp_error *check_coverage(const struct xp_target *target)
{
	XP_AUTO_VEC struct xp_cpus online = xp_cpus_online();

	if (target->cpus.count < online.count)
		return xp_error_remedy(
			xp_error_new("--off-cpu has to see every CPU that a thread may wake up on"),
			"leave out -C; 'xperf report -C' chooses CPUs afterwards");
	return NULL;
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
	XP_TRY(check_coverage(target));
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
