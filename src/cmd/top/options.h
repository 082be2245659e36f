/* The options of `xperf top`: those of `record` for the samples, and of `report` for the rows. */
#pragma once

#include "live/options.h"
#include "view/options.h"

struct xp_top_options {
	struct xp_live_options live;
	struct xp_report_options report;
	double delay_seconds;
	int iterations; /* 0 for no limit */
	bool zeroes;
	char own_user[16]; /* the target's user, where xperf may not measure all CPUs */
};

void xp_top_options_deinit(struct xp_top_options *options);
/* The options start zeroed. They point into themselves afterwards, so do not copy them. */
XP_MUST_USE struct xp_error *xp_top_options_parse(struct xp_top_options *options,
						  struct xp_invocation *invocation);
