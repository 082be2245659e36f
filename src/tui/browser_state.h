/* What the browser's drawing and its actions share. */
#pragma once

#include "tui/browser.h"
#include "tui/outline.h"
#include "tui/widgets.h"

struct xp_browser {
	struct xp_report *report;
	struct xp_notices *notices;
	const struct xp_browser_feed *live; /* or NULL */
	size_t event;
	struct xp_row_table view;
	struct xp_outline outline;
	struct xp_scroll scroll;
	size_t own_filters; /* the query's filters from this one on are zooms and the search */
	size_t sort_column; /* in the view, or SIZE_MAX for the report's own order */
	char *status;	    /* for the bottom line, until the next key */
	char *banner;	    /* lines above the table, escaped */
	bool touched;	    /* until a key is pressed, the selection stays on the first line */
	int key;	    /* the one that an action runs for */
	bool done;
};

/* After a change of filters: makes the rows anew, and reorders them. */
void xp_browser_remake_rows(struct xp_browser *browser);
/* After a change of the order or the event: ranks the rows, and remakes the lines. */
void xp_browser_reorder(struct xp_browser *browser);
/* After a line was folded or unfolded. */
void xp_browser_remake_lines(struct xp_browser *browser);
/* Calls `replace`, which replaces the report's hist, and keeps the same row selected. */
void xp_browser_renew(struct xp_browser *browser, void (*replace)(void *context), void *context);

XP_PRINTF(2) void xp_browser_say(struct xp_browser *browser, const char *format, ...);
/* False where there are no rows. */
bool xp_browser_selection(const struct xp_browser *browser, struct xp_cell_ref *ref);
/* The next or previous event that has a table; the current one if there is no other. */
size_t xp_browser_next_event(const struct xp_browser *browser, bool backwards);

/* On a page, until the user leaves it. */
void xp_show_notices(const struct xp_notices *notices);
/* Does what the key stands for, if anything. */
void xp_browser_act(struct xp_browser *browser, int key);
