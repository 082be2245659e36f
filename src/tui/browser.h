/* The interactive form of a report. */
#pragma once

#include "tui/screen.h"
#include "view/report.h"

/* A key that the feed adds to the browser. Its action may replace the report's hist. */
struct xp_feed_key {
	const char *keys; /* NULL after the last */
	const char *key_names, *help;
	void (*run)(void *context);
};

/* What keeps a report changing while it is browsed. */
struct xp_browser_feed {
	void *context;
	xp_key_waiter *wait; /* may add to the profile, and leaves the hist alone */
	bool (*is_due)(const void *context);
	void (*refresh)(void *context); /* replaces the hist */
	const struct xp_feed_key *keys;
};

/* It falls back to text where there is no usable terminal. */
extern const struct xp_report_format xp_browser_format;

/*
 * Runs until the user quits. It changes the report's query, and remakes its rows. `live` is NULL
 * for a recording. Fails only if the screen cannot be opened.
 */
XP_MUST_USE struct xp_error *xp_browse(struct xp_report *report, struct xp_notices *notices,
				       const struct xp_browser_feed *live);
