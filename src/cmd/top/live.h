/* A report that is fed from the rings, and made anew for each frame. */
#pragma once

#include "cmd/top/gauges.h"
#include "cmd/top/options.h"
#include "live/loop.h"
#include "view/report.h"

struct xp_top {
	struct xp_loop loop;
	const struct xp_top_options *options;
	struct xp_report report;
	struct xp_notices notices; /* the invocation's, and those about the latest frame */
	bool paused;
	bool zeroes;		  /* a frame shows only the samples since the last */
	bool ended;		  /* by a signal, a failure, or the end of the target */
	struct xp_error *failure; /* for the caller to take */
	uint64_t frames;

	struct xp_gauges gauges;
	uint64_t next_frame_ns;
	struct xp_buf lines;
};

/* Starts sampling as the loop has planned; the rest is zeroed. The report then has empty rows. */
XP_MUST_USE struct xp_error *xp_top_start(struct xp_top *top, const struct xp_top_options *options);
void xp_top_deinit(struct xp_top *top);

/* Sleeps briefly, and sums what has come. Returns the revents of `fd`, which may be -1. */
short xp_top_wait(struct xp_top *top, int fd);
bool xp_top_frame_is_due(const struct xp_top *top);
/* Replaces the report's rows. */
void xp_top_make_frame(struct xp_top *top);

/* The rows stay as they are until the next frame, but the line above them changes. */
void xp_top_set_zeroing(struct xp_top *top, bool zeroes);
/* These replace the rows too. */
void xp_top_pause(struct xp_top *top, bool paused);
void xp_top_reset(struct xp_top *top);
