/* The values of cells. */
#include "fold.h"

#define ROWS_AHEAD ((size_t)3)

const struct xp_row *xp_ref_row(const struct xp_cell_ref *ref)
{
	static const struct xp_row none = { .parent = XP_NOT_FOUND };

	return ref->row == XP_NOT_FOUND ? &none : &ref->event->rows.items[ref->row];
}

struct xp_sums xp_ref_sums(const struct xp_cell_ref *ref)
{
	return ref->column->inclusive ? xp_ref_row(ref)->inclusive : xp_ref_row(ref)->sums;
}

static const uint64_t *whole_key(const struct xp_cell_ref *ref)
{
	return xp_keyset_key(&ref->event->keys, ref->row, xp_key_width(ref->hist->query));
}

/* The location that the last key of a shown row stands for, if that key is of such a kind. */
static const struct xp_location *likely_location(const struct xp_hist *hist,
						 const struct xp_hist_event *event, size_t position)
{
	const size_t width = xp_key_width(hist->query);
	const uint64_t key =
		xp_keyset_key(&event->keys, event->shown.items[position], width)[width - 1];

	return &hist->locations.all.items[key < hist->locations.all.count ? key : 0];
}

/*
 * The order shown is not that of memory, so later rows are prefetched in three steps: a row and its
 * key, its location, and the name. Without that, the benchmark's `report` takes 3% longer.
 */
void xp_prefetch_shown(const struct xp_hist *hist, const struct xp_hist_event *event,
		       size_t position)
{
	if (position + 3 * ROWS_AHEAD >= event->shown.count || !hist->locations.all.count)
		return;

	const struct xp_cell_ref ref = xp_ref_shown(hist, event, position + 3 * ROWS_AHEAD);

	__builtin_prefetch(&event->rows.items[ref.row].depth);
	__builtin_prefetch(&event->rows.items[ref.row].sums.period);
	__builtin_prefetch(whole_key(&ref) + hist->query->keys.count);
	__builtin_prefetch(whole_key(&ref) + 1);
	__builtin_prefetch(&likely_location(hist, event, position + 2 * ROWS_AHEAD)->name);
	__builtin_prefetch(likely_location(hist, event, position + ROWS_AHEAD)->name);
}

uint64_t xp_ref_key(const struct xp_cell_ref *ref, size_t key_index)
{
	return whole_key(ref)[1 + key_index];
}

struct xp_cell_ref xp_ref_in_event(const struct xp_cell_ref *ref, uint32_t event_index)
{
	struct xp_cell_ref other = *ref;

	other.event = &ref->hist->events.items[event_index];
	if (other.event != ref->event && ref->row != XP_NOT_FOUND)
		other.row = xp_keyset_find(&other.event->keys, whole_key(ref),
					   xp_key_width(ref->hist->query));
	return other;
}

bool xp_ref_example(const struct xp_cell_ref *ref, struct xp_bucket *out)
{
	const struct xp_example *example = &xp_ref_row(ref)->example;

	if (!example->samples)
		return false;
	xp_profile_bucket(ref->hist->profile, ref->event->event->index, example->bucket, out);
	out->frame = example->frame;
	return true;
}

static struct xp_cell part_cell(const struct xp_cell_ref *ref)
{
	const struct xp_query *query = ref->hist->query;
	const size_t index = ref->row * query->part_count + ref->column->first_part + ref->part;

	return (struct xp_cell){ .kind = XP_CELL_PART,
				 .count = ref->event->parts.items[index],
				 .whole = query->parts_of_total ? ref->event->total.period
								: xp_ref_row(ref)->sums.period };
}

struct xp_cell xp_ref_cell(const struct xp_cell_ref *ref)
{
	const struct xp_field *field = ref->column->field;

	if (field->key && ref->column->key_index >= xp_ref_row(ref)->depth)
		return xp_cell_text("");
	if (field->parts && ref->row == XP_NOT_FOUND)
		return (struct xp_cell){ 0 };
	if (field->parts)
		return part_cell(ref);
	if (field->measure)
		return field->measure(ref);
	return field->label(ref->hist, xp_ref_key(ref, ref->column->key_index));
}
