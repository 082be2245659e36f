/* A report that is fed from the rings, and made anew for each frame. */
#pragma once

#include "cmd/top/gauges.h"
#include "cmd/top/options.h"
#include "live/files.h"
#include "view/report.h"

/* Set the options and the invocation, and zero the rest. It stays where it is. */
struct xp_top {
	struct xp_top_options *options;
	struct xp_invocation *invocation;
	struct xp_report report;
	struct xp_notices notices; /* the invocation's, and those about the latest frame */
	bool paused;
	bool ended;		  /* by a signal, a failure, or the end of the target */
	struct xp_error *failure; /* for the caller to take */

	struct xp_target target;
	char own_user[16];
	struct xp_strings metrics; /* their definitions */
	struct xp_session *session;
	struct xp_capture *capture;
	struct xp_record_files files;
	struct xp_gauges gauges;
	XP_VEC(struct pollfd) polls;
	uint64_t start_ns, next_frame_ns;
	uint64_t frames;
	bool frame_was_announced;
	struct xp_buf lines;
};

void xp_top_deinit(struct xp_top *top);

/* Settles the events and the target, and opens nothing. */
XP_MUST_USE struct xp_error *xp_top_plan(struct xp_top *top);
/* Starts sampling. The report then has rows, if only none. */
XP_MUST_USE struct xp_error *xp_top_start(struct xp_top *top);

/* Sleeps a moment at most, and sums what has come. Returns the revents of `fd`, which may be -1. */
short xp_top_wait(struct xp_top *top, int fd);
bool xp_top_frame_is_due(const struct xp_top *top);
/* Replaces the report's rows. */
void xp_top_make_frame(struct xp_top *top);

/* The rows stay as they are until the next frame, but the line above them changes. */
void xp_top_set_zeroing(struct xp_top *top, bool zeroes);
/* These replace the rows too. */
void xp_top_pause(struct xp_top *top, bool paused);
void xp_top_reset(struct xp_top *top);
