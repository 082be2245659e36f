/* A comparison as text and as JSON. */
#include <inttypes.h>
#include <math.h>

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

/* With --when, these take the places of the periods. */
static const struct xp_table_column rate_columns[FIGURE_COUNT] = {
	[OLD_PERIOD] = { .title = "Old/s", .key = "old_per_second" },
	[NEW_PERIOD] = { .title = "New/s", .key = "new_per_second" },
	[PERIOD_CHANGE] = { .title = "Delta/s", .key = "delta_per_second" },
};

static const char *const scope_names[] = { [XP_SCOPE_ROW] = "row", [XP_SCOPE_ALL] = "all" };

static bool is_per_second(const struct xp_diff *diff)
{
	return diff->sides[XP_SIDE_NEW].seconds > 0;
}

static struct xp_cell rate_cell(const struct xp_diff *diff, double rate, bool is_change)
{
	struct xp_cell cell = xp_cell_real(rate, 2);

	if (xp_event_is_time(diff->sides[XP_SIDE_NEW].event->event) && fabs(rate) < 0x1p63)
		cell = (struct xp_cell){ .kind = XP_CELL_INTEGER,
					 .integer = llround(rate),
					 .is_time = true };
	cell.prefix[0] = is_change && rate > 0 ? '+' : '\0';
	return cell;
}

/* In percent of the old cost; not finite if there was none. */
static double relative_change(const struct xp_diff *diff, const struct xp_diff_row *row)
{
	const double old = xp_diff_cost(diff, row, XP_SIDE_OLD);

	return old > 0 ? 100 * (xp_diff_cost(diff, row, XP_SIDE_NEW) / old - 1) : NAN;
}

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
		if (is_per_second(diff))
			return rate_cell(diff, xp_diff_cost(diff, row, figure == NEW_PERIOD),
					 false);
		return (struct xp_cell){ .kind = XP_CELL_COUNT,
					 .count = figure == NEW_PERIOD ? new : old,
					 .is_time = wall };
	case PERIOD_CHANGE:
		if (is_per_second(diff))
			return rate_cell(diff, xp_diff_delta(diff, row), true);
		return (struct xp_cell){ .kind = XP_CELL_INTEGER,
					 .integer = (int64_t)(new - old),
					 .is_time = wall,
					 .prefix = { new > old ? '+' : '\0' } };
	case RELATIVE_CHANGE:
		return old ? percent_change(relative_change(diff, row)) : (struct xp_cell){ 0 };
	case VERDICT:
		return xp_cell_text(row->scope == XP_SCOPE_ALL && !view->for_programs
					    ? "as all"
					    : xp_diff_verdict(diff, row));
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
		xp_vec_push(&view->table.columns, is_per_second(diff) && rate_columns[figure].key
							  ? rate_columns[figure]
							  : figure_columns[figure]);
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

void xp_diff_total_text(const struct xp_diff *diff, struct xp_buf *out)
{
	const struct xp_diff_row *total = &diff->total;
	const double change = relative_change(diff, total);
	const char *verb = xp_diff_delta(diff, total) > 0 ? "grew" : "shrank";
	const char *plural = diff->leading_rows == 1 ? "" : "s";

	if (isfinite(change))
		xp_buf_printf(out, "%+.2f%%%s, ", change, is_per_second(diff) ? " per second" : "");
	xp_buf_printf(out, "%s: ", xp_diff_verdict(diff, total));
	if (total->scope == XP_SCOPE_ROW)
		xp_buf_printf(out, "it %s in %zu row%s, not all over", verb, diff->leading_rows,
			      plural);
	else if (total->scope == XP_SCOPE_ALL && diff->leading_rows)
		xp_buf_printf(out, "all of it %s, and %zu row%s more than the rest", verb,
			      diff->leading_rows, plural);
	else if (total->scope == XP_SCOPE_ALL)
		xp_buf_printf(out, "all of it %s, and no row stands out", verb);
	else if (isfinite(diff->least_growth))
		xp_buf_printf(out, "it would take about %+.0f%% to tell", diff->least_growth);
	else
		xp_buf_puts(out, "there are too few samples to tell");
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

bool xp_diff_is_filtered(const struct xp_diff *diff)
{
	for (int side = 0; side < XP_SIDES; side++)
		if (diff->total.sums[side].period != diff->sides[side].event->total.period)
			return true;
	return false;
}

static void print_total(const struct xp_diff *diff)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	xp_diff_total_text(diff, &text);
	printf("# Total%s: %s\n", xp_diff_is_filtered(diff) ? " of the chosen rows" : "",
	       xp_buf_text(&text));
}

static void print_heading(const struct xp_compared_pair *pair, const struct xp_diff *diff,
			  const struct xp_diff_options *options)
{
	if (options->when)
		xp_print_escaped(
			stdout,
			"# '%s' held for %.3f s (new) and did not for %.3f s (old); times at "
			"which it changed or had no value are in neither",
			options->when, diff->sides[XP_SIDE_NEW].seconds,
			diff->sides[XP_SIDE_OLD].seconds);
	print_side(pair, diff, XP_SIDE_OLD);
	print_side(pair, diff, XP_SIDE_NEW);
	if (!options->report->separator)
		print_total(diff);
	puts("#");
}

static void print_pair(const struct xp_compared_pair *pair, const struct xp_diff_options *all)
{
	const struct xp_report_options *options = all->report;

	XP_VEC_FOREACH(diff, &pair->diffs) {
		XP_AUTO(xp_diff_view_deinit) struct xp_diff_view view = { 0 };

		xp_diff_view_init(&view, diff, options->show_samples, options->show_period);
		view.table.line_width = xp_terminal_width();
		view.for_programs = options->separator;
		if (!options->quiet)
			print_heading(pair, diff, all);
		xp_table_print(&view.table, options->separator, !options->quiet, stdout);
		puts("");
	}
}

void xp_comparison_text(const struct xp_comparison *comparison)
{
	XP_VEC_FOREACH(pair, &comparison->pairs)
		print_pair(pair, comparison->options);
}

static void write_judgement(struct xp_json *json, const struct xp_diff_row *row)
{
	xp_json_bool(json, "significant", row->significant);
	xp_json_string(json, "scope", scope_names[row->scope]);
}

static void write_total(struct xp_json *json, const struct xp_diff *diff)
{
	const struct xp_diff_row *total = &diff->total;

	xp_json_begin_object(json, "total");
	for (int side = 0; side < XP_SIDES; side++) {
		xp_json_u64(json, figure_columns[OLD_PERIOD + side].key, total->sums[side].period);
		if (is_per_second(diff))
			xp_json_fixed(json, rate_columns[OLD_PERIOD + side].key,
				      xp_diff_cost(diff, total, side), 2);
	}
	xp_json_fixed(json, "change", relative_change(diff, total), 2);
	xp_json_fixed(json, "least_growth", diff->least_growth, 2);
	xp_json_string(json, "verdict", xp_diff_verdict(diff, total));
	write_judgement(json, total);
	xp_json_end_object(json);
}

static void write_diff(struct xp_json *json, const struct xp_diff *diff)
{
	XP_AUTO(xp_diff_view_deinit) struct xp_diff_view view = { 0 };

	xp_diff_view_init(&view, diff, true, true);
	view.for_programs = true;
	xp_json_begin_object(json, NULL);
	xp_json_string(json, "name", diff->sides[XP_SIDE_NEW].event->event->name);
	for (int side = 0; side < XP_SIDES; side++) {
		xp_json_begin_object(json, side_keys[side]);
		xp_json_u64(json, "samples", diff->sides[side].event->total.samples);
		xp_json_u64(json, "period", diff->sides[side].event->total.period);
		if (is_per_second(diff))
			xp_json_fixed(json, "seconds", diff->sides[side].seconds, 9);
		xp_report_wall_json(diff->sides[side].hist, json);
		xp_json_end_object(json);
	}
	write_total(json, diff);
	xp_json_begin_array(json, "rows");
	for (size_t row = 0; row < diff->rows.count; row++) {
		xp_json_begin_object(json, NULL);
		xp_table_row_json(&view.table, row, json);
		write_judgement(json, &diff->rows.items[row]);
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
