#include "view/row_table.h"

enum {
	PART_WIDTH = 7,
	LEVEL_INDENT = 3,
};

struct xp_cell_ref xp_row_table_ref(const struct xp_row_table *view, size_t row)
{
	return xp_ref_shown(view->hist, view->event, row);
}

static struct xp_cell level_cell(struct xp_cell_ref ref)
{
	const uint32_t level = xp_ref_row(&ref)->depth - 1;
	const struct xp_column column = { .field = ref.hist->query->keys.items[level],
					  .key_index = level };

	ref.column = &column;
	struct xp_cell cell = xp_ref_cell(&ref);

	cell.indent = (uint8_t)(level * LEVEL_INDENT);
	return cell;
}

static struct xp_cell cell_at(const void *owner, size_t row, size_t column)
{
	const struct xp_row_table *view = owner;
	const struct xp_row_table_column *shown = &view->columns.items[column];
	struct xp_cell_ref ref = xp_row_table_ref(view, row);

	if (!column)
		xp_prefetch_shown(view->hist, view->event, row);
	if (!shown->column.field)
		return level_cell(ref);
	ref.column = &shown->column;
	ref.part = shown->part;
	if (shown->event != view->event->event->index)
		ref = xp_ref_in_event(&ref, shown->event);
	return xp_ref_cell(&ref);
}

void xp_row_table_init(struct xp_row_table *view, const struct xp_hist *hist,
		       const struct xp_hist_event *event)
{
	*view = (struct xp_row_table){
		.table = { .row_count = event->shown.count, .cell = cell_at, .owner = view },
		.hist = hist,
		.event = event,
	};
}

void xp_row_table_deinit(struct xp_row_table *view)
{
	xp_table_deinit(&view->table);
	xp_vec_deinit(&view->columns);
	xp_strpool_deinit(&view->titles);
}

static void add(struct xp_row_table *view, struct xp_row_table_column shown,
		struct xp_table_column layout)
{
	xp_vec_push(&view->columns, shown);
	xp_vec_push(&view->table.columns, layout);
}

static const char *joined(struct xp_row_table *view, const char *first, const char *second)
{
	XP_AUTO_FREE char *text = xp_format("%s%s", first, second);

	return xp_strpool_copy(&view->titles, text);
}

/* A sort key of the same name keeps that name in JSON. */
static const char *breakdown_key(struct xp_row_table *view, const struct xp_column *breakdown)
{
	XP_VEC_FOREACH(column, &view->hist->query->columns)
		if (column->field->key && !strcmp(column->name, breakdown->name))
			return joined(view, breakdown->name, "_breakdown");
	return breakdown->name;
}

static void add_parts(struct xp_row_table *view, const struct xp_column *column)
{
	const struct xp_field *field = column->field;

	for (size_t part = 0; field->parts[part]; part++)
		if (view->event->part_totals[column->first_part + part])
			add(view,
			    (struct xp_row_table_column){ *column, part,
							  view->event->event->index },
			    (struct xp_table_column){ .title = field->parts[part],
						      .span = field->title,
						      .key = field->parts[part],
						      .object = breakdown_key(view, column),
						      .right_aligned = true,
						      .min_width = PART_WIDTH });
}

static struct xp_table_column layout_of(struct xp_row_table *view, const struct xp_column *column)
{
	const struct xp_field *field = column->field;
	struct xp_table_column layout = { .title = field->title,
					  .key = column->name,
					  .object = field->json_object,
					  .right_aligned = field->right_aligned,
					  .min_width = field->min_width };

	if (view->hist->query->children && field == xp_field_named("overhead") &&
	    !view->hist->profile->options.by_latency)
		layout.title = "Self";
	if (column->inclusive)
		layout.title = joined(view, field->title, " (children)");
	if (column->inclusive && layout.object)
		layout.object = joined(view, layout.object, "_children");
	return layout;
}

/* A grouped table is its members' too. */
static bool shows_event(const struct xp_row_table *view, uint32_t event, bool grouped)
{
	return event == view->event->event->index ||
	       (grouped &&
		view->hist->events.items[event].event->leader == view->event->event->index);
}

static void add_column(struct xp_row_table *view, const struct xp_column *column, bool grouped)
{
	const struct xp_field *field = column->field;
	const uint32_t event = field->event_count ? field->events[0] : view->event->event->index;

	if (xp_query_exempts(view->hist->query, field, event))
		return;
	XP_VEC_FOREACH(present, &view->columns)
		if (present->column.field == field &&
		    present->column.inclusive == column->inclusive)
			return;
	if (field->parts)
		add_parts(view, column);
	else if (shows_event(view, event, grouped))
		add(view, (struct xp_row_table_column){ *column, 0, event },
		    layout_of(view, column));
}

void xp_row_table_add_column(struct xp_row_table *view, const struct xp_column *column)
{
	add_column(view, column, false);
}

static void add_members(struct xp_row_table *view, const struct xp_column *column)
{
	struct xp_table_column layout = layout_of(view, column);

	layout.span = layout.title;
	XP_VEC_FOREACH(member, &view->hist->events) {
		layout.title = member->event->name;
		if (shows_event(view, member->event->index, true))
			add(view, (struct xp_row_table_column){ *column, 0, member->event->index },
			    layout);
	}
}

static void add_levels(struct xp_row_table *view)
{
	XP_AUTO_BUF struct xp_buf title = { 0 };

	XP_VEC_FOREACH(key, &view->hist->query->keys)
		xp_buf_printf(&title, "%s%s", title.size ? " / " : "",
			      (*key)->title + strspn((*key)->title, " "));
	add(view, (struct xp_row_table_column){ 0 },
	    (struct xp_table_column){
		    .title = xp_strpool_copy(&view->titles, xp_buf_text(&title)) });
}

void xp_row_table_add_aligned_columns(struct xp_row_table *view, const bool *skipped)
{
	const struct xp_query *query = view->hist->query;
	const bool grouped = query->grouped && view->event->event->group_size > 1;

	XP_VEC_FOREACH(column, &query->columns) {
		const struct xp_field *field = column->field;

		if ((skipped && skipped[column - query->columns.items]) ||
		    (query->hierarchy && field->key))
			continue;
		if (grouped && field->measure && !field->key && !field->event_count)
			add_members(view, column);
		else
			add_column(view, column, grouped);
	}
	if (query->hierarchy && query->keys.count)
		add_levels(view);
}
