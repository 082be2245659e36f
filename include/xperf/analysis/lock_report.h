/* The query that folds lock waits into rows, with the fields and filters that only locks have. */
#pragma once

#include "xperf/analysis/lock_waits.h"
#include "xperf/hist/hist.h"
#include "xperf/system/ids.h"

enum xp_lock_grouping {
	XP_LOCKS_BY_CALLER,
	XP_LOCKS_BY_THREAD,
	XP_LOCKS_BY_LOCK,
	XP_LOCKS_BY_CGROUP,
};

/* Indexes into xp_lock_keys. A name that is not known has no label. */
enum xp_lock_key {
	XP_LOCK_KEY_TID,
	XP_LOCK_KEY_ADDRESS,
	XP_LOCK_KEY_TYPE,   /* such as rwsem:R */
	XP_LOCK_KEY_FAMILY, /* such as rwsem */
	XP_LOCK_KEY_CALLER,
	XP_LOCK_KEY_COMM,
	XP_LOCK_KEY_SYMBOL,
	XP_LOCK_KEY_CGROUP,
	XP_LOCK_KEY_STACK, /* from the caller outwards: one of the profile's, or XP_NO_STACK */
	XP_LOCK_KEY_COUNT,
};

extern const struct xp_field xp_lock_keys[XP_LOCK_KEY_COUNT];

/* By its name in perf's -F and -k. */
XP_MUST_USE struct xp_error *xp_lock_measure_find(const char *name, const struct xp_field **out);
/* Adds what a name such as "rwsem" or "rwsem:R" stands for: bit N is for the flags N. */
XP_MUST_USE struct xp_error *xp_lock_types_add(const char *name, uint64_t *types);

struct xp_lock_report_options {
	enum xp_lock_grouping grouping;
	XP_VEC(const struct xp_field *) measures;
	const struct xp_field *sort;
	bool whole_stacks; /* callers are told apart by all their frames */
	int stack_skip;

	/* A filter that is empty keeps all. */
	uint64_t types;
	struct xp_strings locks;     /* addresses or variables */
	struct xp_strings functions; /* parts of names, anywhere in the stack */
	struct xp_ids pids, tids;
	struct xp_strings cgroups; /* with their descendants */
};

void xp_lock_report_options_deinit(struct xp_lock_report_options *options);

struct xp_lock_report {
	const struct xp_lock_report_options *options;
	struct xp_notices *notices;
	struct xp_query query; /* its columns are the measures, and then the keys */
	struct xp_hist *hist;
	const struct xp_hist_event *waits;

	XP_MAP(uint32_t, struct xp_lock_caller) callers; /* by stack */
	bool sought_variable, found_variable;
};

/* Sets up the query, which points back to the report. The waits need its facets. */
void xp_lock_report_init(struct xp_lock_report *report,
			 const struct xp_lock_report_options *options, struct xp_notices *notices);
void xp_lock_report_deinit(struct xp_lock_report *report);
/* Makes the hist, once the waits are finished. */
void xp_lock_report_fold(struct xp_lock_report *report, const struct xp_lock_waits *waits);

/* "function+0x1f" for a return address in a stack, else the address as a number. To be freed. */
XP_ALLOCATES char *xp_lock_frame_name(struct xp_machine *machine, struct xp_frame frame);
