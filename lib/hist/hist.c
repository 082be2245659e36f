/* Buckets to rows. */
#include "fold.h"

#include "xperf/base/sort.h"

enum {
	BUCKETS_AHEAD = 16
};

static uint32_t intern_row(const struct xp_query *query, struct xp_hist_event *event,
			   const uint64_t *key, uint32_t parent)
{
	const uint32_t index = xp_keyset_intern(&event->keys, key, xp_key_width(query));

	if (index == event->rows.count) {
		xp_vec_push(&event->rows,
			    (struct xp_row){ .parent = parent, .depth = (uint32_t)key[0] });
		xp_vec_resize(&event->parts, event->rows.count * query->part_count);
	}
	return index;
}

/* Finds or adds the row with this key, and those above it in a hierarchy. */
static uint32_t event_row(const struct xp_query *query, struct xp_hist_event *event,
			  const uint64_t *key)
{
	if (!query->hierarchy)
		return intern_row(query, event, key, XP_NOT_FOUND);
	uint32_t row = xp_keyset_find(&event->keys, key, xp_key_width(query));

	if (row != XP_NOT_FOUND)
		return row;
	XP_AUTO_FREE uint64_t *start = XP_NEW_ARRAY(uint64_t, xp_key_width(query));

	for (start[0] = 1; start[0] < key[0]; start[0]++) {
		start[start[0]] = key[start[0]];
		row = intern_row(query, event, start, row);
	}
	return intern_row(query, event, key, row);
}

uint32_t xp_fold_row(struct xp_fold *fold, const struct xp_bucket *bucket)
{
	const struct xp_query *query = fold->hist->query;

	fold->key.items[0] = query->keys.count;
	for (size_t i = 0; i < query->keys.count; i++)
		fold->key.items[1 + i] = query->keys.items[i]->key(fold->hist, bucket);
	const uint32_t own = event_row(query, fold->event, fold->key.items);

	for (uint32_t index = own; index != XP_NOT_FOUND;) {
		struct xp_row *row = &fold->event->rows.items[index];

		if (bucket->sums.samples > row->example.samples)
			row->example = (struct xp_example){ bucket->sums.samples, fold->bucket,
							    bucket->frame };
		index = row->parent;
	}
	return own;
}

static void add_parts(const struct xp_query *query, struct xp_hist_event *event, uint32_t row,
		      const struct xp_bucket *bucket)
{
	XP_VEC_FOREACH(column, &query->columns) {
		if (!column->field->parts)
			continue;
		const size_t part = column->first_part + column->field->part_of(bucket);

		event->parts.items[row * query->part_count + part] += bucket->sums.period;
		if (event->rows.items[row].parent == XP_NOT_FOUND)
			event->part_totals[part] += bucket->sums.period;
	}
}

static void count_unnamed(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const uint32_t place = xp_places_find(&hist->places, bucket->frame, 0);

	if (hist->places.all.items[place].named)
		return;
	hist->unnamed_samples.items[bucket->frame.object] += bucket->sums.samples;
	hist->flaws.unnamed += bucket->sums.samples;
}

/* Returns the bucket's own row. */
static uint32_t add_to_rows(struct xp_fold *fold, const struct xp_bucket *bucket)
{
	struct xp_hist *hist = fold->hist;
	const char level = hist->machine->objects.all.items[bucket->frame.object].level;
	const uint32_t own = xp_fold_row(fold, bucket);

	for (uint32_t index = own; index != XP_NOT_FOUND;) {
		struct xp_row *row = &fold->event->rows.items[index];

		xp_sums_add(&row->sums, &bucket->sums);
		xp_latencies_add(&row->latencies, &bucket->latencies);
		row->kernel_period += level == 'k' ? bucket->sums.period : 0;
		row->user_period += level == '.' ? bucket->sums.period : 0;
		if (hist->query->part_count)
			add_parts(hist->query, fold->event, index, bucket);
		index = row->parent;
	}
	hist->flaws.samples += bucket->sums.samples;
	if (hist->profile->options.facets & XP_FACET(OFFSET))
		count_unnamed(hist, bucket);
	return own;
}

/* Returns its row, or XP_NOT_FOUND. */
static uint32_t fold_bucket(struct xp_fold *fold, const struct xp_bucket *bucket)
{
	const struct xp_query *query = fold->hist->query;
	const enum xp_filter_verdict sample = xp_fold_judge(fold, bucket, XP_FILTER_SAMPLE);
	const enum xp_filter_verdict frame = xp_fold_judge(fold, bucket, XP_FILTER_FRAME);

	if (sample == XP_VERDICT_DROPPED || frame == XP_VERDICT_DROPPED)
		return XP_NOT_FOUND;
	xp_sums_add(&fold->event->total, &bucket->sums);
	if (sample != XP_VERDICT_SHOWN)
		return XP_NOT_FOUND;
	const uint32_t row = frame == XP_VERDICT_SHOWN ? add_to_rows(fold, bucket) : XP_NOT_FOUND;

	if (query->children || (query->call_graphs && row != XP_NOT_FOUND))
		xp_fold_stack(fold, bucket, row);
	return row;
}

static void fold_deinit(struct xp_fold *fold)
{
	xp_vec_deinit(&fold->key);
	xp_keyset_deinit(&fold->judged);
	xp_vec_deinit(&fold->passed);
	xp_keyset_deinit(&fold->contexts);
	xp_keyset_deinit(&fold->frames);
	xp_vec_deinit(&fold->runs);
	xp_vec_deinit(&fold->sites);
	xp_keyset_deinit(&fold->stacks);
	xp_vec_deinit(&fold->node_of_stack);
	xp_keyset_deinit(&fold->nodes);
	xp_keyset_deinit(&fold->ends);
	xp_vec_deinit(&fold->unvisited);
}

/* In the order of their offsets, symbols and rows are found where the last ones were. */
static struct xp_sort_item *buckets_by_offset(const struct xp_profile *profile, uint32_t event,
					      uint32_t count)
{
	struct xp_sort_item *order = XP_NEW_ARRAY(struct xp_sort_item, count);

	for (uint32_t i = 0; i < count; i++) {
		const struct xp_frame frame = xp_profile_bucket_frame(profile, event, i);

		order[i] =
			(struct xp_sort_item){ xp_pack32(frame.object, (uint32_t)frame.offset), i };
	}
	xp_sort_items(order, count);
	return order;
}

static void fold_event(struct xp_hist *hist, struct xp_hist_event *event)
{
	XP_AUTO(fold_deinit) struct xp_fold fold = { .hist = hist, .event = event };
	const uint32_t event_index = event->event->index;
	const uint32_t count = hist->profile->tallies.items[event_index].keys.count;
	XP_AUTO_FREE struct xp_sort_item *order =
		buckets_by_offset(hist->profile, event_index, count);
	struct xp_bucket bucket = { 0 };

	xp_vec_resize(&fold.key, xp_key_width(hist->query));
	xp_vec_resize(&event->row_of_bucket, count);
	event->part_totals = XP_NEW_ARRAY(uint64_t, hist->query->part_count);
	for (uint32_t i = 0; i < count; i++) {
		if (i + BUCKETS_AHEAD < count)
			xp_profile_expect_bucket(hist->profile, event_index,
						 order[i + BUCKETS_AHEAD].index);
		fold.bucket = order[i].index;
		xp_profile_bucket_again(hist->profile, event_index, fold.bucket, &bucket);
		event->row_of_bucket.items[fold.bucket] = fold_bucket(&fold, &bucket);
	}
	if (event->calls.nodes.count)
		xp_fold_finish_calls(&fold);
}

static void adopt_rows(struct xp_hist *hist, uint32_t host, uint32_t guest)
{
	if (host == guest || host >= hist->events.count || guest >= hist->events.count)
		return;
	const struct xp_keyset *keys = &hist->events.items[guest].keys;

	for (uint32_t row = 0; row < keys->count; row++)
		event_row(hist->query, &hist->events.items[host],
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
	const struct xp_wall *wall = profile->options.wall;

	*hist = (struct xp_hist){ .query = query,
				  .profile = profile,
				  .machine = profile->machine,
				  .places = { .objects = &profile->machine->objects } };
	xp_vec_resize(&hist->unnamed_samples, profile->machine->objects.all.count);
	for (size_t i = 0; i < profile->tallies.count; i++) {
		struct xp_hist_event *event = xp_vec_add(&hist->events);

		event->event = wall && wall->event.index == i ? &wall->event
							      : profile->recording->events.items[i];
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
	}
	xp_vec_deinit(&hist->events);
	xp_places_deinit(&hist->places);
	xp_strpool_deinit(&hist->texts);
	xp_keyset_deinit(&hist->sources);
	xp_vec_deinit(&hist->source_labels);
	xp_parents_destroy(hist->parents);
	xp_vec_deinit(&hist->unnamed_samples);
	free(hist);
}
