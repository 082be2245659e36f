/* A comparison as text and as JSON. */
#include <inttypes.h>

#include "cmd/diff/comparison.h"
#include "output/escape.h"
#include "output/pager.h"
#include "view/quality.h"
#include "view/wall.h"

enum figure {
	OLD_SHARE,
	NEW_SHARE,
	SHARE_CHANGE,
	OLD_SAMPLES,
	NEW_SAMPLES,
	OLD_PERIOD,
	NEW_PERIOD,
	PERIOD_CHANGE,
	RELATIVE_CHANGE,
	VERDICT,
	FIGURE_COUNT, /* the keys follow */
};

static const struct xp_table_column figure_columns[FIGURE_COUNT] = {
	[OLD_SHARE] = { .title = "Old", .key = "old_overhead" },
	[NEW_SHARE] = { .title = "New", .key = "new_overhead" },
	[SHARE_CHANGE] = { .title = "Delta", .key = "delta_overhead" },
	[OLD_SAMPLES] = { .title = "Old samples", .key = "old_samples" },
	[NEW_SAMPLES] = { .title = "New samples", .key = "new_samples" },
	[OLD_PERIOD] = { .title = "Old period", .key = "old_period" },
	[NEW_PERIOD] = { .title = "New period", .key = "new_period" },
	[PERIOD_CHANGE] = { .title = "Delta period", .key = "delta_period" },
	[RELATIVE_CHANGE] = { .title = "Change", .key = "change" },
	[VERDICT] = { .title = "Verdict", .key = "verdict" },
};

static struct xp_cell percent_change(double percent)
{
	return (struct xp_cell){ .kind = XP_CELL_PERCENT,
				 .real = percent,
				 .prefix = { percent > 0 ? '+' : '\0' } };
}

static struct xp_cell cell_at(const void *owner, size_t index, size_t column)
{
	const struct xp_diff_view *view = owner;
	const struct xp_diff *diff = view->diff;
	const struct xp_diff_row *row = &diff->rows.items[index];
	const size_t figure = view->figures.items[column];
	const uint64_t old = row->sums[XP_SIDE_OLD].period, new = row->sums[XP_SIDE_NEW].period;
	const bool wall = diff->sides[XP_SIDE_NEW].hist->profile->options.wall;

	switch (figure) {
	case OLD_SHARE:
	case NEW_SHARE:
		return (struct xp_cell){ .kind = XP_CELL_PERCENT,
					 .real = xp_diff_share(diff, row, figure == NEW_SHARE) };
	case SHARE_CHANGE:
		return percent_change(xp_diff_share(diff, row, XP_SIDE_NEW) -
				      xp_diff_share(diff, row, XP_SIDE_OLD));
	case OLD_SAMPLES:
	case NEW_SAMPLES:
		return xp_cell_count(row->sums[figure == NEW_SAMPLES].samples);
	case OLD_PERIOD:
	case NEW_PERIOD:
		return (struct xp_cell){ .kind = XP_CELL_COUNT,
					 .count = figure == NEW_PERIOD ? new : old,
					 .is_time = wall };
	case PERIOD_CHANGE:
		return (struct xp_cell){ .kind = XP_CELL_INTEGER,
					 .integer = (int64_t)(new - old),
					 .is_time = wall,
					 .prefix = { new > old ? '+' : '\0' } };
	case RELATIVE_CHANGE:
		return old ? percent_change(100 * ((double)new / (double)old - 1))
			   : (struct xp_cell){ 0 };
	case VERDICT:
		return xp_cell_text(!row->significant ? "noise" : new > old ? "more" : "less");
	default:
		return row->labels[figure - FIGURE_COUNT];
	}
}

void xp_diff_view_init(struct xp_diff_view *view, const struct xp_diff *diff, bool samples,
		       bool periods)
{
	*view = (struct xp_diff_view){
		.table = { .row_count = diff->rows.count, .cell = cell_at, .owner = view },
		.diff = diff,
	};
	for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
		if ((!samples && (figure == OLD_SAMPLES || figure == NEW_SAMPLES)) ||
		    (!periods && (figure == OLD_PERIOD || figure == NEW_PERIOD)))
			continue;
		xp_vec_push(&view->figures, figure);
		xp_vec_push(&view->table.columns, figure_columns[figure]);
		xp_vec_last(&view->table.columns).right_aligned = figure != VERDICT;
	}
	XP_VEC_FOREACH(column, &diff->sides[XP_SIDE_NEW].hist->query->columns) {
		if (!column->field->key)
			continue;
		xp_vec_push(&view->figures, FIGURE_COUNT + column->key_index);
		xp_vec_push(
			&view->table.columns,
			(struct xp_table_column){ .title = column->field->title,
						  .key = column->name,
						  .right_aligned = column->field->right_aligned });
	}
}

void xp_diff_view_deinit(struct xp_diff_view *view)
{
	xp_table_deinit(&view->table);
	xp_vec_deinit(&view->figures);
}

static const char *const side_keys[XP_SIDES] = { "old", "new" };

static void print_side(const struct xp_compared_pair *pair, const struct xp_diff *diff, int side)
{
	const struct xp_hist_event *event = diff->sides[side].event;
	XP_AUTO_BUF struct xp_buf quality = { 0 };

	xp_quality_text(diff->sides[side].hist, &quality);
	xp_print_escaped(
		stdout, "# %s: %" PRIu64 " samples of event '%s', period %" PRIu64 ", in %s%s%s",
		side_keys[side], event->total.samples, event->event->name, event->total.period,
		pair->reports[side]->input.path, quality.size ? "; " : "", xp_buf_text(&quality));
	xp_report_wall_text(diff->sides[side].hist, stdout);
}

static void print_pair(const struct xp_compared_pair *pair, const struct xp_report_options *options)
{
	XP_VEC_FOREACH(diff, &pair->diffs) {
		XP_AUTO(xp_diff_view_deinit) struct xp_diff_view view = { 0 };

		xp_diff_view_init(&view, diff, options->show_samples, options->show_period);
		view.table.line_width = xp_terminal_width();
		if (!options->quiet) {
			print_side(pair, diff, XP_SIDE_OLD);
			print_side(pair, diff, XP_SIDE_NEW);
			puts("#");
		}
		xp_table_print(&view.table, options->separator, !options->quiet, stdout);
		puts("");
	}
}

void xp_comparison_text(const struct xp_comparison *comparison)
{
	XP_VEC_FOREACH(pair, &comparison->pairs)
		print_pair(pair, comparison->options->report);
}

static void write_diff(struct xp_json *json, const struct xp_diff *diff)
{
	XP_AUTO(xp_diff_view_deinit) struct xp_diff_view view = { 0 };

	xp_diff_view_init(&view, diff, true, true);
	xp_json_begin_object(json, NULL);
	xp_json_string(json, "name", diff->sides[XP_SIDE_NEW].event->event->name);
	for (int side = 0; side < XP_SIDES; side++) {
		xp_json_begin_object(json, side_keys[side]);
		xp_json_u64(json, "samples", diff->sides[side].event->total.samples);
		xp_json_u64(json, "period", diff->sides[side].event->total.period);
		xp_report_wall_json(diff->sides[side].hist, json);
		xp_json_end_object(json);
	}
	xp_json_begin_array(json, "rows");
	for (size_t row = 0; row < diff->rows.count; row++) {
		xp_json_begin_object(json, NULL);
		xp_table_row_json(&view.table, row, json);
		xp_json_bool(json, "significant", diff->rows.items[row].significant);
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
	xp_json_end_object(json);
}

static void write_pair(struct xp_json *json, const struct xp_compared_pair *pair)
{
	xp_json_begin_object(json, NULL);
	for (int side = 0; side < XP_SIDES; side++) {
		const struct xp_report *report = pair->reports[side];

		xp_json_begin_object(json, side_keys[side]);
		xp_json_string(json, "file", report->input.path);
		xp_json_bool(json, "complete", !report->profile->recording->incomplete);
		xp_quality_json(report->hist, json);
		xp_json_end_object(json);
	}
	xp_json_begin_array(json, "events");
	XP_VEC_FOREACH(diff, &pair->diffs)
		write_diff(json, diff);
	xp_json_end_array(json);
	xp_json_end_object(json);
}

void xp_comparison_json(const struct xp_comparison *comparison)
{
	struct xp_json json = xp_json_to_stream(stdout);

	if (comparison->pairs.count == 1) {
		write_pair(&json, comparison->pairs.items);
		return;
	}
	xp_json_begin_object(&json, NULL);
	xp_json_begin_array(&json, "comparisons");
	XP_VEC_FOREACH(pair, &comparison->pairs)
		write_pair(&json, pair);
	xp_json_end_array(&json);
	xp_json_end_object(&json);
}
