/* Tables as aligned text. */
#include "output/cell.h"
#include "output/escape.h"
#include "output/table.h"
#include "xperf/base/parallel.h"
#include "xperf/base/text.h"

#define GAP "  "
#define ELLIPSIS "..."

/* Fitting a line leaves every text column at least this. */
enum {
	NARROWEST_TEXT = 12
};

static void append_cell(const struct xp_table *table, size_t row, size_t column, struct xp_buf *out)
{
	const struct xp_cell cell = table->cell(table->owner, row, column);

	xp_cell_terminal_text(&cell, out);
}

/* Columns under one title have no gap: each is a blank wider than what it holds. */
static bool continues_span(const struct xp_table *table, size_t index)
{
	const struct xp_table_column *column = &table->columns.items[index];

	return index && index < table->columns.count && column->span &&
	       column->span == column[-1].span;
}

/* The width of the column and those that share its title; *end is the column after them. */
static size_t field_width(const struct xp_table *table, size_t index, size_t *end)
{
	size_t width = table->columns.items[index].width;

	for (*end = index + 1; continues_span(table, *end); ++*end)
		width += table->columns.items[*end].width;
	return width;
}

struct fitting {
	const struct xp_table *table;
	size_t shares;
	size_t *widths[XP_MOST_WORKERS]; /* by share, then by column */
};

/* Row by row, since a row's cells lie together in memory. */
static void measure_rows(void *context, size_t share)
{
	struct fitting *fitting = context;
	const struct xp_table *table = fitting->table;
	const size_t end = table->row_count * (share + 1) / fitting->shares;
	size_t *widths = fitting->widths[share] = XP_NEW_ARRAY(size_t, table->columns.count);
	XP_AUTO_BUF struct xp_buf text = { 0 };

	for (size_t row = table->row_count * share / fitting->shares; row < end; row++) {
		for (size_t column = 0; column < table->columns.count; column++) {
			const struct xp_cell cell = table->cell(table->owner, row, column);

			if (cell.kind == XP_CELL_PART) {
				widths[column] = XP_MAX(widths[column], strlen("100.0%"));
				continue;
			}
			xp_buf_resize(&text, 0);
			xp_cell_terminal_text(&cell, &text);
			/* No character is wider than its bytes. */
			if (text.size > widths[column])
				widths[column] = XP_MAX(widths[column], xp_text_width(text.data));
		}
	}
}

static void fit_columns(struct xp_table *table)
{
	struct fitting fitting = { .table = table, .shares = xp_table_workers(table) };

	xp_parallel_for(fitting.shares, measure_rows, &fitting);
	XP_VEC_FOREACH(column, &table->columns)
		column->width = xp_escaped_width(column->title);
	for (size_t share = 0; share < fitting.shares; share++) {
		XP_AUTO_FREE size_t *widths = fitting.widths[share];

		XP_VEC_FOREACH(column, &table->columns)
			column->width =
				XP_MAX(column->width, widths[column - table->columns.items]);
	}
	XP_VEC_FOREACH(column, &table->columns) {
		column->width = XP_MAX(column->width + (column->span != NULL), column->min_width);
		if (column->max_width && !column->right_aligned)
			column->width =
				XP_MIN(column->width, XP_MAX(column->max_width, sizeof(ELLIPSIS)));
	}
}

/* Takes from the widest text column, one character at a time. */
static void fit_line(struct xp_table *table)
{
	size_t width = 0;

	for (size_t index = 0, end; index < table->columns.count; index = end)
		width += strlen(GAP) + field_width(table, index, &end);
	for (; width > table->line_width; width--) {
		struct xp_table_column *widest = NULL;

		XP_VEC_FOREACH(column, &table->columns)
			if (!column->right_aligned && (!widest || column->width > widest->width))
				widest = column;
		if (!widest || widest->width <= NARROWEST_TEXT)
			return;
		widest->max_width = --widest->width;
	}
}

void xp_table_fit(struct xp_table *table)
{
	fit_columns(table);
	for (size_t index = 0, end; index < table->columns.count; index = end) {
		struct xp_table_column *column = &table->columns.items[index];
		const size_t width = field_width(table, index, &end);

		if (column->span && xp_escaped_width(column->span) > width)
			column->width += xp_escaped_width(column->span) - width;
	}
	if (table->line_width)
		fit_line(table);
}

static bool is_elastic(const struct xp_table_column *column)
{
	return !column->right_aligned && !column->span && !column->max_width;
}

void xp_table_narrow(struct xp_table *table)
{
	XP_VEC_FOREACH(column, &table->columns)
		if (is_elastic(column))
			column->width = XP_MAX(xp_escaped_width(column->title), column->min_width);
}

void xp_table_widen(struct xp_table *table, size_t row)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	XP_VEC_FOREACH(column, &table->columns) {
		if (!is_elastic(column))
			continue;
		xp_buf_resize(&text, 0);
		append_cell(table, row, (size_t)(column - table->columns.items), &text);
		column->width = XP_MAX(column->width, xp_text_width(xp_buf_text(&text)));
	}
}

/* Cuts or pads what was appended since `start`. */
static void align(struct xp_buf *out, size_t start, size_t wanted, bool to_right)
{
	size_t width = xp_text_width(xp_buf_text(out) + start);

	if (width > wanted) {
		xp_buf_resize(out,
			      start + xp_text_fit(out->data + start, wanted - strlen(ELLIPSIS)));
		xp_buf_puts(out, ELLIPSIS);
		width = xp_text_width(out->data + start);
	}
	const size_t size = out->size - start, padding = wanted - width;

	xp_buf_repeat(out, ' ', padding);
	if (to_right) {
		memmove(out->data + start + padding, out->data + start, size);
		memset(out->data + start, ' ', padding);
	}
}

static void append_title(struct xp_buf *out, const char *title, size_t width, bool to_right)
{
	const size_t start = out->size;

	xp_escape_terminal(out, title);
	align(out, start, width, to_right);
}

static void end_line(struct xp_buf *out)
{
	xp_trim_padding(out);
	xp_buf_puts(out, "\n");
}

/* "------- Snoop -------" */
static void append_span(struct xp_buf *out, const char *title, size_t width, size_t column_count)
{
	const size_t room = width - xp_escaped_width(title);

	if (column_count == 1 || room < 4) {
		append_title(out, title, width, true);
		return;
	}
	xp_buf_repeat(out, '-', room / 2 - 1);
	xp_buf_puts(out, " ");
	xp_escape_terminal(out, title);
	xp_buf_puts(out, " ");
	xp_buf_repeat(out, '-', room - room / 2 - 1);
}

static void append_span_line(const struct xp_table *table, struct xp_buf *out)
{
	for (size_t index = 0, end; index < table->columns.count; index = end) {
		const char *title = table->columns.items[index].span;
		const size_t width = field_width(table, index, &end);

		xp_buf_puts(out, index ? GAP : "# ");
		if (title)
			append_span(out, title, width, end - index);
		else
			xp_buf_repeat(out, ' ', width);
	}
	end_line(out);
}

void xp_table_header_text(const struct xp_table *table, struct xp_buf *out)
{
	bool has_span = false;

	XP_VEC_FOREACH(column, &table->columns)
		has_span |= column->span != NULL;
	if (has_span)
		append_span_line(table, out);
	for (size_t index = 0; index < table->columns.count; index++) {
		const struct xp_table_column *column = &table->columns.items[index];

		if (!continues_span(table, index))
			xp_buf_puts(out, index ? GAP : "# ");
		append_title(out, column->title, column->width, column->right_aligned);
	}
	end_line(out);
	for (size_t index = 0, end; index < table->columns.count; index = end) {
		xp_buf_puts(out, index ? GAP : "# ");
		xp_buf_repeat(out, '.', field_width(table, index, &end));
	}
	xp_buf_puts(out, "\n#\n");
}

/*
 * A compiler's source file comes after hundreds of characters. This keeps the program and the words
 * that look like files, without their directories.
 */
static void abridge_command(struct xp_buf *out, size_t start)
{
	XP_AUTO_FREE char *words = xp_strdup(xp_buf_text(out) + start);
	XP_AUTO_BUF struct xp_buf kept = { 0 };
	char *rest = NULL;
	const char *program = strtok_r(words, " ", &rest);
	bool omits = false;

	for (const char *word; (word = strtok_r(NULL, " ", &rest));) {
		const char *name = xp_path_basename(word);
		const bool is_file =
			*word != '-' && !strchr(word, '=') && *name != '.' && strchr(name, '.');

		if (is_file)
			xp_buf_printf(&kept, "%s %s", omits ? " " ELLIPSIS : "", name);
		omits = !is_file;
	}
	if (!kept.size)
		return;
	xp_buf_resize(out, start + (size_t)(program - words));
	xp_buf_printf(out, "%s%s%s", xp_path_basename(program), kept.data,
		      omits ? " " ELLIPSIS : "");
}

void xp_table_row_text(const struct xp_table *table, size_t row, struct xp_buf *out)
{
	for (size_t index = 0; index < table->columns.count; index++) {
		const struct xp_table_column *column = &table->columns.items[index];

		xp_buf_puts(out, continues_span(table, index) ? "" : GAP);
		const size_t start = out->size;
		const struct xp_cell cell = table->cell(table->owner, row, index);

		xp_cell_terminal_text(&cell, out);
		if (cell.is_command && xp_text_width(xp_buf_text(out) + start) > column->width)
			abridge_command(out, start);
		/* The last column needs no padding, and C++ names would make it long. */
		if (index + 1 < table->columns.count || column->right_aligned || column->max_width)
			align(out, start, column->width, column->right_aligned);
	}
	end_line(out);
}
