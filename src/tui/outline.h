/*
 * A table's rows as the browser's lines, with the levels and call chains that are unfolded under
 * them. What is unfolded is remembered by name, so it survives when the rows are made anew.
 */
#pragma once

#include "view/graph_options.h"
#include "view/row_table.h"

struct xp_outline_line {
	size_t row;   /* in the view's table */
	char *frame;  /* the text of a line of a call graph; NULL for the row itself */
	char *name;   /* NULL unless it can be unfolded */
	size_t depth; /* in the call graph */
	bool unfolded;
};

struct xp_outline {
	const struct xp_call_graph_options *graphs;
	XP_VEC(struct xp_outline_line) lines;
	struct xp_strpool names;
	XP_VEC(uint8_t) states; /* by name */
	bool all_unfolded;	/* the default for lines that were never toggled */
};

void xp_outline_deinit(struct xp_outline *outline);
void xp_outline_build(struct xp_outline *outline, const struct xp_row_table *view);
/* Appends the line, without a line end. The view's table must have been fitted. */
void xp_outline_text(const struct xp_outline *outline, const struct xp_row_table *view, size_t line,
		     struct xp_buf *out);

/* These take effect with the next build. `deep` unfolds all that lies under the line too. */
void xp_outline_toggle(struct xp_outline *outline, size_t line, bool deep);
void xp_outline_set_all(struct xp_outline *outline, bool unfolded);

/* Appends the labels of the row's keys, which identify it again once the rows are remade. */
void xp_row_table_row_name(const struct xp_row_table *view, size_t row, struct xp_buf *out);
