/* Tables for programs: separated values and JSON. */
#include "output/table.h"

#include "output/cell.h"
#include "output/escape.h"
#include "xperf/base/parallel.h"

void xp_table_deinit(struct xp_table *table)
{
	xp_vec_deinit(&table->columns);
}

size_t xp_table_workers(const struct xp_table *table)
{
	const bool is_long = table->row_count > XP_TABLE_BLOCK || table->append_below;

	return table->thread_safe && is_long ? xp_worker_count() : 1;
}

static void append_separated_header(const struct xp_table *table, const char *separator,
				    struct xp_buf *out)
{
	XP_VEC_FOREACH(column, &table->columns) {
		XP_AUTO_FREE char *title =
			xp_format("%s %s", column->span ? column->span : "", column->title);

		xp_buf_puts(out, column == table->columns.items ? "# " : separator);
		xp_escape_csv(out, title + strspn(title, " "), separator);
	}
	xp_buf_puts(out, "\n");
}

static void append_separated_row(const struct xp_table *table, size_t row, const char *separator,
				 struct xp_buf *out)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	for (size_t index = 0; index < table->columns.count; index++) {
		const struct xp_cell cell = table->cell(table->owner, row, index);

		xp_buf_resize(&text, 0);
		xp_cell_raw_text(&cell, &text);
		xp_buf_puts(out, index ? separator : "");
		xp_escape_csv(out, xp_buf_text(&text), separator);
	}
	xp_buf_puts(out, "\n");
}

static void write_text(struct xp_json *json, const char *key, const struct xp_cell *cell)
{
	XP_AUTO_FREE char *joined =
		cell->suffix ? xp_format("%s%s", cell->text, cell->suffix) : NULL;

	xp_json_string(json, key, joined ? joined : cell->text);
}

/* Returns whether the value is uncertain. */
static bool write_cell(const struct xp_table *table, size_t row, size_t index, struct xp_json *json)
{
	const struct xp_cell cell = table->cell(table->owner, row, index);
	const char *key = table->columns.items[index].key;

	switch (cell.kind) {
	case XP_CELL_NONE:
		xp_json_string(json, key, NULL);
		break;
	case XP_CELL_TEXT:
		write_text(json, key, &cell);
		break;
	case XP_CELL_COUNT:
	case XP_CELL_PART:
		xp_json_u64(json, key, cell.count);
		break;
	case XP_CELL_INTEGER:
		xp_json_i64(json, key, cell.integer);
		break;
	case XP_CELL_PERCENT:
		xp_json_fixed(json, key, cell.real, 4);
		break;
	case XP_CELL_REAL:
		xp_json_double(json, key, cell.real);
		break;
	}
	return cell.uncertain;
}

static bool same_object(const struct xp_table_column *a, const struct xp_table_column *b)
{
	return a == b || (a->object && b->object && !strcmp(a->object, b->object));
}

static bool opens_object(const struct xp_table *table, const struct xp_table_column *column)
{
	const struct xp_table_column *first = table->columns.items;

	while (!same_object(first, column))
		first++;
	return first == column;
}

void xp_table_row_json(const struct xp_table *table, size_t row, struct xp_json *json)
{
	const struct xp_table_column *columns = table->columns.items;
	XP_AUTO_VEC XP_VEC(const char *) uncertain = { 0 };

	for (size_t first = 0; first < table->columns.count; first++) {
		if (!opens_object(table, &columns[first]))
			continue;
		if (columns[first].object)
			xp_json_begin_object(json, columns[first].object);
		for (size_t index = first; index < table->columns.count; index++)
			if (same_object(&columns[first], &columns[index]) &&
			    write_cell(table, row, index, json))
				xp_vec_push(&uncertain, columns[index].key);
		if (columns[first].object)
			xp_json_end_object(json);
	}
	if (!uncertain.count)
		return;
	xp_json_begin_array(json, "uncertain");
	XP_VEC_FOREACH(key, &uncertain)
		xp_json_string(json, NULL, *key);
	xp_json_end_array(json);
}

struct printing {
	const struct xp_table *table;
	const char *separator;
	FILE *stream;
	size_t next_row;
	struct block {
		size_t first_row, end_row;
		struct xp_buf text;
	} blocks[XP_MOST_WORKERS];
};

/*
 * A row's call graph may be thousands of lines or none. Blocks grow while their text is short, or
 * workers would mostly wait for each other. That saves 3% of the benchmark's `broken-chains`.
 */
static size_t rows_after(const struct block *block)
{
	const size_t fewest = 4, short_text = 32 << 10;
	const size_t doubled = 2 * (block->end_row - block->first_row);

	return block->text.size < short_text ? XP_MIN(XP_MAX(doubled, fewest), XP_TABLE_BLOCK)
					     : fewest;
}

static bool take_rows(void *context, size_t worker)
{
	struct printing *printing = context;
	struct block *block = &printing->blocks[worker];
	const size_t count = printing->table->append_below ? rows_after(block) : XP_TABLE_BLOCK;

	block->first_row = printing->next_row;
	block->end_row = XP_MIN(block->first_row + count, printing->table->row_count);
	printing->next_row = block->end_row;
	return block->first_row < block->end_row && !ferror(printing->stream);
}

static void draw_rows(void *context, size_t worker)
{
	struct printing *printing = context;
	const struct xp_table *table = printing->table;
	/* A copy, as two blocks share a cache line. */
	struct block block = printing->blocks[worker];

	xp_buf_resize(&block.text, 0);
	for (size_t row = block.first_row; row < block.end_row; row++) {
		if (printing->separator)
			append_separated_row(table, row, printing->separator, &block.text);
		else
			xp_table_row_text(table, row, &block.text);
		if (table->append_below)
			table->append_below(table->owner, row, &block.text);
	}
	printing->blocks[worker].text = block.text;
}

static void write_rows(void *context, size_t worker)
{
	const struct printing *printing = context;
	const struct xp_buf *text = &printing->blocks[worker].text;

	fwrite(text->data, 1, text->size, printing->stream);
}

void xp_table_print(struct xp_table *table, const char *separator, bool header, FILE *stream)
{
	XP_AUTO_BUF struct xp_buf heading = { 0 };
	struct printing printing = { .table = table, .separator = separator, .stream = stream };

	if (!separator)
		xp_table_fit(table);
	if (header && separator)
		append_separated_header(table, separator, &heading);
	else if (header)
		xp_table_header_text(table, &heading);
	fputs(xp_buf_text(&heading), stream);
	xp_jobs_run(&(struct xp_jobs){ &printing, xp_table_workers(table), take_rows, draw_rows,
				       write_rows });
	for (size_t i = 0; i < XP_MOST_WORKERS; i++)
		xp_buf_deinit(&printing.blocks[i].text);
}

void xp_table_print_markdown(const struct xp_table *table, FILE *stream)
{
	XP_AUTO_BUF struct xp_buf out = { 0 };
	XP_AUTO_BUF struct xp_buf text = { 0 };

	XP_VEC_FOREACH(column, &table->columns) {
		xp_buf_puts(&out, "| ");
		xp_escape_markdown(&out, column->title);
		xp_buf_puts(&out, " ");
	}
	xp_buf_puts(&out, "|\n");
	XP_VEC_FOREACH(column, &table->columns)
		xp_buf_puts(&out, column->right_aligned ? "|--:" : "|---");
	xp_buf_puts(&out, "|\n");
	for (size_t row = 0; row < table->row_count; row++) {
		for (size_t column = 0; column < table->columns.count; column++) {
			const struct xp_cell cell = table->cell(table->owner, row, column);

			xp_buf_resize(&text, 0);
			xp_cell_terminal_text(&cell, &text);
			xp_buf_puts(&out, "| ");
			xp_escape_markdown(&out, xp_buf_text(&text));
			xp_buf_puts(&out, " ");
		}
		xp_buf_puts(&out, "|\n");
	}
	fputs(xp_buf_text(&out), stream);
}
