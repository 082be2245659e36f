/*
 * An evsel describes one event. Open counters, sample layouts and results are other types.
 * It owns its strings; its evlist owns it.
 */
#pragma once

#include "xperf/event/attr.h"
#include "xperf/event/pmu.h"

enum xp_evsel_kind {
	XP_EVSEL_COUNTER, /* opened with perf_event_open */
	XP_EVSEL_TOOL,	  /* measured by xperf, in nanoseconds; never in a group */
	XP_EVSEL_FILE,	  /* never in a group */
};

enum xp_tool_event {
	XP_TOOL_DURATION_TIME,
	XP_TOOL_USER_TIME,
	XP_TOOL_SYSTEM_TIME,
};

/* What the modifiers ask for beyond the bits that they set in the attribute. */
struct xp_modifiers {
	bool privilege;	  /* u, k or h: the user chose the levels, so no fallback may change them */
	bool host_guest;  /* G or H; without them exclude_guest is a default that may be dropped */
	bool precise_max; /* P: precise_ip starts at its highest and steps down until it opens */
	bool sample_read; /* S */
	bool weak_group;  /* W: the group may be split if it cannot be opened */
};

/* Terms that override record's options for one event. Zero or NULL where not given. */
struct xp_sampling_terms {
	uint64_t period;
	uint64_t frequency;
	uint64_t default_period; /* the event's own; -c and -F win over it */
	char *call_graph;	 /* fp, unwind, dwarf, lbr or no */
	uint64_t stack_size;
	uint64_t max_stack;
	bool no_time;
	bool inherit, no_inherit;
};

struct xp_file_event;

struct xp_evsel {
	enum xp_evsel_kind kind;
	size_t index; /* in its evlist */
	char *name;   /* as shown; events that merge share it */
	char *unit;   /* never NULL */
	double scale; /* count * scale is in that unit; the clocks have 1e-6 and "msec" */
	char *cgroup; /* as given to -G, or NULL */
	uint32_t tag; /* by which metrics find it and its copies, or 0 */

	/* Itself when alone or leading. The members of a group follow their leader in the list. */
	struct xp_evsel *leader;
	/*
	 * One name may stand for an event on each of several PMUs (uncore boxes, the core types of
	 * a hybrid CPU). This is the first of them, and otherwise the event itself.
	 */
	struct xp_evsel *first_instance;
	char *instance_name; /* names the PMU too, for output that does not merge; never NULL */

	enum xp_tool_event tool;    /* XP_EVSEL_TOOL */
	struct xp_file_event *file; /* XP_EVSEL_FILE, and a cgroup's CPU time; owned */

	/* The rest is for XP_EVSEL_COUNTER. */
	struct xp_attr attr;	  /* what to count; those who open it fill in the rest on a copy */
	const struct xp_pmu *pmu; /* NULL where the type says it all: software, tracepoint... */
	const struct xp_pmu *group_pmu; /* the hardware that runs its group, or NULL */
	struct xp_modifiers modifiers;
	struct xp_sampling_terms sampling;
	bool hybrid;	  /* its instances are core types, which merge only on request */
	bool per_pkg;	  /* every CPU of a package gives the same count */
	bool percore;	  /* the CPUs of a core are shown as one */
	bool snapshot;	  /* a level: take no differences */
	char *filter;	  /* for PERF_EVENT_IOC_SET_FILTER, or NULL */
	char *tracepoint; /* "system:name", or NULL */
	char *probe;	  /* the path or function that attr.config1 points to, or NULL */

	char *probe_head;     /* a probe or marker as typed, for event/probes.h; or NULL */
	bool probe_is_paired; /* it also fetches the fields of probe/frame.h */
};

static inline bool xp_evsel_is_leader(const struct xp_evsel *evsel)
{
	return evsel->leader == evsel;
}

/* user_time or system_time. */
static inline bool xp_evsel_is_cpu_time(const struct xp_evsel *evsel)
{
	return evsel->kind == XP_EVSEL_TOOL && evsel->tool != XP_TOOL_DURATION_TIME;
}

static inline bool xp_evsel_takes_cgroup(const struct xp_evsel *evsel)
{
	return evsel->kind == XP_EVSEL_COUNTER || xp_evsel_is_cpu_time(evsel);
}

/* It counts a part of the machine, never a thread, and cannot tell user from kernel. */
static inline bool xp_evsel_is_uncore(const struct xp_evsel *evsel)
{
	return evsel->pmu && evsel->pmu->uncore;
}

/* The only CPUs on which it may be opened, or NULL for any. Members follow their group's PMU. */
const struct xp_cpus *xp_evsel_cpus(const struct xp_evsel *evsel);
/* "software", "tracepoint", "cpu_core", "tool", "file"... */
const char *xp_evsel_pmu_name(const struct xp_evsel *evsel);
/* Adds modifier letters to both names, as a fallback does: "cycles" and "u" give "cycles:u". */
void xp_evsel_mark(struct xp_evsel *evsel, const char *letters);
