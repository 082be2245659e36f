/* What changes in the list of events when the kernel refuses one of them, or would not run it. */
#include <errno.h>

#include "events.h"
#include "xperf/count/fit.h"
#include "xperf/event/groups.h"

static bool is_cycles(const struct xp_evsel *evsel)
{
	return xp_attr_is(&evsel->attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
}

static bool samples_plain_cycles(const struct xp_evsel *cycles)
{
	const struct xp_attr plain = { .type = PERF_TYPE_HARDWARE,
				       .config = cycles->attr.config,
				       .sample_period = 1000000,
				       .sample_type = PERF_SAMPLE_IP };

	return xp_event_is_supported(&plain, cycles->name);
}

/* The same event on another core type, or NULL. */
static struct xp_evsel *other_instance(const struct xp_evlist *list, const struct xp_evsel *evsel)
{
	XP_VEC_FOREACH(other, list)
		if (evsel->hybrid && *other != evsel &&
		    (*other)->first_instance == evsel->first_instance)
			return *other;
	return NULL;
}

static void turn_into_clock(struct xp_evlist *list, struct xp_evsel *cycles)
{
	const char *name = cycles->attr.exclude_kernel ? "cpu-clock:u"
			   : cycles->attr.exclude_user ? "cpu-clock:k"
						       : "cpu-clock";

	/* In a group, each core type keeps its own leader or member. */
	if (xp_evlist_group_size(list, cycles->leader) == 1) {
		for (struct xp_evsel *other; (other = other_instance(list, cycles));)
			xp_evlist_remove(list, other);
		cycles->hybrid = false;
		cycles->group_pmu = NULL;
	}
	xp_replace_string(&cycles->name, xp_strdup(name));
	xp_replace_string(&cycles->instance_name,
			  cycles->hybrid ? xp_format("%s [%s]", name, cycles->pmu->name)
					 : xp_strdup(name));
	cycles->pmu = NULL;
	cycles->attr.type = PERF_TYPE_SOFTWARE;
	cycles->attr.config = PERF_COUNT_SW_CPU_CLOCK;
	cycles->attr.precise_ip = 0;
	cycles->modifiers.precise_max = false;
}

static bool use_clock(const struct xp_refusal *refusal)
{
	struct xp_evsel *cycles = refusal->evsel;

	/* A period in cycles, or a metric of them, would silently mean something else. */
	if (!is_cycles(cycles) || cycles->sampling.period || cycles->tag)
		return false;
	XP_VEC_FOREACH(other, refusal->list)
		if ((*other)->first_instance == cycles->first_instance && is_cycles(*other) &&
		    samples_plain_cycles(*other))
			return false;
	xp_notice(refusal->notices, "%s, so cpu-clock is sampled instead of cycles",
		  xp_has_core_pmu() ? "this machine's PMU cannot sample cycles"
				    : "this machine has no PMU");
	turn_into_clock(refusal->list, cycles);
	return true;
}

static bool leave_out_core_type(const struct xp_refusal *refusal)
{
	struct xp_evsel *evsel = refusal->evsel;
	struct xp_attr plain = evsel->attr;

	plain.precise_ip = 0;
	if (!evsel->pmu || !evsel->pmu->core || !other_instance(refusal->list, evsel) ||
	    xp_event_is_supported(&plain, evsel->name))
		return false;

	XP_AUTO_FREE char *cpus = xp_cpus_format(&evsel->pmu->cpus);

	xp_notice(refusal->notices, "%s has no event %s, so that is not sampled on CPUs %s",
		  evsel->pmu->name, evsel->name, cpus);
	xp_evlist_remove(refusal->list, evsel);
	return true;
}

static bool lead_with_aux(const struct xp_refusal *refusal)
{
	struct xp_evlist *list = refusal->list;
	const struct xp_evsel *loads = refusal->evsel, *leader = loads->leader;

	if (refusal->code != ENODATA ||
	    xp_intel_event_of(&list->pmus, loads->pmu, &loads->attr) != XP_INTEL_LOADS ||
	    xp_intel_event_of(&list->pmus, leader->pmu, &leader->attr) == XP_INTEL_LOADS_AUX ||
	    !xp_succeeded(xp_evlist_lead_with_aux(list, loads)))
		return false;
	xp_notice(refusal->notices,
		  "mem-loads-aux is added to lead %s, as this CPU gives no data sources without it",
		  loads->name);
	return true;
}

/* On AMD a precise event moves to the PMU of IBS, where no counter can join it. */
static bool lower_leader_precision(const struct xp_refusal *refusal)
{
	struct xp_evsel *leader = refusal->evsel->leader;

	if (refusal->evsel == leader || !leader->modifiers.precise_max ||
	    !refusal->leader_precision || !xp_pmus_find(&refusal->list->pmus, "ibs_op"))
		return false;
	leader->attr.precise_ip = 0;
	xp_notice(refusal->notices,
		  "%s cannot be precise in a group here, so samples may land a few instructions "
		  "late",
		  leader->name);
	return true;
}

static void split_weak_group(struct xp_evlist *list, struct xp_evsel *leader, const char *why,
			     struct xp_notices *notices)
{
	xp_notice(notices, "the group of %s %s, so its events are sampled separately", leader->name,
		  why);
	leader->modifiers.weak_group = false;
	xp_evlist_split_group(list, leader);
}

static bool split_group(const struct xp_refusal *refusal)
{
	struct xp_evsel *leader = refusal->evsel->leader;

	if (refusal->evsel == leader || !leader->modifiers.weak_group)
		return false;
	split_weak_group(refusal->list, leader, "cannot be opened whole", refusal->notices);
	return true;
}

bool xp_sampling_substitute(const struct xp_refusal *refusal)
{
	return use_clock(refusal) || leave_out_core_type(refusal) || lead_with_aux(refusal) ||
	       lower_leader_precision(refusal) || split_group(refusal);
}

/* Intel's newer cores have the highest precision on one counter only. */
static bool competes_for_precision(struct xp_evlist *list, const struct xp_evsel *evsel)
{
	if (!evsel->modifiers.precise_max || !evsel->pmu)
		return false;
	XP_VEC_FOREACH(item, list) {
		const struct xp_evsel *other = *item;
		struct xp_attr pair[] = { other->attr, evsel->attr };

		if (other->leader != evsel->leader && other->pmu == evsel->pmu &&
		    other->attr.precise_ip == evsel->attr.precise_ip &&
		    xp_attrs_fit(&list->pmus, evsel->pmu, &(struct xp_attrs){ pair, 2, 2 }) ==
			    XP_FIT_NO)
			return true;
	}
	return false;
}

void xp_sampling_fit_to_counters(struct xp_evlist *list, struct xp_notices *notices)
{
	XP_VEC_FOREACH(item, list) {
		struct xp_evsel *evsel = *item;

		if (xp_evsel_is_leader(evsel) && evsel->modifiers.weak_group &&
		    xp_group_fit(list, evsel) == XP_FIT_NO)
			split_weak_group(list, evsel, "does not fit on the PMU's free counters",
					 notices);
		if (competes_for_precision(list, evsel))
			evsel->attr.precise_ip--;
	}
}
