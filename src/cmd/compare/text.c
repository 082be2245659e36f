/* The results as tables for people: aligned, or in Markdown. */
#include <math.h>
#include <unistd.h>

#include "cmd/compare/compare.h"
#include "output/cell.h"
#include "output/escape.h"
#include "output/sparkline.h"
#include "output/table.h"

enum {
	BINS = 16,
	/* Of the functions that are noise, the few with the greatest difference are shown. */
	LEAST_FUNCTIONS = 5,
};

/* A table that holds its cells' texts, row after row. */
struct sheet {
	struct xp_table table;
	struct xp_strings texts;
};

static void sheet_deinit(struct sheet *sheet)
{
	xp_table_deinit(&sheet->table);
	xp_strings_deinit(&sheet->texts);
}

static struct xp_cell sheet_cell(const void *owner, size_t row, size_t column)
{
	const struct sheet *sheet = owner;

	return xp_cell_text(sheet->texts.items[row * sheet->table.columns.count + column]);
}

static void add_column(struct sheet *sheet, const char *title, bool right_aligned)
{
	xp_vec_push(&sheet->table.columns, { .title = title, .right_aligned = right_aligned });
}

static void add(struct sheet *sheet, char *text)
{
	xp_vec_push(&sheet->texts, text);
}

static void print_sheet(struct sheet *sheet, bool markdown)
{
	sheet->table.row_count = sheet->texts.count / sheet->table.columns.count;
	sheet->table.cell = sheet_cell;
	sheet->table.owner = sheet;
	putchar('\n');
	if (markdown)
		xp_table_print_markdown(&sheet->table, stdout);
	else
		xp_table_print(&sheet->table, NULL, true, stdout);
}

XP_PRINTF(3) static void print_line(bool markdown, const char *markup, const char *format, ...)
{
	XP_AUTO_FREE char *text = XP_FORMAT_ARGUMENTS(format);
	XP_AUTO_BUF struct xp_buf line = { 0 };

	(markdown ? xp_escape_markdown : xp_escape_terminal)(&line, text);
	printf("%s%s\n", markdown ? markup : "# ", xp_buf_text(&line));
}

static char *amount(double value, const char *unit, bool with_plus)
{
	const double size = fabs(value);
	struct xp_buf text = { 0 };

	if (isnan(value))
		return xp_strdup("-");
	xp_buf_puts(&text, value < 0 ? "-" : with_plus && value > 0 ? "+" : "");
	if (!strcmp(unit, "ns") && size < 1e18)
		xp_put_time(&text, (uint64_t)size, 0);
	else if (!strcmp(unit, "bytes") && size >= 1 << 20)
		xp_buf_printf(&text, "%.2f MiB", size / (1 << 20));
	else if (!strcmp(unit, "bytes") && size >= 1 << 10)
		xp_buf_printf(&text, "%.1f KiB", size / (1 << 10));
	else
		xp_buf_printf(&text, size >= 1000 && size < 1e18 ? "%.0f%s%s" : "%.4g%s%s", size,
			      *unit ? " " : "", unit);
	while (text.data[text.size - 1] == ' ')
		xp_buf_resize(&text, text.size - 1);
	return xp_buf_take(&text);
}

/* Without a unit, it is in percent. */
static char *signed_amount(double value, const char *unit)
{
	if (unit)
		return amount(value, unit, true);
	return isfinite(value) ? xp_format("%+.*f%%", fabs(value) < 1 ? 2 : 1, value)
			       : xp_strdup("-");
}

static void add_shift(struct sheet *sheet, struct xp_shift shift, const char *unit)
{
	XP_AUTO_FREE char *low = signed_amount(shift.low, unit);
	XP_AUTO_FREE char *high = signed_amount(shift.high, unit);

	add(sheet, signed_amount(shift.estimate, unit));
	add(sheet, isfinite(shift.low) && isfinite(shift.high) ? xp_format("%s to %s", low, high)
							       : xp_strdup("-"));
	add(sheet, xp_strdup(xp_shift_verdict(shift) ?: "-"));
}

/* All commands share one axis. It ends near the bulk of the values, and its ends hold the rest. */
static char *distribution(const struct xp_measure *measure, size_t commands, size_t index)
{
	const double reach = 5; /* deviations */
	double low = INFINITY, high = -INFINITY, counts[BINS];
	struct xp_buf bars = { 0 };

	for (size_t i = 0; i < commands; i++) {
		const struct xp_summary *summary = &measure->results[i].summary;

		low = fmin(low, fmax(summary->min, summary->median - reach * summary->deviation));
		high = fmax(high, fmin(summary->max, summary->median + reach * summary->deviation));
	}
	for (size_t bin = 0; bin < BINS; bin++)
		counts[bin] = NAN;
	XP_VEC_FOREACH(value, &measure->results[index].values) {
		const size_t bin =
			(size_t)fmin(fmax(BINS * (*value - low) / (high - low), 0), BINS - 1);

		if (!isnan(*value))
			counts[bin] = fmax(counts[bin], 0) + 1;
	}
	xp_sparkline(&bars, counts, BINS, 0, BINS);
	return xp_buf_take(&bars);
}

static void print_measures(const struct xp_contest *contest)
{
	const bool markdown = contest->options->markdown,
		   draws = !markdown && isatty(STDOUT_FILENO);
	XP_AUTO(sheet_deinit) struct sheet sheet = { 0 };

	add_column(&sheet, "Measure", false);
	add_column(&sheet, markdown ? "Command" : "", false);
	add_column(&sheet, "Median", true);
	add_column(&sheet, "Spread", true);
	add_column(&sheet, "Change", true);
	add_column(&sheet, "95% interval", true);
	add_column(&sheet, "Verdict", false);
	if (draws)
		add_column(&sheet, "Distribution", false);
	XP_VEC_FOREACH(measure, &contest->measures) {
		for (size_t i = 0; i < contest->commands.count; i++) {
			const struct xp_result *result = &measure->results[i];

			add(&sheet, xp_strdup(i ? "" : measure->name));
			add(&sheet, xp_strdup(contest->commands.items[i].label));
			add(&sheet, amount(result->summary.median, measure->unit, false));
			add(&sheet, amount(result->summary.deviation, measure->unit, false));
			if (i)
				add_shift(&sheet, result->change, NULL);
			for (int blank = 0; !i && blank < 3; blank++)
				add(&sheet, xp_strdup(""));
			if (draws)
				add(&sheet, distribution(measure, contest->commands.count, i));
		}
	}
	print_sheet(&sheet, markdown);
}

static void print_functions(const struct xp_contest *contest, const struct xp_contender *command)
{
	const bool markdown = contest->options->markdown;
	const char *unit = contest->profiled_time ? "ns" : "",
		   *first = contest->commands.items[0].label;
	XP_AUTO(sheet_deinit) struct sheet sheet = { 0 };
	size_t shown = 0, changed = 0;

	add_column(&sheet, first, true);
	add_column(&sheet, command->label, true);
	add_column(&sheet, "Difference", true);
	add_column(&sheet, "95% interval", true);
	add_column(&sheet, "Verdict", false);
	add_column(&sheet, "Shared Object", false);
	add_column(&sheet, "Symbol", false);
	XP_VEC_FOREACH(function, &command->functions) {
		changed += xp_shift_sign(function->difference) != 0;
		if (++shown > XP_MAX(changed, (size_t)LEAST_FUNCTIONS))
			break;
		add(&sheet, amount(function->medians[0], unit, false));
		add(&sheet, amount(function->medians[1], unit, false));
		add_shift(&sheet, function->difference, unit);
		add(&sheet, xp_strdup(function->object));
		add(&sheet, xp_strdup(function->symbol));
	}
	putchar('\n');
	print_line(
		markdown, "",
		"From %s to %s, %zu of %zu functions changed in '%s', over %zu recordings of each",
		first, command->label, changed, command->functions.count, contest->profiled_event,
		contest->profiled_turns);
	print_sheet(&sheet, markdown);
}

void xp_contest_text(const struct xp_contest *contest)
{
	const bool markdown = contest->options->markdown;

	print_line(markdown, "", "%zu run%s of each, in shuffled turns", contest->trial.turns,
		   contest->trial.turns == 1 ? "" : "s");
	if (markdown)
		putchar('\n');
	XP_VEC_FOREACH(command, &contest->commands)
		print_line(markdown, "- ", "%s = %s", command->label, command->text);
	print_measures(contest);
	XP_VEC_FOREACH(command, &contest->commands)
		if (command->functions.count)
			print_functions(contest, command);
}
