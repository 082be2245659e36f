/* Files that xperf names by itself. Each appears whole, and a link of that name is not followed. */
#pragma once

#include <sys/types.h>

#include "xperf/base/error.h"

/* Opens a hidden file that can be renamed to the path. If that fails: -1, with errno set. */
int xp_open_temporary(const char *path, char **temporary);
/* Removes those that are open, before an exit that skips their owners. */
void xp_remove_temporaries(void);

struct xp_new_file {
	int fd;
	const char *path;
	char *temporary;
};

XP_MUST_USE struct xp_error *xp_new_file_open(struct xp_new_file *file, const char *path,
					      mode_t mode);
/* Replaces whatever has the name. */
XP_MUST_USE struct xp_error *xp_new_file_commit(struct xp_new_file *file);
/* Removes what was not committed. Also takes a zeroed one. */
void xp_new_file_close(struct xp_new_file *file);
#define XP_AUTO_NEW_FILE XP_AUTO(xp_new_file_close)
