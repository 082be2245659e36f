/* One line on stderr while work runs long, if that is a terminal. */
#pragma once

#include "xperf/base/compiler.h"

struct xp_progress {
	const char *label;
	uint64_t next_draw_ns;
	bool drawn;
};

/* In bytes; the total is 0 where it is not known. Cheap enough to call for every batch. */
void xp_progress_update(struct xp_progress *progress, uint64_t done, uint64_t total);
/* Takes the line off the screen. */
void xp_progress_end(struct xp_progress *progress);
