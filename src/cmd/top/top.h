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

/* Shows frames until the user quits or the target ends. */
XP_MUST_USE struct xp_error *xp_top_run(struct xp_top_options *options,
					struct xp_invocation *invocation);
