/* What is sampled when the user does not say, or asks for cycles where there are none. */
#include "events.h"

static void notice_clock_instead(struct xp_notices *notices)
{
	xp_notice(notices, "%s, so cpu-clock is sampled instead of cycles",
		  xp_has_core_pmu() ? "this machine's PMU cannot sample cycles"
				    : "this machine has no PMU");
}

struct xp_error *xp_sampling_add_default(struct xp_evlist *list, struct xp_notices *notices)
{
	XP_VEC_FOREACH(evsel, list) {
		if ((*evsel)->kind == XP_EVSEL_COUNTER)
			return NULL;
	}
	if (xp_has_core_pmu())
		return xp_evlist_parse(list, "cycles:P", notices);
	notice_clock_instead(notices);
	return xp_evlist_parse(list, "cpu-clock", notices);
}

bool xp_sampling_fall_back_to_clock(struct xp_evlist *list, struct xp_notices *notices)
{
	const struct xp_evsel *first = list->items[0];

	XP_VEC_FOREACH(evsel, list) {
		if ((*evsel)->first_instance != first ||
		    !xp_attr_is(&(*evsel)->attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
			return false;
	}
	/* A period in cycles would silently mean something else. */
	if (first->sampling.period || first->sampling.frequency || first->sampling.call_graph)
		return false;

	const char *name = first->attr.exclude_kernel ? "cpu-clock:u"
			   : first->attr.exclude_user ? "cpu-clock:k"
						      : "cpu-clock";
	XP_AUTO_FREE char *cgroup = XP_TAKE(list->items[0]->cgroup);

	xp_evlist_truncate(list, 0);
	notice_clock_instead(notices);
	if (!xp_succeeded(xp_evlist_parse(list, name, notices)))
		return false;
	list->items[0]->cgroup = XP_TAKE(cgroup);
	return true;
}
