/*
 * What becomes of the finished files of a series: each is given to the command of --on-switch, and
 * the oldest are removed. One list serves both, so no file is removed under the command.
 */
#pragma once

#include "live/long_run.h"
#include "live/session.h"
#include "live/switch_command.h"

enum xp_dated_state {
	XP_DATED_EARLIER, /* another run has left it */
	XP_DATED_WAITING,
	XP_DATED_IN_USE,
	XP_DATED_DONE,
};

struct xp_dated_file {
	char *path;
	uint64_t bytes, modified_ns;
	enum xp_dated_state state;
};

/* A zeroed one can be deinitialized. */
struct xp_dated_files {
	const struct xp_long_run_options *options;
	struct xp_switch_command command;
	XP_VEC(struct xp_dated_file) all; /* oldest first */
	size_t own_count, waiting_count;
	uint64_t bytes;
	uint64_t finished, failed, skipped;
	struct xp_notices notices; /* of losses, so they are printed even with -q */
};

/* Before any thread is made. */
XP_MUST_USE struct xp_error *xp_dated_files_open(struct xp_dated_files *files,
						 const struct xp_long_run_options *options,
						 const struct xp_session *session);
/* Kills a command that still runs, and says how many files it has missed. */
void xp_dated_files_deinit(struct xp_dated_files *files);

/* Makes what earlier runs have left beside `output` count toward --switch-max-size. */
XP_MUST_USE struct xp_error *xp_dated_files_adopt(struct xp_dated_files *files, const char *output);
void xp_dated_files_add(struct xp_dated_files *files, const char *path);
/* Does what is due, without waiting. `unfinished_bytes` are in files without a dated name. */
void xp_dated_files_check(struct xp_dated_files *files, uint64_t unfinished_bytes);
/* Waits until the command has had every file, or a signal comes. */
void xp_dated_files_finish(struct xp_dated_files *files, struct xp_session *session);
