/* One event's rows as a table, for whichever output draws it. */
#pragma once

#include "output/table.h"
#include "xperf/hist/hist.h"

/* What one column of the table shows. */
struct xp_row_table_column {
	struct xp_column column; /* without a field: each row's own level of a hierarchy */
	size_t part;
	uint32_t event; /* whose values: the table's own, or a member of its group */
};

/* `table` points back to it, so it must not be moved. */
struct xp_row_table {
	struct xp_table table;
	const struct xp_hist *hist;
	const struct xp_hist_event *event;
	XP_VEC(struct xp_row_table_column) columns;
	struct xp_strpool titles;
	const void *context; /* for whoever sets the table's append_below */
};

/* It starts without columns. */
void xp_row_table_init(struct xp_row_table *view, const struct xp_hist *hist,
		       const struct xp_hist_event *event);
void xp_row_table_deinit(struct xp_row_table *view);
#define XP_AUTO_ROW_TABLE XP_AUTO(xp_row_table_deinit)

/* Adds a breakdown as the parts that are used. Skips a repeated column, and another event's. */
void xp_row_table_add_column(struct xp_row_table *view, const struct xp_column *column);
/*
 * The query's columns as people read them: a group's members side by side, and the keys of a
 * hierarchy indented in one column. `skipped` has a flag for each, or is NULL.
 */
void xp_row_table_add_aligned_columns(struct xp_row_table *view, const bool *skipped);

/* A reference to the table's nth row, without a column. */
struct xp_cell_ref xp_row_table_ref(const struct xp_row_table *view, size_t row);
