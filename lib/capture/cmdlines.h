/*
 * Reads the command lines of the target's processes from /proc, which has them only while a process
 * lives. The rings are emptied too seldom for that, so a thread waits on small rings of its own for
 * forks and execs. It reads again a few times, as servers rewrite their titles.
 */
#pragma once

#include "events.h"

struct xp_cmdline_watch;

/* Reads those of the running processes, and starts the thread. NULL if none are wanted. */
XP_MUST_USE struct xp_cmdline_watch *
xp_cmdline_watch_create(const struct xp_capture_request *request);
void xp_cmdline_watch_destroy(struct xp_cmdline_watch *watch);

/* These take NULL too. */

/* Shows it the capture's records, which it uses if it could not get rings of its own. */
void xp_cmdline_watch_hint(struct xp_cmdline_watch *watch, const struct xp_batch *batch);
/* Nothing is read after this. It gives up on a reading that hangs. */
void xp_cmdline_watch_stop(struct xp_cmdline_watch *watch, struct xp_notices *notices);
/* The records of what has been read since the last call. */
XP_MUST_USE struct xp_buf xp_cmdline_watch_take(struct xp_cmdline_watch *watch);
