/* perf stat's columns. Every row of a run has the same number of them. */
#include <inttypes.h>

#include "cmd/stat/render.h"
#include "output/dialect.h"
#include "output/escape.h"
#include "xperf/event/file.h"

enum {
	TIME_WIDTH = 16,
	COUNT_COLUMNS = 3,
	TIME_COLUMNS = 2,
	RANGE_COLUMNS = 3
};

struct csv {
	const struct xp_stat_block *block;
	bool has_cgroups, has_levels;
	struct xp_buf line;
	size_t fields;
};

/* Numbers may need quotes too, since the separator may be any text. */
static void put(struct csv *csv, const char *text)
{
	const char *separator = csv->block->view->separator;

	if (csv->fields++)
		xp_buf_puts(&csv->line, separator);
	xp_escape_csv(&csv->line, text ? text : "", separator);
}

XP_PRINTF(2) static void put_format(struct csv *csv, const char *format, ...)
{
	XP_AUTO_FREE char *text = XP_FORMAT_ARGUMENTS(format);

	put(csv, text);
}

static void put_empty(struct csv *csv, int count)
{
	while (count--)
		put(csv, NULL);
}

static void end_row(struct csv *csv)
{
	fprintf(csv->block->view->stream, "%s\n", xp_buf_text(&csv->line));
	xp_buf_resize(&csv->line, 0);
	csv->fields = 0;
}

/* A blank as the separator would have the padding quoted. */
static void put_time(struct csv *csv, const char *text)
{
	const int width = xp_dialect()->unquoted_padding ? 0 : TIME_WIDTH;

	xp_buf_printf(&csv->line, "%*s", XP_MAX(TIME_WIDTH - width - (int)strlen(text), 0), "");
	put_format(csv, "%*s", width, text);
}

static void put_time_and_domain(struct csv *csv, const char *domain, uint32_t cpus)
{
	const struct xp_stat_block *block = csv->block;
	const struct xp_stat_grouping *grouping = &xp_stat_groupings[block->view->grouping];

	if (block->span == XP_SPAN_INTERVAL)
		put_time(csv, xp_stat_seconds_text(block->readings->end_ns).text);
	else if (block->span == XP_SPAN_SUMMARY && !block->view->no_csv_summary)
		put_time(csv, "summary");
	if (grouping->name)
		put(csv, domain);
	if (grouping->counts_cpus && domain)
		put_format(csv, "%" PRIu32, cpus);
	else if (grouping->counts_cpus)
		put(csv, NULL);
}

static void put_row(struct csv *csv, const struct xp_reading *reading,
		    const struct xp_derived *derived)
{
	const struct xp_decimal range[RANGE_COLUMNS] = { reading->min, reading->mean,
							 reading->max };

	put_time_and_domain(csv, reading->domain, reading->cpus);
	put(csv, xp_stat_value_text(reading).text);
	put(csv, reading->evsel->unit);
	put(csv, reading->name);
	if (csv->has_cgroups)
		put(csv, reading->cgroup);
	if (csv->block->readings->runs)
		put_format(csv, "%.2f%%", reading->spread);
	put_format(csv, "%" PRIu64, reading->running_ns);
	put_format(csv, "%.2f", xp_reading_share(reading));
	if (derived->present)
		put_format(csv, "%.*f", derived->decimals, derived->value);
	else
		put(csv, NULL);
	put(csv, derived->unit);
	for (size_t i = 0; csv->has_levels && i < XP_ARRAY_SIZE(range); i++)
		put(csv, reading->has_range ? xp_decimal_format(range[i]).text : NULL);
	end_row(csv);
}

/* As in perf, the columns of the count stay empty. */
static void put_figure(struct csv *csv, const struct xp_figure *figure)
{
	XP_AUTO_FREE char *title = xp_stat_metric_title(figure->unit, figure->label);

	put_time_and_domain(csv, figure->domain, figure->cpus);
	put_empty(csv, COUNT_COLUMNS);
	if (csv->has_cgroups)
		put(csv, figure->cgroup);
	put_empty(csv, (csv->block->readings->runs > 0) + TIME_COLUMNS);
	put(csv, xp_figure_text(figure, XP_STAT_CSV_DECIMALS).text);
	put(csv, title);
	put_empty(csv, csv->has_levels ? RANGE_COLUMNS : 0);
	end_row(csv);
}

void xp_stat_render_csv(const struct xp_stat_block *block)
{
	struct csv csv = { .block = block };

	XP_VEC_FOREACH(reading, block->readings) {
		const struct xp_file_event *file = reading->evsel->file;

		csv.has_cgroups |= reading->cgroup != NULL;
		csv.has_levels |= file && file->kind == XP_FILE_LEVEL;
	}
	for (size_t i = 0; i < xp_stat_shown_readings(block); i++)
		put_row(&csv, &block->readings->items[i], &block->derived[i]);
	XP_VEC_FOREACH(figure, block->figures)
		put_figure(&csv, figure);
	xp_buf_deinit(&csv.line);
}
