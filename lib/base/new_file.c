#include "xperf/base/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/links.h"

struct xp_error *xp_new_file_open(struct xp_new_file *file, const char *path, mode_t mode)
{
	XP_AUTO_FREE char *temporary = xp_path_beside(path, ".xperf-XXXXXX");

	*file = (struct xp_new_file){ .fd = mkostemp(temporary, O_CLOEXEC), .path = path };
	if (file->fd < 0)
		return xp_error_os(errno, "cannot create %s", path);
	file->temporary = XP_TAKE(temporary);
	fchmod(file->fd, mode & ACCESSPERMS);
	return NULL;
}

struct xp_error *xp_new_file_commit(struct xp_new_file *file)
{
	if (close(xp_take_fd(&file->fd)) || rename(file->temporary, file->path))
		return xp_error_os(errno, "cannot write %s", file->path);
	free(XP_TAKE(file->temporary));
	return NULL;
}

void xp_new_file_close(struct xp_new_file *file)
{
	if (!file->temporary)
		return;
	xp_close(&file->fd);
	unlink(file->temporary);
	free(XP_TAKE(file->temporary));
}
