/* From the settings of a report to its rows, and to its output. */
#pragma once

#include "view/settings.h"
#include "xperf/hist/hist.h"

/* Set the settings, whose source is open, and zero the rest. It stays where it is. */
struct xp_report {
	struct xp_report_settings *settings;
	struct xp_report_metrics metrics;
	struct xp_query query;
	struct xp_wall wall; /* if the settings ask for it */
	struct xp_profile_options options;
	struct xp_profile *profile;
	struct xp_hist *hist;
	const char *live_lines; /* of top: comment lines to stand above the rows */
};

void xp_report_deinit(struct xp_report *report);
/* Makes the query and the options, which the caller may add to, and checks them against the file.
 */
XP_MUST_USE struct xp_error *xp_report_prepare(struct xp_report *report,
					       struct xp_notices *notices);
/* Reads the recording to its end, and makes the rows. */
XP_MUST_USE struct xp_error *xp_report_compute(struct xp_report *report,
					       struct xp_notices *notices);

bool xp_report_shows(const struct xp_report *report, const struct xp_hist_event *event);

/* All of it. Opens the source, unless the caller has. */
XP_MUST_USE struct xp_error *xp_report_run(struct xp_report_settings *settings,
					   struct xp_notices *notices);
