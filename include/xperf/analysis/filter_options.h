/* Which samples the user chose. A zeroed set chooses all. */
#pragma once

#include "xperf/base/vec.h"

struct xp_filter_options {
	struct xp_strings comms, dsos, symbols, pids, tids;
	struct xp_strings hosts; /* only for reports */
	const char *symbol_part;
	const char *cpus;
	const char *socket;
	bool hide_unnamed;
	int relative; /* 1 if shares are of the chosen samples, not of all */
};
