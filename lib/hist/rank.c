/*
 * Which rows are shown, and in what order. Each criterion gives every row an integer, and the rows
 * are sorted by one criterion after another, from the least important on.
 */
#include "fold.h"

#include "xperf/base/sort.h"

XP_VEC_TYPE(ranking, struct xp_sort_item);

static void sort(struct ranking *rows)
{
	xp_sort_items(rows->items, rows->count);
}

/* A sort key that orders cells of one kind by their numbers. */
static uint64_t number_key(const struct xp_cell *cell)
{
	switch (cell->kind) {
	case XP_CELL_COUNT:
		return cell->count;
	case XP_CELL_INTEGER:
		return (uint64_t)cell->integer ^ UINT64_C(1) << 63;
	case XP_CELL_PERCENT:
	case XP_CELL_REAL:
		return xp_sort_key_of_double(cell->real);
	case XP_CELL_PART:
		return xp_sort_key_of_double(xp_cell_share(cell->count, cell->whole).real);
	default:
		return 0;
	}
}

struct label {
	struct xp_cell cell;
	uint32_t index; /* among the distinct keys */
};

static int compare_labels(const void *left, const void *right)
{
	const struct xp_cell *a = &((const struct label *)left)->cell;
	const struct xp_cell *b = &((const struct label *)right)->cell;

	if (a->kind != b->kind)
		return XP_COMPARE(a->kind, b->kind);
	return a->kind == XP_CELL_TEXT ? strcmp(a->text, b->text)
				       : XP_COMPARE(number_key(a), number_key(b));
}

/* Ascending. Each distinct one is made once. In a hierarchy, rows above the key's level tie. */
static void sort_by_label(struct ranking *rows, struct xp_cell_ref ref, size_t key_index)
{
	const struct xp_field *field = ref.hist->query->keys.items[key_index];
	XP_AUTO(xp_keyset_deinit) struct xp_keyset distinct = { 0 };
	XP_AUTO_VEC XP_VEC(struct label) labels = { 0 };

	XP_VEC_FOREACH(row, rows) {
		ref.row = row->index;
		row->key = 0;
		if (ref.hist->query->hierarchy && key_index >= xp_ref_row(&ref)->depth)
			continue;
		const uint64_t key = xp_ref_key(&ref, key_index);

		row->key = xp_keyset_intern(&distinct, &key, 1) + 1;
		if (row->key > labels.count)
			xp_vec_push(&labels, (struct label){ field->label(ref.hist, key),
							     (uint32_t)row->key });
	}
	XP_AUTO_FREE uint32_t *positions = XP_NEW_ARRAY(uint32_t, labels.count + 1);

	xp_vec_sort(&labels, compare_labels);
	XP_VEC_FOREACH(label, &labels)
		positions[label->index] = (uint32_t)(label - labels.items) + 1;
	XP_VEC_FOREACH(row, rows)
		row->key = positions[row->key];
	sort(rows);
}

static void break_ties(struct ranking *rows, struct xp_cell_ref ref, size_t key_index)
{
	const struct xp_query *query = ref.hist->query;
	const struct xp_field *field = query->keys.items[key_index];

	if (!field->tiebreak || query->hierarchy) {
		sort_by_label(rows, ref, key_index);
		return;
	}
	XP_VEC_FOREACH(row, rows) {
		ref.row = row->index;
		row->key = field->tiebreak(ref.hist, xp_ref_key(&ref, key_index));
	}
	sort(rows);
}

static struct xp_cell ranked_cell(const struct xp_rank *rank, struct xp_cell_ref ref, uint32_t row)
{
	ref.row = row;
	ref.column = &rank->column;
	ref.part = rank->part;
	if (rank->event != XP_NOT_FOUND)
		ref = xp_ref_in_event(&ref, rank->event);
	return xp_ref_cell(&ref);
}

/* Measures descend: first the sure values, then uncertain ones, then rows without a value. */
static void sort_by_rank(struct ranking *rows, struct xp_cell_ref ref, const struct xp_rank *rank)
{
	const struct xp_field *field = rank->column.field;
	const uint32_t event = rank->event == XP_NOT_FOUND ? ref.event->event->index : rank->event;

	if (field->key && !field->measure) {
		sort_by_label(rows, ref, rank->column.key_index);
		return;
	}
	if (field->event_count && field->events[0] != event)
		return;
	XP_AUTO_FREE uint8_t *classes = XP_NEW_ARRAY(uint8_t, ref.event->rows.count);

	XP_VEC_FOREACH(row, rows) {
		const struct xp_cell cell = ranked_cell(rank, ref, row->index);

		row->key = ~number_key(&cell);
		classes[row->index] = cell.kind == XP_CELL_NONE ? 2 : cell.uncertain;
	}
	sort(rows);
	XP_VEC_FOREACH(row, rows)
		row->key = classes[row->index];
	sort(rows);
}

/* Of two rows with all the same samples, the caller has fewer of its own, and comes first. */
static void sort_by_weight(struct ranking *rows, const struct xp_hist_event *event, bool children)
{
	XP_VEC_FOREACH(row, rows) {
		const uint64_t period = event->rows.items[row->index].sums.period;

		row->key = children ? period : ~period;
	}
	sort(rows);
	if (!children)
		return;
	XP_VEC_FOREACH(row, rows)
		row->key = ~event->rows.items[row->index].inclusive.period;
	sort(rows);
}

/* The rows are sorted by parent. `first_under` has 1 + the position of each row's first child. */
static void list_under(struct xp_hist_event *event, const struct ranking *rows,
		       const uint32_t *first_under, size_t at, uint32_t parent)
{
	for (; at < rows->count && rows->items[at].key == parent; at++) {
		const uint32_t row = rows->items[at].index;

		xp_vec_push(&event->shown, row);
		if (first_under[row])
			list_under(event, rows, first_under, first_under[row] - 1, row);
	}
}

static void list_hierarchy(struct xp_hist_event *event, struct ranking *rows)
{
	XP_AUTO_FREE uint32_t *first_under = XP_NEW_ARRAY(uint32_t, event->rows.count);
	size_t first_top = 0;

	XP_VEC_FOREACH(row, rows)
		row->key = event->rows.items[row->index].parent;
	sort(rows);
	for (size_t at = rows->count; at-- > 0;) {
		if (rows->items[at].key == XP_NOT_FOUND)
			first_top = at;
		else
			first_under[rows->items[at].key] = (uint32_t)at + 1;
	}
	list_under(event, rows, first_under, first_top, XP_NOT_FOUND);
}

static void rank_event(const struct xp_hist *hist, struct xp_hist_event *event)
{
	const struct xp_query *query = hist->query;
	const struct xp_cell_ref ref = { .hist = hist, .event = event };
	XP_AUTO_VEC struct ranking rows = { 0 };

	XP_VEC_FOREACH(row, &event->rows)
		if (100.0 * (double)XP_MAX(row->sums.period, row->inclusive.period) >=
			    query->percent_limit * (double)event->total.period &&
		    XP_MAX(row->sums.samples, row->inclusive.samples) >= query->least_samples)
			xp_vec_push(&rows, { .index = (uint32_t)(row - event->rows.items) });
	for (size_t i = query->keys.count; i-- > 0;)
		break_ties(&rows, ref, i);
	sort_by_weight(&rows, event, query->children);
	for (size_t i = query->order.count; i-- > 0;)
		sort_by_rank(&rows, ref, &query->order.items[i]);

	event->shown.count = 0;
	if (query->hierarchy)
		list_hierarchy(event, &rows);
	else
		XP_VEC_FOREACH(row, &rows)
			xp_vec_push(&event->shown, row->index);
}

void xp_hist_rank(struct xp_hist *hist)
{
	XP_VEC_FOREACH(event, &hist->events)
		rank_event(hist, event);
}
