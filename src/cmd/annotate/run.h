/* From the options of `annotate` to its output. */
#pragma once

#include "view/settings.h"

/* Starts zeroed. */
struct xp_annotate_settings {
	struct xp_report_settings report;
	const char *symbol; /* NULL for every function with samples */
	bool skip_missing;
};

XP_MUST_USE struct xp_error *xp_annotate_run(struct xp_annotate_settings *settings,
					     struct xp_notices *notices);
