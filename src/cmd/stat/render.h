/* Draws readings as perf stat's table, as CSV or as JSON. */
#pragma once

#include <stdio.h>

#include "live/figures.h"
#include "xperf/base/buf.h"

#define XP_STAT_TABLE_DECIMALS 2
#define XP_STAT_CSV_DECIMALS 6

enum xp_stat_span {
	XP_SPAN_RUN,
	XP_SPAN_INTERVAL,
	XP_SPAN_SUMMARY, /* the whole run, after its intervals */
};

struct xp_stat_view {
	FILE *stream;
	const char *separator; /* for CSV, or NULL */
	bool json;
	enum xp_grouping grouping;
	const struct xp_metrics *metrics;
	bool metric_only;
	bool columns; /* with metric_only, a column for each metric in place of a line */
	bool colour;
	bool group_digits;
	bool clear_screen;
	bool no_csv_summary;
	const char *subject;	   /* "'ls -l'", "process id '1'" */
	const uint64_t *run_times; /* for a table of the runs, or NULL */
	size_t blocks_shown;
};

/* The output for one span: what one call of a renderer draws. */
struct xp_stat_block {
	const struct xp_stat_view *view;
	enum xp_stat_span span;
	const struct xp_readings *readings;
	const struct xp_derived *derived;
	const struct xp_figures *figures;
};

/* What the layout has no room for goes into the notices. */
void xp_stat_render(struct xp_stat_view *view, enum xp_stat_span span,
		    const struct xp_readings *readings, struct xp_notices *notices);

void xp_stat_render_text(const struct xp_stat_block *block);
void xp_stat_render_csv(const struct xp_stat_block *block);
void xp_stat_render_json(const struct xp_stat_block *block);
/* The body of the table, or of the CSV, for a view with columns. */
void xp_stat_render_columns(const struct xp_stat_block *block, bool heading);

/* How many of the readings get a line. */
static inline size_t xp_stat_shown_readings(const struct xp_stat_block *block)
{
	return block->view->metric_only ? 0 : block->readings->count;
}

struct xp_stat_grouping {
	const char *name;
	bool counts_cpus; /* the domain is followed by the number of its CPUs */
};

extern const struct xp_stat_grouping xp_stat_groupings[]; /* by enum xp_grouping */

/* For JSON and OpenMetrics: gives the key, and turns the domain into its value. */
const char *xp_stat_domain_key(enum xp_grouping grouping, const char **domain);

/* The value as the table and CSV show it, or why there is none. */
struct xp_decimal_text xp_stat_value_text(const struct xp_reading *reading);
/* In seconds with nine decimals. */
struct xp_decimal_text xp_stat_seconds_text(uint64_t ns);
/* With commas if the view has them. To be freed. */
char *xp_stat_number_text(const struct xp_stat_view *view, struct xp_decimal_text number);
/* "%  tma_retiring", as perf names a metric beside its value. To be freed. */
char *xp_stat_metric_title(const char *unit, const char *label);
/* What goes before and after a value. Both may be empty. */
const char *xp_stat_colour_on(const struct xp_stat_view *view, enum xp_metric_verdict verdict);
const char *xp_stat_colour_off(const struct xp_stat_view *view, enum xp_metric_verdict verdict);
