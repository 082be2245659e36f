#include "output/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/guard.h"
#include "xperf/base/io.h"
#include "xperf/base/links.h"
#include "xperf/base/new_file.h"

/* The mode of the file that it replaces, or of any new one. */
static mode_t mode_for(const struct stat *former)
{
	const mode_t mask = umask(0);

	umask(mask);
	return former ? former->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask;
}

static struct xp_error *open_descriptor(struct xp_output_file *file, int *fd)
{
	struct stat status;

	if (!strcmp(file->name, "-")) {
		file->name = "standard output";
		*fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		return *fd < 0 ? NULL : xp_guard_descriptor(*fd, file->name);
	}
	file->path = xp_strdup(file->name);
	XP_TRY(xp_resolve_output_links(&file->path));
	XP_TRY(xp_guard_output(file->name, XP_OVERWRITE_PLAIN));
	const bool exists = !stat(file->name, &status);

	if (exists && !S_ISREG(status.st_mode)) {
		*fd = open(file->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		return NULL;
	}
	*fd = xp_open_temporary(file->path, &file->temporary);
	if (*fd >= 0)
		fchmod(*fd, mode_for(exists ? &status : NULL));
	return NULL;
}

struct xp_error *xp_output_file_open(struct xp_output_file *file, const char *name)
{
	XP_AUTO_CLOSE int fd = -1;

	file->name = name;
	XP_TRY(open_descriptor(file, &fd));
	file->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (!file->stream && !file->path)
		return xp_error_os(errno, "cannot write to %s", file->name);
	if (!file->stream)
		return xp_error_remedy(xp_error_os(errno, "cannot create %s", file->name),
				       "name a file in a directory that you may write in");
	xp_take_fd(&fd);
	return NULL;
}

struct xp_error *xp_output_file_commit(struct xp_output_file *file)
{
	if (fflush(file->stream) || ferror(file->stream) || fclose(XP_TAKE(file->stream)))
		return xp_error_os(errno, "cannot write %s", file->name);
	if (!file->temporary)
		return NULL;
	/* More inputs may be known by now, and a recording may have taken the name. */
	XP_TRY(xp_guard_output(file->path, XP_OVERWRITE_PLAIN));
	if (rename(file->temporary, file->path))
		return xp_error_os(errno, "cannot write %s", file->name);
	free(XP_TAKE(file->temporary));
	return NULL;
}

void xp_output_file_close(struct xp_output_file *file)
{
	if (file->stream)
		fclose(XP_TAKE(file->stream));
	if (file->temporary)
		unlink(file->temporary);
	free(XP_TAKE(file->temporary));
	free(XP_TAKE(file->path));
}

struct xp_error *xp_output_open_in_place(const char *name, int flags, int *fd)
{
	XP_AUTO_FREE char *path = xp_strdup(name);
	struct stat status;

	XP_TRY(xp_resolve_output_links(&path));
	XP_TRY(xp_guard_output(name, XP_OVERWRITE_PLAIN));
	flags |= O_WRONLY | O_CLOEXEC | O_NOCTTY;
	/* A link such as /dev/stdout may lead to what has no path. */
	if (stat(name, &status) == 0 && (!S_ISREG(status.st_mode) || !status.st_nlink))
		*fd = open(name, flags);
	else
		*fd = open(path, flags | O_CREAT | O_NOFOLLOW, DEFFILEMODE);
	return NULL;
}
