/* --metric-only: a column for each metric, and a row for each interval, domain and cgroup. */
#include <inttypes.h>

#include "cmd/stat/render.h"
#include "output/escape.h"

#define TIME_WIDTH 16
#define MIN_WIDTH 12

enum {
	COLUMN_TIME,
	COLUMN_DOMAIN,
	COLUMN_CPUS,
	COLUMN_CGROUP,
	FIRST_METRIC
};

struct column {
	char *title; /* NULL if it is left out */
	size_t width;
};

struct grid {
	const struct xp_stat_block *block;
	XP_VEC(struct column) columns;
	struct xp_buf line;
};

static void grid_deinit(struct grid *grid)
{
	XP_VEC_FOREACH(column, &grid->columns)
		free(column->title);
	xp_vec_deinit(&grid->columns);
	xp_buf_deinit(&grid->line);
}

static void widen(struct column *column, const char *text)
{
	column->width = XP_MAX(column->width, xp_escaped_width(text));
}

static void add_column(struct grid *grid, const char *title, size_t width)
{
	xp_vec_push(&grid->columns, { xp_strdup_or_null(title), width });
	widen(&xp_vec_last(&grid->columns), title);
}

static char *value_text(const struct xp_stat_view *view, const struct xp_figure *figure)
{
	return xp_stat_number_text(view, xp_figure_text(figure, view->separator
									? XP_STAT_CSV_DECIMALS
									: XP_STAT_TABLE_DECIMALS));
}

static void lay_out(struct grid *grid)
{
	const struct xp_stat_block *block = grid->block;
	const struct xp_stat_view *view = block->view;
	const struct xp_stat_grouping *grouping = &xp_stat_groupings[view->grouping];
	const bool timed =
		block->span == XP_SPAN_INTERVAL ||
		(block->span == XP_SPAN_SUMMARY && view->separator && !view->no_csv_summary);
	bool has_cgroups = false;

	XP_VEC_FOREACH(figure, block->figures)
		has_cgroups |= figure->cgroup != NULL;
	add_column(grid, timed ? "time" : NULL, TIME_WIDTH);
	add_column(grid, grouping->name, 0);
	add_column(grid, grouping->counts_cpus ? "cpus" : NULL, 0);
	add_column(grid, has_cgroups ? "cgroup" : NULL, 0);
	XP_VEC_FOREACH(metric, view->metrics) {
		XP_AUTO_FREE char *title = xp_stat_metric_title(metric->unit, metric->label);

		add_column(grid, title, MIN_WIDTH);
	}
	XP_VEC_FOREACH(figure, block->figures) {
		XP_AUTO_FREE char *value = value_text(view, figure);

		widen(&grid->columns.items[COLUMN_DOMAIN], figure->domain);
		widen(&grid->columns.items[COLUMN_CGROUP], figure->cgroup);
		widen(&grid->columns.items[FIRST_METRIC + figure->metric], value);
	}
}

static void put(struct grid *grid, size_t index, const char *text, enum xp_metric_verdict verdict)
{
	const struct xp_stat_view *view = grid->block->view;
	const struct column *column = &grid->columns.items[index];

	if (!column->title)
		return;
	if (view->separator) {
		xp_escape_csv(&grid->line, text ?: "", view->separator);
		xp_buf_puts(&grid->line, index + 1 < grid->columns.count ? view->separator : "");
		return;
	}
	const size_t padding = column->width - xp_escaped_width(text);
	const bool on_left = index == COLUMN_DOMAIN || index == COLUMN_CGROUP;

	xp_buf_repeat(&grid->line, ' ', on_left ? 1 : 1 + padding);
	xp_buf_puts(&grid->line, xp_stat_colour_on(view, verdict));
	xp_escape_terminal(&grid->line, text ?: "");
	xp_buf_puts(&grid->line, xp_stat_colour_off(view, verdict));
	xp_buf_puts(&grid->line, verdict == XP_METRIC_BAD ? "!" : " ");
	xp_buf_repeat(&grid->line, ' ', on_left ? 1 + padding : 1);
}

static void end_line(struct grid *grid)
{
	const struct xp_stat_view *view = grid->block->view;

	if (!view->separator)
		xp_trim_padding(&grid->line);
	fprintf(view->stream, "%s\n", xp_buf_text(&grid->line));
	xp_buf_resize(&grid->line, 0);
}

/* Returns the index of the next row's first figure. */
static size_t put_row(struct grid *grid, size_t next)
{
	const struct xp_stat_block *block = grid->block;
	const struct xp_figure *first = &block->figures->items[next];
	const struct xp_decimal_text time = xp_stat_seconds_text(block->readings->end_ns);
	XP_AUTO_FREE char *cpus = first->domain ? xp_format("%" PRIu32, first->cpus) : NULL;
	const char *const leading[FIRST_METRIC] = {
		block->span == XP_SPAN_INTERVAL ? time.text : "summary",
		first->domain,
		cpus,
		first->cgroup,
	};

	for (size_t i = 0; i < FIRST_METRIC; i++)
		put(grid, i, leading[i], XP_METRIC_UNJUDGED);
	for (size_t i = FIRST_METRIC; i < grid->columns.count; i++) {
		const struct xp_figure *figure = block->figures->items + next;

		if (next == block->figures->count || figure->scope != first->scope ||
		    FIRST_METRIC + figure->metric != i) {
			put(grid, i, NULL, XP_METRIC_UNJUDGED);
			continue;
		}
		XP_AUTO_FREE char *value = value_text(block->view, figure);

		put(grid, i, value, figure->result.verdict);
		next++;
	}
	end_line(grid);
	return next;
}

void xp_stat_render_columns(const struct xp_stat_block *block, bool heading)
{
	XP_AUTO(grid_deinit) struct grid grid = { .block = block };

	lay_out(&grid);
	if (heading) {
		for (size_t i = 0; i < grid.columns.count; i++)
			put(&grid, i, grid.columns.items[i].title, XP_METRIC_UNJUDGED);
		end_line(&grid);
	}
	for (size_t next = 0; next < block->figures->count;)
		next = put_row(&grid, next);
}
