/* One reading of a process's command line. */
#pragma once

#include <time.h>

#include "xperf/data/cmdline.h"

struct xp_cmdline_reader {
	clockid_t clock;
	bool reads_all_users;
};

struct xp_cmdline_reading {
	/* Its status is XP_CMDLINE_UNREAD while the process is in an exec or an exit. */
	struct xp_cmdline_record record;
	uint64_t start_ticks; /* since boot */
	struct xp_buf stat, text;
};

void xp_cmdline_reading_deinit(struct xp_cmdline_reading *reading);

/* False if the process has ended. `out` starts zeroed. */
bool xp_cmdline_read(const struct xp_cmdline_reader *reader, pid_t pid,
		     struct xp_cmdline_reading *out);
