/* One event's rows as a table, for whichever output draws it. */
#pragma once

#include "output/table.h"
#include "xperf/hist/hist.h"

/* What one column of the table shows. */
struct xp_view_column {
	struct xp_column column; /* without a field: each row's own level of a hierarchy */
	size_t part;
	uint32_t event; /* whose values: the view's own, or a member of its group */
};

/* Stays where it is while in use. */
struct xp_view {
	struct xp_table table;
	const struct xp_hist *hist;
	const struct xp_hist_event *event;
	XP_VEC(struct xp_view_column) columns;
	struct xp_strpool titles;
	const void *context; /* for whoever sets the table's append_below */
};

/* A view without columns. */
void xp_view_init(struct xp_view *view, const struct xp_hist *hist,
		  const struct xp_hist_event *event);
void xp_view_deinit(struct xp_view *view);
#define XP_AUTO_VIEW XP_AUTO(xp_view_deinit)

/* A column is added once, a breakdown as its used parts, and one of another event not at all. */
void xp_view_add_column(struct xp_view *view, const struct xp_column *column);
/*
 * The query's columns as people read them: a group's members side by side, and the keys of a
 * hierarchy indented in one column. `skipped` has a flag for each, or is NULL.
 */
void xp_view_add_aligned_columns(struct xp_view *view, const bool *skipped);

/* Of the table's nth row, with no column. */
struct xp_cell_ref xp_view_row(const struct xp_view *view, size_t row);
