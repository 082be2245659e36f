/* The options of `xperf top`: those of `record` for the samples, and of `report` for the rows. */
#pragma once

#include "live/options.h"
#include "view/options.h"

struct xp_top_options {
	struct xp_record_options record;
	struct xp_report_options report;
	double delay_seconds;
	int iterations; /* 0 for no limit */
	bool zeroes;
};

void xp_top_options_deinit(struct xp_top_options *options);
/* The options start zeroed, and stay where they are. */
XP_MUST_USE struct xp_error *xp_top_options_parse(struct xp_top_options *options,
						  struct xp_invocation *invocation);
