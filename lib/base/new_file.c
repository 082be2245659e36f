#include "xperf/base/new_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/links.h"
#include "xperf/base/text.h"

#define PREFIX ".xperf-"

int xp_open_temporary(const char *path, char **temporary)
{
	XP_AUTO_FREE char *name = xp_path_beside(path, PREFIX "XXXXXX");
	const int fd = mkostemp(name, O_CLOEXEC);

	if (fd >= 0)
		*temporary = XP_TAKE(name);
	return fd;
}

void xp_remove_temporaries(void)
{
	DIR *descriptors = opendir("/proc/self/fd");

	if (!descriptors)
		return;
	for (const struct dirent *entry; (entry = readdir(descriptors));) {
		char path[PATH_MAX] = "";
		const int fd = (int)strtol(entry->d_name, NULL, 10);

		/* An input of such a name is open only for reading. */
		if (readlinkat(dirfd(descriptors), entry->d_name, path, sizeof(path) - 1) > 0 &&
		    xp_skip_prefix(xp_path_basename(path), PREFIX) &&
		    (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR)
			unlink(path);
	}
	closedir(descriptors);
}

struct xp_error *xp_new_file_open(struct xp_new_file *file, const char *path, mode_t mode)
{
	*file = (struct xp_new_file){ .path = path };
	file->fd = xp_open_temporary(path, &file->temporary);
	if (file->fd < 0)
		return xp_error_os(errno, "cannot create %s", path);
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
