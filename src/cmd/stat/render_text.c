/* perf stat's table. Its columns are perf's, and widen for longer values and names. */
#include <inttypes.h>
#include <math.h>

#include "cmd/stat/render.h"
#include "output/escape.h"

#define TIME_WIDTH 16
#define VALUE_WIDTH 18
#define COMMENT_WIDTH 37
#define CGROUP_NAME_WIDTH 25
#define NAME_WIDTH 32
/* One long name does not push every comment off the screen. */
#define MAX_ALIGNED_WIDTH 56
#define INTERVALS_PER_HEADING 25
#define MAX_BAR_LENGTH 20

struct table {
	const struct xp_stat_block *block;
	size_t domain_width, value_width, unit_width, name_width, cgroup_width;
	struct xp_buf line;
};

static void widen(size_t *width, const char *text)
{
	const size_t needed = xp_escaped_width(text);

	if (needed > *width && needed <= MAX_ALIGNED_WIDTH)
		*width = needed;
}

/* This and the next are to be freed. */
static char *indented_name(const struct xp_figure *figure)
{
	return xp_format("%*s%s", 2 * XP_MAX(figure->level - 1, 0), "", figure->label);
}

static char *unit_text(const struct xp_figure *figure)
{
	return xp_format("%s%s", figure->percent ? "% " : "", figure->unit);
}

static struct table lay_out(const struct xp_stat_block *block)
{
	struct table table = { .block = block,
			       .value_width = VALUE_WIDTH,
			       .unit_width = 4,
			       .name_width = CGROUP_NAME_WIDTH };

	if (block->view->grouping != XP_GROUP_NONE)
		table.domain_width = block->view->grouping == XP_GROUP_THREAD ? 23 : 10;
	for (size_t i = 0; i < xp_stat_shown_readings(block); i++) {
		const struct xp_reading *reading = &block->readings->items[i];
		XP_AUTO_FREE char *value =
			xp_stat_number_text(block->view, xp_stat_value_text(reading));

		widen(&table.value_width, value);
		widen(&table.domain_width, reading->domain);
		widen(&table.unit_width, reading->evsel->unit);
		widen(&table.name_width, reading->name);
		widen(&table.cgroup_width, reading->cgroup);
	}
	XP_VEC_FOREACH(figure, block->figures) {
		XP_AUTO_FREE char *value = xp_stat_number_text(
			block->view, xp_figure_text(figure, XP_STAT_TABLE_DECIMALS));
		XP_AUTO_FREE char *name = indented_name(figure);
		XP_AUTO_FREE char *unit = unit_text(figure);

		widen(&table.value_width, value);
		widen(&table.domain_width, figure->domain);
		widen(&table.unit_width, unit);
		widen(&table.name_width, name);
		widen(&table.cgroup_width, figure->cgroup);
	}
	if (!table.cgroup_width)
		table.name_width = XP_MAX(table.name_width, NAME_WIDTH);
	return table;
}

/* Left-aligned, and followed by a blank. */
static void put_cell(struct table *table, const char *text, size_t width)
{
	XP_AUTO_FREE char *escaped = xp_escaped(text);

	xp_buf_puts(&table->line, escaped);
	xp_buf_repeat(&table->line, ' ', width - XP_MIN(xp_text_width(escaped), width) + 1);
}

static void end_line(struct table *table)
{
	xp_trim_padding(&table->line);
	fprintf(table->block->view->stream, "%s\n", xp_buf_text(&table->line));
	xp_buf_resize(&table->line, 0);
}

static void put_number(struct table *table, const char *label, struct xp_decimal_text number,
		       int width)
{
	XP_AUTO_FREE char *text = xp_stat_number_text(table->block->view, number);

	xp_buf_printf(&table->line, "%s%*s ", label, width, text);
}

static void put_domain(struct table *table, const char *domain, const char *cpus)
{
	const struct xp_stat_grouping *grouping = &xp_stat_groupings[table->block->view->grouping];

	if (grouping->name)
		put_cell(table, domain, table->domain_width);
	if (grouping->counts_cpus)
		xp_buf_printf(&table->line, "%4s ", cpus);
}

static void put_comment(struct table *table, const struct xp_reading *reading,
			const struct xp_derived *derived)
{
	const size_t start = table->line.size;

	if (reading->has_range) {
		put_number(table, "# min ", xp_decimal_format(reading->min), 0);
		put_number(table, " mean ", xp_decimal_format(reading->mean), 0);
		put_number(table, " max ", xp_decimal_format(reading->max), 0);
	} else if (derived->present) {
		/* The decimal points and the units line up. */
		const char *filler = derived->decimals == 2 ? " " : "";

		xp_buf_printf(&table->line, "# %*.*f%s ", 5 + derived->decimals, derived->decimals,
			      derived->value, derived->percent ? "%" : filler);
		put_cell(table, derived->unit, 0);
	} else if (reading->reason) {
		xp_buf_puts(&table->line, "# ");
		put_cell(table, reading->reason, 0);
	}
	xp_buf_repeat(&table->line, ' ',
		      COMMENT_WIDTH - XP_MIN(table->line.size - start, COMMENT_WIDTH));
}

static void begin_row(struct table *table, const char *domain, uint32_t cpu_count)
{
	const struct xp_stat_block *block = table->block;
	char cpus[16] = "";

	if (block->span == XP_SPAN_INTERVAL)
		xp_buf_printf(&table->line, "%*s ", TIME_WIDTH,
			      xp_stat_seconds_text(block->readings->end_ns).text);
	if (domain)
		snprintf(cpus, sizeof(cpus), "%" PRIu32, cpu_count);
	put_domain(table, domain, cpus);
}

static void put_share(struct table *table, double share)
{
	/* Never rounded up to 100%. */
	xp_buf_printf(&table->line, "(%.2f%%)", fmin(share, 99.99));
}

static void print_row(struct table *table, const struct xp_reading *reading,
		      const struct xp_derived *derived)
{
	const struct xp_stat_block *block = table->block;

	begin_row(table, reading->domain, reading->cpus);
	put_number(table, "", xp_stat_value_text(reading), (int)table->value_width);
	put_cell(table, reading->evsel->unit, table->unit_width);
	put_cell(table, reading->name, table->name_width);
	if (table->cgroup_width)
		put_cell(table, reading->cgroup, table->cgroup_width);
	put_comment(table, reading, derived);
	if (block->readings->runs > 1 && reading->status == XP_COUNTED)
		xp_buf_printf(&table->line, "( +-%6.2f%% )  ", reading->spread);
	if (reading->running_ns < reading->enabled_ns)
		put_share(table, xp_reading_share(reading));
	if (reading->own_span)
		xp_buf_printf(&table->line, "(over %.3f s)",
			      (double)reading->running_ns / XP_NS_PER_SEC);
	end_line(table);
}

static void put_remark(struct table *table, const struct xp_metric_result *result)
{
	const bool bad = result->verdict == XP_METRIC_BAD;
	const char *times = result->mixed_slices ? "from different time slices"
			    : result->scaled	 ? "a file is scaled to this time"
						 : NULL;
	XP_AUTO_BUF struct xp_buf remark = { 0 };

	if (result->reason)
		xp_buf_printf(&remark, "# %s", result->reason);
	else if (bad || times)
		xp_buf_printf(&remark, "# %s%s%s", bad ? "past its threshold" : "",
			      bad && times ? "; " : "", times ?: "");
	put_cell(table, xp_buf_text(&remark), COMMENT_WIDTH - 1);
}

static void print_figure(struct table *table, const struct xp_figure *figure)
{
	const struct xp_stat_view *view = table->block->view;
	const struct xp_metric_result *result = &figure->result;
	XP_AUTO_FREE char *name = indented_name(figure);
	XP_AUTO_FREE char *unit = unit_text(figure);

	begin_row(table, figure->domain, figure->cpus);
	put_number(table, xp_stat_colour_on(view, result->verdict),
		   xp_figure_text(figure, XP_STAT_TABLE_DECIMALS), (int)table->value_width);
	xp_buf_puts(&table->line, xp_stat_colour_off(view, result->verdict));
	put_cell(table, unit, table->unit_width);
	put_cell(table, name, table->name_width);
	if (table->cgroup_width)
		put_cell(table, figure->cgroup, table->cgroup_width);
	put_remark(table, result);
	if (!result->reason && result->share < 100)
		put_share(table, result->share);
	end_line(table);
}

static void print_interval_heading(struct table *table)
{
	const struct xp_stat_view *view = table->block->view;

	xp_buf_printf(&table->line, "#%*s ", TIME_WIDTH - 1, "time");
	put_domain(table, xp_stat_groupings[view->grouping].name, "cpus");
	xp_buf_printf(&table->line, "%*s ", (int)table->value_width,
		      view->metric_only ? "value" : "counts");
	put_cell(table, "unit", table->unit_width);
	put_cell(table, view->metric_only ? "metrics" : "events", 0);
	end_line(table);
}

static void print_title(struct table *table)
{
	const size_t runs = table->block->readings->runs;

	xp_buf_puts(&table->line, "\n Performance counter stats for ");
	xp_escape_terminal(&table->line, table->block->view->subject);
	if (runs)
		xp_buf_printf(&table->line, " (%zu run%s)", runs, runs == 1 ? "" : "s");
	xp_buf_puts(&table->line, ":\n");
	end_line(table);
}

static void print_run_times(const struct xp_stat_block *block, int decimals)
{
	static const char bar[MAX_BAR_LENGTH + 1] = "####################";
	const double mean = (double)block->readings->elapsed_ns / XP_NS_PER_SEC;
	FILE *stream = block->view->stream;

	fputs("          # Table of individual measurements:\n", stream);
	for (size_t i = 0; i < block->readings->runs; i++) {
		const double seconds = (double)block->view->run_times[i] / XP_NS_PER_SEC;
		/* A mark for each 5% away from the mean. */
		const double marks = mean > 0 ? 1 + 20 * fabs(seconds - mean) / mean : 1;

		fprintf(stream, "%*.*f (%+.*f) %.*s\n", VALUE_WIDTH, decimals, seconds, decimals,
			seconds - mean, (int)fmin(marks, MAX_BAR_LENGTH), bar);
	}
	fputs("\n          # Final result:\n", stream);
}

static void print_mean_time(const struct xp_stat_block *block)
{
	const double mean = (double)block->readings->elapsed_ns / XP_NS_PER_SEC;
	const double error = block->readings->elapsed_error_ns / XP_NS_PER_SEC;
	/* Three significant digits of the error. */
	const int decimals = error > 0 ? (int)fmax(0, fmin(9, 2 - floor(log10(error)))) : 9;

	if (block->view->run_times)
		print_run_times(block, decimals);
	fprintf(block->view->stream, "%*.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n",
		VALUE_WIDTH, decimals, mean, decimals, error, mean > 0 ? 100 * error / mean : 0);
}

static void print_seconds(FILE *stream, uint64_t ns, const char *label)
{
	fprintf(stream, "%*s seconds %s\n", VALUE_WIDTH, xp_stat_seconds_text(ns).text, label);
}

static void print_footer(const struct xp_stat_block *block)
{
	const struct xp_readings *readings = block->readings;
	FILE *stream = block->view->stream;

	if (readings->count || block->figures->count)
		fputc('\n', stream);
	if (readings->runs > 1) {
		print_mean_time(block);
		return;
	}
	print_seconds(stream, readings->elapsed_ns, "time elapsed\n");
	if (readings->has_cpu_times) {
		print_seconds(stream, readings->user_ns, "user");
		print_seconds(stream, readings->system_ns, "sys\n");
	}
}

static void print_lines(struct table *table)
{
	const struct xp_stat_block *block = table->block;
	const size_t readings = xp_stat_shown_readings(block);

	for (size_t i = 0; i < readings; i++)
		print_row(table, &block->readings->items[i], &block->derived[i]);
	if (readings && block->figures->count && block->span != XP_SPAN_INTERVAL)
		end_line(table);
	XP_VEC_FOREACH(figure, block->figures)
		print_figure(table, figure);
}

void xp_stat_render_text(const struct xp_stat_block *block)
{
	const struct xp_stat_view *view = block->view;
	const bool interval = block->span == XP_SPAN_INTERVAL;
	const bool heading =
		!interval || view->clear_screen || view->blocks_shown % INTERVALS_PER_HEADING == 0;
	struct table table = lay_out(block);

	if (interval && view->clear_screen)
		fputs("\033[H\033[2J", view->stream);
	if (!interval)
		print_title(&table);
	else if (heading && !view->columns)
		print_interval_heading(&table);
	if (view->columns)
		xp_stat_render_columns(block, heading);
	else
		print_lines(&table);
	if (!interval)
		print_footer(block);
	xp_buf_deinit(&table.line);
}
