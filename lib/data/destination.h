/* Where a recording goes, and how it replaces the one before. */
#pragma once

#include "xperf/base/io.h"

struct xp_destination {
	int fd;
	char *name;	 /* for messages */
	char *path;	 /* with links resolved; NULL for a pipe or a device */
	char *temporary; /* the file's name until it is committed */
	char *moved;	 /* its name once it has been moved, or NULL */
	bool directory;	 /* see struct xp_writer_options */
};

/* Deinitialise the destination even if this fails. */
XP_MUST_USE struct xp_error *xp_destination_init(struct xp_destination *destination,
						 const char *path);
/* Removes a file that was not committed. */
void xp_destination_deinit(struct xp_destination *destination);
XP_MUST_USE struct xp_error *xp_destination_commit(struct xp_destination *destination);
/* See xp_writer_move(). */
XP_MUST_USE struct xp_error *xp_destination_move(struct xp_destination *destination,
						 const char *suffix, bool replace);
