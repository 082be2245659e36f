/* perf's --control channel: commands arrive as lines, and each is answered with "ack\n". */
#pragma once

#include "xperf/base/buf.h"
#include "xperf/base/error.h"

enum xp_control_command {
	XP_CONTROL_NONE,
	XP_CONTROL_ENABLE,
	XP_CONTROL_DISABLE,
	XP_CONTROL_PING,
	XP_CONTROL_STOP,
};

struct xp_control {
	int fd; /* -1 without a channel, or once it is closed */
	int ack_fd;
	struct xp_buf received;
};

/* `spec` is fifo:CTL[,ACK] or fd:CTL[,ACK], or NULL for no channel. Deinit it even on failure. */
XP_MUST_USE struct xp_error *xp_control_init(struct xp_control *control, const char *spec);
void xp_control_deinit(struct xp_control *control);

/* Reads what has arrived. Call it when `fd` is ready. */
void xp_control_receive(struct xp_control *control);
/* The next command received. An unknown one gets a notice and an answer, and is passed over. */
enum xp_control_command xp_control_next(struct xp_control *control, struct xp_notices *notices);
void xp_control_acknowledge(const struct xp_control *control);
