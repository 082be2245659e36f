/* Buckets to rows. */
#include "fold.h"

/* Returns its row, or XP_NOT_FOUND. */
static uint32_t fold_bucket(struct xp_fold *fold, const struct xp_bucket *bucket)
{
	struct xp_hist *hist = fold->hist;
	const enum xp_filter_verdict sample = xp_fold_filter(fold, bucket, XP_FILTER_SAMPLE);
	const enum xp_filter_verdict frame = xp_fold_filter(fold, bucket, XP_FILTER_FRAME);
	uint32_t row = XP_NOT_FOUND;

	if (sample == XP_VERDICT_DROPPED || frame == XP_VERDICT_DROPPED)
		return row;
	xp_sums_add(&fold->event->total, &bucket->sums);
	fold->event->other_period += bucket->other_period;
	if (fold->tree && (sample != XP_VERDICT_SHOWN || frame != XP_VERDICT_SHOWN))
		xp_vec_push(&fold->event->hidden_buckets, bucket->index);
	if (sample != XP_VERDICT_SHOWN)
		return row;
	if (frame == XP_VERDICT_SHOWN) {
		row = xp_row_of_bucket(fold, bucket);
		xp_row_add(fold, row, bucket);
		hist->flaws.samples += bucket->sums.samples;
		if (hist->profile->options.facets & XP_FACET(OFFSET)) {
			xp_count_unnamed(hist, bucket);
			xp_count_own_cost(fold, bucket);
		}
		if (fold->counts_types)
			xp_count_types(hist, bucket);
	}
	if (fold->tree && (hist->query->children || row != XP_NOT_FOUND))
		xp_tree_builder_add(fold->tree, bucket, row);
	return row;
}

static void visit_bucket(void *context, const struct xp_bucket *bucket)
{
	struct xp_fold *fold = context;

	fold->event->row_of_bucket.items[bucket->index] = fold_bucket(fold, bucket);
}

static void fold_event(struct xp_hist *hist, struct xp_hist_event *event)
{
	const struct xp_query *query = hist->query;
	const uint32_t index = event->event->index;
	XP_AUTO_FREE uint64_t *key = XP_NEW_ARRAY(uint64_t, xp_key_width(query));
	struct xp_fold fold = { .hist = hist, .event = event, .key = key };

	xp_vec_resize(&event->row_of_bucket, hist->profile->tallies.items[index].keys.count);
	event->part_totals = XP_NEW_ARRAY(uint64_t, query->part_count);
	XP_VEC_FOREACH(field, &query->keys)
		fold.counts_types |=
			(*field)->facets & XP_FACET(ACCESS) && !xp_fold_exempts(&fold, *field);
	if (query->children || query->call_graphs)
		fold.tree = xp_tree_builder_create(&fold);
	xp_profile_visit_buckets(hist->profile, index, visit_bucket, &fold);
	if (fold.tree)
		xp_tree_builder_finish(fold.tree);
	if (fold.tree && xp_event_has_chains(event->event))
		xp_count_stack_flaws(hist, event);
	xp_map_deinit(&fold.passed);
}

static void adopt_rows(struct xp_hist *hist, uint32_t host, uint32_t guest)
{
	if (host == guest || host >= hist->events.count || guest >= hist->events.count)
		return;
	const struct xp_keyset *keys = &hist->events.items[guest].keys;

	for (uint32_t row = 0; row < keys->count; row++)
		xp_row_of_key(hist->query, &hist->events.items[host],
			      xp_keyset_key(keys, row, xp_key_width(hist->query)));
}

/* A table that shows other events' values needs their rows too. */
static void adopt_foreign_rows(struct xp_hist *hist)
{
	XP_VEC_FOREACH(column, &hist->query->columns)
		for (size_t i = 1; i < column->field->event_count; i++)
			adopt_rows(hist, column->field->events[0], column->field->events[i]);
	if (hist->query->grouped)
		XP_VEC_FOREACH(event, &hist->events)
			adopt_rows(hist, event->event->leader, event->event->index);
}

struct xp_hist *xp_hist_create(const struct xp_profile *profile, const struct xp_query *query)
{
	struct xp_hist *hist = XP_NEW(struct xp_hist);

	*hist = (struct xp_hist){ .query = query, .profile = profile, .machine = profile->machine };
	xp_locations_init(&hist->locations, &profile->machine->objects);
	xp_vec_resize(&hist->unnamed_samples, profile->machine->objects.all.count);
	for (uint32_t i = 0; i < profile->tallies.count; i++) {
		struct xp_hist_event *event = xp_vec_add(&hist->events);

		event->event = xp_profile_event(profile, i);
		fold_event(hist, event);
	}
	adopt_foreign_rows(hist);
	xp_hist_rank(hist);
	return hist;
}

void xp_hist_destroy(struct xp_hist *hist)
{
	if (!hist)
		return;
	XP_VEC_FOREACH(event, &hist->events) {
		XP_VEC_FOREACH(distribution, &event->distributions)
			xp_distribution_deinit(distribution);
		xp_vec_deinit(&event->distributions);
		xp_vec_deinit(&event->latencies);
		xp_vec_deinit(&event->rows);
		xp_vec_deinit(&event->shown);
		xp_keyset_deinit(&event->keys);
		xp_vec_deinit(&event->parts);
		free(event->part_totals);
		xp_vec_deinit(&event->calls.nodes);
		xp_vec_deinit(&event->calls.ends);
		xp_vec_deinit(&event->calls.of_row);
		xp_vec_deinit(&event->calls.node_of_bucket);
		xp_vec_deinit(&event->row_of_bucket);
		xp_vec_deinit(&event->hidden_buckets);
	}
	xp_vec_deinit(&hist->events);
	xp_locations_deinit(&hist->locations);
	xp_strpool_deinit(&hist->texts);
	xp_map_deinit(&hist->data_source_labels);
	xp_hist_types_destroy(hist->types);
	free(hist->parent_of_stack);
	xp_vec_deinit(&hist->unnamed_samples);
	free(hist);
}
