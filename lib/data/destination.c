#include "destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/links.h"
#include "xperf/base/new_file.h"
#include "xperf/base/text.h"

#define ANOTHER_NAME "name another file with -o"

static struct xp_error *open_special(struct xp_destination *destination,
				     const struct stat *expected)
{
	struct stat opened;

	free(XP_TAKE(destination->path));
	if (S_ISDIR(expected->st_mode) || S_ISBLK(expected->st_mode))
		return xp_error_remedy(
			xp_error_new("%s is a %s", destination->name,
				     S_ISDIR(expected->st_mode) ? "directory" : "block device"),
			ANOTHER_NAME);
	destination->fd = open(destination->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (destination->fd < 0 || fstat(destination->fd, &opened))
		return xp_error_os(errno, "cannot open %s", destination->name);
	if (opened.st_dev != expected->st_dev || opened.st_ino != expected->st_ino)
		return xp_error_new("%s was replaced while it was being opened", destination->name);
	return NULL;
}

/* Whether it is what `perf record --threads` leaves, and holds nothing else. */
static bool list_recording_directory(const char *path, struct xp_strings *names)
{
	XP_AUTO_FREE char *header = xp_format("%s/data", path);
	XP_AUTO_CLOSE int fd = -1;
	struct xp_error *error = xp_open_regular(header, &fd) ?: xp_list_directory(path, names);
	char magic[8];
	bool is_recording = !error && read(fd, magic, sizeof(magic)) == sizeof(magic) &&
			    memcmp(magic, "PERFILE2", sizeof(magic)) == 0;
	uint64_t number;

	xp_error_destroy(error);
	XP_VEC_FOREACH(name, names) {
		const char *rest = xp_skip_prefix(*name, "data");

		is_recording &=
			rest && (!*rest || (*rest == '.' && xp_parse_u64(rest + 1, &number)));
	}
	return is_recording;
}

/* A rename replaces only a file by a file. What cannot be removed makes that rename fail. */
static void make_way(const char *old, bool for_directory)
{
	XP_AUTO_CLOSE int directory = open(old, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	XP_AUTO_STRINGS struct xp_strings names = { 0 };

	if (directory < 0) {
		if (for_directory)
			unlink(old);
	} else if (list_recording_directory(old, &names)) {
		XP_VEC_FOREACH(name, &names)
			unlinkat(directory, *name, 0);
		rmdir(old);
	}
}

static struct xp_error *open_path(struct xp_destination *destination)
{
	XP_AUTO_STRINGS struct xp_strings names = { 0 };
	struct stat status;

	destination->path = xp_strdup(destination->name);
	XP_TRY(xp_resolve_output_links(&destination->path));
	if (stat(destination->name, &status) == 0) {
		if (!S_ISREG(status.st_mode) &&
		    !(*xp_path_basename(destination->path) &&
		      list_recording_directory(destination->path, &names)))
			return open_special(destination, &status);
	} else if (errno != ENOENT || !*destination->name) {
		return xp_error_os(errno, "cannot create %s", destination->name);
	}
	destination->fd = xp_open_temporary(destination->path, &destination->temporary);
	if (destination->fd < 0)
		return xp_error_remedy(xp_error_os(errno, "cannot create %s", destination->name),
				       "name a file in a directory that you may write in, with -o");
	return NULL;
}

struct xp_error *xp_destination_init(struct xp_destination *destination, const char *path)
{
	const bool standard = strcmp(path, "-") == 0;

	*destination =
		(struct xp_destination){ .fd = -1,
					 .name = xp_strdup(standard ? "standard output" : path) };
	if (standard)
		destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else
		XP_TRY(open_path(destination));
	if (destination->fd < 0)
		return xp_error_os(errno, "cannot write %s", destination->name);
	if (isatty(destination->fd))
		return xp_error_remedy(xp_error_new("%s is a terminal", destination->name),
				       "send the recording to a file or a pipe");
	return NULL;
}

void xp_destination_deinit(struct xp_destination *destination)
{
	if (destination->temporary)
		unlink(destination->temporary);
	xp_close(&destination->fd);
	free(destination->name);
	free(destination->path);
	free(destination->temporary);
	free(destination->moved);
}

struct xp_error *xp_destination_commit(struct xp_destination *destination)
{
	if (!destination->temporary)
		return NULL;

	const char *path = destination->path;
	XP_AUTO_FREE char *old = xp_format("%s.old", path);
	XP_AUTO_FREE char *file = xp_format("%s%s", path, destination->directory ? "/data" : "");
	struct stat status;

	if (lstat(path, &status) == 0 && status.st_size) {
		make_way(old, S_ISDIR(status.st_mode));
		if (rename(path, old))
			return xp_error_remedy(
				xp_error_os(errno, "cannot keep %s as %s", path, old),
				ANOTHER_NAME);
	}
	if (destination->directory) {
		unlink(path); /* an empty file */
		if (mkdir(path, S_IRWXU))
			return xp_error_os(errno, "cannot create %s", path);
	}
	if (rename(destination->temporary, file))
		return xp_error_os(errno, "cannot create %s", file);
	free(XP_TAKE(destination->temporary));
	return NULL;
}

struct xp_error *xp_destination_move(struct xp_destination *destination, const char *suffix,
				     bool replace)
{
	const char *present = destination->temporary ?: destination->moved ?: destination->path;
	XP_AUTO_FREE char *moved = xp_format("%s%s", destination->path, suffix);
	struct stat status;

	if (!replace && lstat(moved, &status) == 0)
		return xp_error_os(EEXIST, "cannot create %s", moved);
	if (rename(present, moved))
		return xp_error_os(errno, "cannot rename %s to %s", present, moved);
	free(XP_TAKE(destination->temporary));
	xp_replace_string(&destination->moved, XP_TAKE(moved));
	return NULL;
}
