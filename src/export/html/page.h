/* One self-contained page: a flame graph, a timeline and a table for each of its views. */
#pragma once

#include "output/table.h"
#include "view/options.h"
#include "xperf/analysis/flame.h"

/* What the reader chooses between: an event, or one event of two recordings. */
struct xp_html_view {
	const char *name;
	const struct xp_table *table;
	uint32_t layer;	   /* in the flame */
	uint32_t baseline; /* the layer that it is compared with, or XP_NOT_FOUND */
	/* These are of a comparison. */
	const char *baseline_name, *layer_name;
	double baseline_seconds, layer_seconds; /* to compare costs per second; else 0 */
	const char *total;			/* a sentence on how the whole changed */
	const char *verdict;			/* on that: more, less or noise */
};

/* A number for any set of samples, shown as the colour of boxes. */
struct xp_html_colouring {
	const char *title;
	uint32_t compares; /* the layer whose change it is, from -1 to 1; else XP_NOT_FOUND */
	/* From the sums in each layer: a real cell, or none. `boxes` is how many are judged. */
	struct xp_cell (*value)(const void *context, const struct xp_sums *by_layer, size_t boxes);
	const void *context;
};

/* It owns the flame and the two lists, and borrows the rest. */
struct xp_html {
	const char *title;
	const struct xp_report_options *options; /* the page names those that choose samples */
	struct xp_flame flame;
	XP_VEC(struct xp_html_view) views;
	XP_VEC(struct xp_html_colouring) colourings;
	const struct xp_profile *timed; /* has the time facet; NULL for no timeline */
};

void xp_html_deinit(struct xp_html *page);
/* The page shows the notices, to which it adds what was merged or left out to keep it small. */
XP_MUST_USE struct xp_error *xp_html_write(const struct xp_html *page, const char *path,
					   struct xp_notices *notices);
