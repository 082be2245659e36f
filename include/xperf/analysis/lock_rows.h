/* Names the buckets of lock waits, filters them, and folds them into sorted rows. */
#pragma once

#include "xperf/analysis/lock_waits.h"

enum xp_lock_grouping {
	XP_LOCKS_BY_CALLER,
	XP_LOCKS_BY_THREAD,
	XP_LOCKS_BY_LOCK,
	XP_LOCKS_BY_CGROUP,
};

struct xp_lock_measure {
	const char *name; /* as in perf's -F and -k */
	const char *title;
	bool is_time;
	uint64_t (*value)(const struct xp_lock_sums *sums);
};

XP_MUST_USE struct xp_error *xp_lock_measure_find(const char *name,
						  const struct xp_lock_measure **out);

/* Adds what a name such as "rwsem" or "rwsem:R" stands for: bit N is for the flags N. */
XP_MUST_USE struct xp_error *xp_lock_types_add(const char *name, uint64_t *types);

XP_VEC_TYPE(xp_lock_ids, uint32_t);

/* A filter that is empty keeps all. */
struct xp_lock_query {
	enum xp_lock_grouping grouping;
	const struct xp_lock_measure *sort;
	bool whole_stacks; /* callers are told apart by all their frames */
	int stack_skip;
	uint64_t types;
	struct xp_strings locks;     /* addresses or variables */
	struct xp_strings functions; /* parts of names, anywhere in the stack */
	struct xp_lock_ids pids, tids;
	struct xp_strings cgroups; /* with their descendants */
};

void xp_lock_query_deinit(struct xp_lock_query *query);
struct xp_lock_facets xp_lock_query_facets(const struct xp_lock_query *query);

struct xp_lock_row {
	struct xp_lock_sums sums;
	uint64_t rank;	  /* the value sorted by */
	uint64_t number;  /* the thread's id or the lock's address */
	const char *name; /* the caller, comm, variable or cgroup; NULL if it is not known */
	const char *type; /* of a caller or a lock */
	uint32_t stack;	  /* from the caller outwards, with whole_stacks; else XP_NO_STACK */
};

/* Starts zeroed. */
struct xp_lock_rows {
	XP_VEC(struct xp_lock_row) all;
	struct xp_strpool names;
};

void xp_lock_rows_build(struct xp_lock_rows *rows, const struct xp_lock_waits *waits,
			const struct xp_lock_query *query, struct xp_notices *notices);
void xp_lock_rows_deinit(struct xp_lock_rows *rows);

/* "function+0x1f" for a return address in a stack, else the place as a number. To be freed. */
XP_ALLOCATES char *xp_lock_frame_name(struct xp_machine *machine, struct xp_frame frame);
