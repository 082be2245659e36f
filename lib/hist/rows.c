/* Finds the row of a bucket, and adds to its sums. */
#include "fold.h"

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

uint32_t xp_row_of_key(const struct xp_query *query, struct xp_hist_event *event,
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

uint32_t xp_row_of_bucket(struct xp_fold *fold, const struct xp_bucket *bucket)
{
	const struct xp_query *query = fold->hist->query;

	fold->key[0] = query->keys.count;
	for (size_t i = 0; i < query->keys.count; i++) {
		const struct xp_field *field = query->keys.items[i];

		fold->key[1 + i] =
			xp_fold_exempts(fold, field) ? XP_NO_KEY : field->key(fold->hist, bucket);
	}
	const uint32_t own = xp_row_of_key(query, fold->event, fold->key);

	for (uint32_t index = own; index != XP_NOT_FOUND;) {
		struct xp_row *row = &fold->event->rows.items[index];

		if (bucket->sums.samples > row->example.samples)
			row->example = (struct xp_example){ bucket->sums.samples, bucket->index,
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

void xp_row_add(struct xp_fold *fold, uint32_t row, const struct xp_bucket *bucket)
{
	const struct xp_hist *hist = fold->hist;
	const char level = hist->machine->objects.all.items[bucket->frame.object].level;

	for (; row != XP_NOT_FOUND; row = fold->event->rows.items[row].parent) {
		struct xp_row *own = &fold->event->rows.items[row];

		xp_sums_add(&own->sums, &bucket->sums);
		own->other_period += bucket->other_period;
		own->kernel_period += level == 'k' ? bucket->sums.period : 0;
		own->user_period += level == '.' ? bucket->sums.period : 0;
		if (hist->query->part_count)
			add_parts(hist->query, fold->event, row, bucket);
		if (hist->profile->options.facets & XP_FACET(LATENCIES)) {
			xp_vec_resize(&fold->event->latencies, fold->event->rows.count);
			xp_latencies_add(&fold->event->latencies.items[row], &bucket->latencies);
		}
		if (bucket->distribution) {
			xp_vec_resize(&fold->event->distributions, fold->event->rows.count);
			xp_distribution_merge(&fold->event->distributions.items[row],
					      bucket->distribution);
		}
	}
}
