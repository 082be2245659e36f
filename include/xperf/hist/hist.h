/* Folds a profile's buckets into the rows of a query. Only here do frames get their names. */
#pragma once

#include "xperf/base/map.h"
#include "xperf/hist/call_tree.h"
#include "xperf/hist/locations.h"
#include "xperf/hist/query.h"

/* The largest bucket that went into a row, at the frame that did. */
struct xp_example {
	uint64_t samples;
	uint32_t bucket;
	struct xp_frame frame;
};

struct xp_row {
	uint32_t parent; /* in a hierarchy; else, and at its top, XP_NOT_FOUND */
	uint32_t depth;	 /* how many of the query's keys it has */
	struct xp_sums sums;
	struct xp_sums inclusive; /* with all that it calls, if the query asks for children */
	uint64_t kernel_period, user_period;
	uint64_t other_period; /* see struct xp_bucket */
	struct xp_example example;
};

/* How many of the samples in rows have each flaw. */
struct xp_flaws {
	uint64_t samples;
	uint64_t unnamed;
	uint64_t cut;	 /* the chain is known to lack its outer frames */
	uint64_t broken; /* it does not reach the start of its thread, known or not */
	uint64_t hidden; /* its innermost function hides its caller; an estimate */
	struct xp_cuts cuts;
	/* These are counted for the keys about data types. */
	uint64_t accesses;
	uint64_t typed, stack_operations; /* among those */
	uint64_t broken_in_java; /* of the broken stacks, those with a frame of a JVM's code */
	uint64_t interpreted;	 /* in Python's loop */
	uint32_t interpreter;	 /* an object that has it */
};

struct xp_hist_event {
	const struct xp_recorded_event *event;
	struct xp_sums total;			    /* what shares are of */
	uint64_t other_period;			    /* likewise; see struct xp_bucket */
	uint64_t switching_period, sampling_period; /* in the rows that profiling inflates */
	XP_VEC(struct xp_row) rows;
	XP_VEC(uint32_t) shown; /* the rows to show, heaviest first, each before those under it */
	struct xp_keyset keys;	/* of each row: its depth, then its keys */
	XP_VEC(uint64_t) parts; /* the query's part_count for each row */
	uint64_t *part_totals;
	/* These two are kept only if asked for, and may be shorter than the rows. */
	XP_VEC(struct xp_latencies) latencies;
	XP_VEC(struct xp_distribution) distributions;
	struct xp_call_tree calls;
	XP_VEC(uint32_t) row_of_bucket;	 /* XP_NOT_FOUND where a filter leaves it out */
	XP_VEC(uint32_t) hidden_buckets; /* with `calls`: those of them that are in the total */
};

struct xp_data_source_key {
	uint64_t data_source, aspect;
};

struct xp_hist {
	const struct xp_query *query;
	const struct xp_profile *profile;
	struct xp_machine *machine;
	XP_VEC(struct xp_hist_event) events; /* in the recording's order */
	struct xp_locations locations;
	struct xp_strpool texts; /* for keys that are just their text */
	XP_MAP(struct xp_data_source_key, uint32_t) data_source_labels; /* in the texts */
	uint32_t *parent_of_stack;   /* in the texts; NULL until the key `parent` is used */
	struct xp_hist_types *types; /* NULL until a data type is asked for */
	struct xp_flaws flaws;
	XP_VEC(uint64_t) unnamed_samples; /* by object */
};

/* The profile has the query's facets. Both outlive the result. */
XP_ALLOCATES struct xp_hist *xp_hist_create(const struct xp_profile *profile,
					    const struct xp_query *query);
void xp_hist_destroy(struct xp_hist *hist);
/* Orders the rows again, after the query's order or percent_limit has changed. */
void xp_hist_rank(struct xp_hist *hist);
/* Says which binaries left samples without names and why, and what is wrong with the stacks. */
void xp_hist_notices(const struct xp_hist *hist, struct xp_notices *notices);

/* Where a cell is. */
struct xp_cell_ref {
	const struct xp_hist *hist;
	const struct xp_hist_event *event;
	uint32_t row; /* XP_NOT_FOUND where the event has no such row */
	const struct xp_column *column;
	size_t part; /* of a breakdown */
};

/* The row at this position among those shown. The caller sets the column. */
static inline struct xp_cell_ref xp_ref_shown(const struct xp_hist *hist,
					      const struct xp_hist_event *event, size_t position)
{
	return (struct xp_cell_ref){ hist, event, .row = event->shown.items[position] };
}

/* For one who goes through the shown rows in order, and is now at this position. */
void xp_prefetch_shown(const struct xp_hist *hist, const struct xp_hist_event *event,
		       size_t position);
struct xp_cell xp_ref_cell(const struct xp_cell_ref *ref);
/* All zero where there is none. */
const struct xp_row *xp_ref_row(const struct xp_cell_ref *ref);
/* The row's own sums, or the inclusive ones if the column asks for those. */
struct xp_sums xp_ref_sums(const struct xp_cell_ref *ref);
/* The row's value of the query's nth key. */
uint64_t xp_ref_key(const struct xp_cell_ref *ref, size_t key_index);
/* The facets of a typical sample of the row. False if it has samples only in other events. */
bool xp_ref_example(const struct xp_cell_ref *ref, struct xp_bucket *out);
/* The same cell of the row with the same keys in another event. */
struct xp_cell_ref xp_ref_in_event(const struct xp_cell_ref *ref, uint32_t event_index);
