/* A report's memory mode: `xperf mem report`, and `xperf report --mem-mode`. */
#pragma once

#include "cli/options.h"
#include "xperf/event/memory.h"

struct xp_report;

struct xp_memory_options {
	bool enabled;
	int types; /* of enum xp_memory_op; 0 for samples of every kind */
	bool physical, page_sizes;
};

/* Checks the recording, and fits the layout and the query's filters to what it holds. */
XP_MUST_USE struct xp_error *xp_memory_choose_layout(struct xp_report *report,
						     struct xp_notices *notices);
/* For when the samples are summed. */
void xp_memory_notices(const struct xp_report *report, struct xp_notices *notices);
