/*
 * Folding one event's buckets into rows. hist.c drives it and call_tree.c adds the stacks; both
 * find rows through rows.c and ask filter.c.
 */
#pragma once

#include "xperf/hist/hist.h"

struct xp_filtered_key {
	const struct xp_filter *filter;
	uint64_t key;
};

struct xp_fold {
	struct xp_hist *hist;
	struct xp_hist_event *event;
	struct xp_tree_builder *tree;		     /* NULL unless the query needs stacks */
	uint64_t *key;				     /* room for a row's key */
	XP_MAP(struct xp_filtered_key, bool) passed; /* so that each label is compared once */
	bool counts_types;
};

static inline bool xp_fold_exempts(const struct xp_fold *fold, const struct xp_field *field)
{
	const struct xp_query *query = fold->hist->query;

	return query->exemptions.count && xp_query_exempts(query, field, fold->event->event->index);
}

/* rows.c */

/* A row's key is its depth, and then its value of each of the query's keys. */
static inline size_t xp_key_width(const struct xp_query *query)
{
	return 1 + query->keys.count;
}

/* These find or add the row, and those above it in a hierarchy. */
uint32_t xp_row_of_key(const struct xp_query *query, struct xp_hist_event *event,
		       const uint64_t *key);
uint32_t xp_row_of_bucket(struct xp_fold *fold, const struct xp_bucket *bucket);
/* Adds the bucket's sums to the row, and to those above it. */
void xp_row_add(struct xp_fold *fold, uint32_t row, const struct xp_bucket *bucket);

/* filter.c */

enum xp_filter_verdict {
	XP_VERDICT_SHOWN,
	XP_VERDICT_HIDDEN, /* in no row, but in the total */
	XP_VERDICT_DROPPED,
};

/* Which filters to apply. A caller's row passes or fails those on frames by itself. */
enum xp_filter_scope {
	XP_FILTER_SAMPLE,
	XP_FILTER_FRAME,
};

static inline bool xp_field_follows_frame(const struct xp_field *field)
{
	/* A caller has no type of its own: it counts for that of the sample. */
	return field->facets & XP_FACETS_FRAME && !(field->facets & XP_FACET(ACCESS));
}

enum xp_filter_verdict xp_fold_filter(struct xp_fold *fold, const struct xp_bucket *bucket,
				      enum xp_filter_scope scope);

/* call_tree.c */

XP_ALLOCATES struct xp_tree_builder *xp_tree_builder_create(struct xp_fold *fold);
/* `row` is the bucket's own, or XP_NOT_FOUND where a filter hides that. */
void xp_tree_builder_add(struct xp_tree_builder *builder, const struct xp_bucket *bucket,
			 uint32_t row);
/* Links the event's tree, gives the rows their inclusive sums, and frees the builder. */
void xp_tree_builder_finish(struct xp_tree_builder *builder);

/* type_keys.c */

void xp_count_types(struct xp_hist *hist, const struct xp_bucket *bucket);
void xp_explain_types(const struct xp_hist *hist, struct xp_notices *notices);
void xp_hist_types_destroy(struct xp_hist_types *types);

/* flaws.c */

void xp_count_unnamed(struct xp_hist *hist, const struct xp_bucket *bucket);
void xp_count_stack_flaws(struct xp_hist *hist, const struct xp_hist_event *event);

/* own_cost.c */
void xp_count_own_cost(struct xp_fold *fold, const struct xp_bucket *bucket);
void xp_explain_own_cost(const struct xp_hist *hist, struct xp_notices *notices);
