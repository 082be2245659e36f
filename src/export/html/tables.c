/* Each view, with the first rows of its table. */
#include "export/html/parts.h"
#include "output/cell.h"

#define MAX_ROWS 10000

static double number_of(const struct xp_cell *cell)
{
	switch (cell->kind) {
	case XP_CELL_COUNT:
		return (double)cell->count;
	case XP_CELL_INTEGER:
		return (double)cell->integer;
	case XP_CELL_PART:
		return xp_cell_share(cell->count, cell->whole).real;
	default:
		return cell->real;
	}
}

/* Its text, or for a number [text, value], and then true if it is uncertain. */
static void write_cell(struct xp_json *json, const struct xp_cell *cell)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };
	char number[32];

	(cell->is_time ? xp_cell_terminal_text : xp_cell_raw_text)(cell, &text);
	if (cell->kind == XP_CELL_TEXT || cell->kind == XP_CELL_NONE) {
		xp_html_text(json, NULL, xp_buf_text(&text));
		return;
	}
	snprintf(number, sizeof(number), "%.9g", number_of(cell));
	xp_json_begin_array(json, NULL);
	xp_html_text(json, NULL, xp_buf_text(&text));
	xp_json_double(json, NULL, strtod(number, NULL));
	if (cell->uncertain)
		xp_json_bool(json, NULL, true);
	xp_json_end_array(json);
}

static void write_columns(struct xp_json *json, const struct xp_table *table)
{
	xp_json_begin_array(json, "columns");
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct xp_table_column *column = &table->columns.items[i];

		xp_json_begin_object(json, NULL);
		xp_html_text(json, "title", column->title);
		xp_html_text(json, "key", column->key ?: "");
		xp_html_text(json, "span", column->span ? column->span : "");
		xp_json_bool(json, "numeric", column->right_aligned);
		xp_json_bool(json, "part",
			     table->row_count &&
				     table->cell(table->owner, 0, i).kind == XP_CELL_PART);
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}

static void write_view(struct xp_html_draft *draft, const struct xp_html_view *view, size_t limit)
{
	const struct xp_table *table = view->table;
	struct xp_json *json = &draft->json;

	xp_json_begin_object(json, NULL);
	xp_html_text(json, "name", view->name);
	xp_json_u64(json, "layer", view->layer);
	if (view->baseline != XP_NOT_FOUND) {
		xp_json_u64(json, "baseline", view->baseline);
		xp_html_text(json, "baselineName", view->baseline_name);
		xp_html_text(json, "layerName", view->layer_name);
		xp_json_double(json, "baselineSeconds", view->baseline_seconds);
		xp_json_double(json, "layerSeconds", view->layer_seconds);
		xp_html_text(json, "total", view->total);
		xp_json_string(json, "verdict", view->verdict);
	}
	write_columns(json, table);
	xp_json_begin_array(json, "rows");
	for (size_t row = 0; row < XP_MIN(table->row_count, limit); row++) {
		xp_json_begin_array(json, NULL);
		for (size_t column = 0; column < table->columns.count; column++) {
			const struct xp_cell cell = table->cell(table->owner, row, column);

			write_cell(json, &cell);
		}
		xp_json_end_array(json);
	}
	xp_json_end_array(json);
	xp_json_end_object(json);
	if (table->row_count > limit)
		xp_notice(&draft->notes,
			  "the table of '%s' has the first %zu of its %zu rows; --stdio has all",
			  view->name, limit, table->row_count);
}

void xp_html_tables(struct xp_html_draft *draft, unsigned halvings)
{
	xp_json_begin_array(&draft->json, "views");
	XP_VEC_FOREACH(view, &draft->page->views)
		write_view(draft, view, MAX_ROWS >> halvings);
	xp_json_end_array(&draft->json);
}
