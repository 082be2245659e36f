#include "xperf/base/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "xperf/base/text.h"

enum {
	READ_STEP = 4096,
	LARGEST_ATTRIBUTE = 1 << 20
};

void xp_close(int *fd)
{
	const int saved = errno;

	if (*fd >= 0)
		close(xp_take_fd(fd));
	errno = saved;
}

int xp_take_fd(int *fd)
{
	const int taken = *fd;

	*fd = -1;
	return taken;
}

static struct xp_error *not_regular(const char *path)
{
	return xp_error_new("%s is not a regular file", path);
}

struct xp_error *xp_open_regular(const char *path, int *fd)
{
	struct stat status;

	if (stat(path, &status))
		return xp_error_os(errno, "cannot open %s", path);
	if (!S_ISREG(status.st_mode))
		return not_regular(path);
	/* It may have been replaced since. */
	XP_AUTO_CLOSE int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (opened < 0 || fstat(opened, &status))
		return xp_error_os(errno, "cannot open %s", path);
	if (!S_ISREG(status.st_mode))
		return not_regular(path);
	*fd = xp_take_fd(&opened);
	return NULL;
}

bool xp_file_was_overwritten(const char *path, const struct stat *then)
{
	struct stat now;

	if (stat(path, &now) || now.st_dev != then->st_dev || now.st_ino != then->st_ino)
		return false;
	return now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
	       now.st_mtim.tv_nsec != then->st_mtim.tv_nsec;
}

struct xp_error *xp_read_fd(int fd, const char *name, size_t limit, struct xp_buf *out)
{
	xp_buf_resize(out, 0);
	while (out->size <= limit) {
		void *room = xp_buf_reserve(out, READ_STEP);
		const ssize_t count = read(fd, room, out->capacity - out->size - 1);

		if (count < 0 && errno != EINTR)
			return xp_error_os(errno, "cannot read %s", name);
		if (count == 0)
			return NULL;
		if (count > 0)
			xp_buf_resize(out, out->size + (size_t)count);
	}
	return xp_error_os(EFBIG, "%s holds more than %zu bytes", name, limit);
}

struct xp_error *xp_read_file(const char *path, size_t limit, struct xp_buf *out)
{
	XP_AUTO_CLOSE int fd = -1;

	XP_TRY(xp_open_regular(path, &fd));
	return xp_read_fd(fd, path, limit, out);
}

struct xp_error *xp_read_text_file(const char *path, size_t limit, struct xp_buf *out)
{
	XP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct stat status;

	if (fd < 0)
		return xp_error_os(errno, "cannot open %s", path);
	/* Growing step by step for a copy of kallsyms makes a small report take 20% longer. */
	if (!out->data && !fstat(fd, &status) && (uint64_t)status.st_size <= limit)
		xp_buf_grow(out, (size_t)status.st_size + READ_STEP);
	XP_TRY(xp_read_fd(fd, path, limit, out));
	return xp_error_context(xp_text_decode(out), "%s", path);
}

char *xp_read_attribute(const char *path_format, ...)
{
	XP_AUTO_FREE char *path = XP_FORMAT_ARGUMENTS(path_format);
	XP_AUTO_BUF struct xp_buf text = { 0 };
	XP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0 || !xp_succeeded(xp_read_fd(fd, path, LARGEST_ATTRIBUTE, &text)))
		return NULL;
	return xp_strdup(text.data ? xp_trim(text.data) : "");
}

bool xp_read_attribute_i64(int64_t *out, const char *path_format, ...)
{
	XP_AUTO_FREE char *path = XP_FORMAT_ARGUMENTS(path_format);
	XP_AUTO_FREE char *text = xp_read_attribute("%s", path);

	return text && xp_parse_i64(text, out);
}

static struct xp_error *list(const char *path, bool with_files, struct xp_strings *names)
{
	DIR *directory = opendir(path);

	if (!directory)
		return xp_error_os(errno, "cannot list %s", path);
	for (const struct dirent *entry; (entry = readdir(directory));)
		if ((with_files || entry->d_type != DT_REG) && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			xp_vec_push(names, xp_strdup(entry->d_name));
	closedir(directory);
	xp_strings_sort(names);
	return NULL;
}

struct xp_error *xp_list_directory(const char *path, struct xp_strings *names)
{
	return list(path, true, names);
}

struct xp_error *xp_list_subdirectories(const char *path, struct xp_strings *names)
{
	return list(path, false, names);
}

struct xp_strings xp_directory_entries(const char *path_format, ...)
{
	XP_AUTO_FREE char *path = XP_FORMAT_ARGUMENTS(path_format);
	struct xp_strings names = { 0 };

	xp_error_destroy(xp_list_directory(path, &names));
	return names;
}

struct xp_error *xp_write_all(int fd, const char *name, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t count = write(fd, (const char *)bytes + done, size - done);

		if (count < 0 && errno != EINTR)
			return xp_error_os(errno, "cannot write %s", name);
		if (count > 0)
			done += (size_t)count;
	}
	return NULL;
}

uint64_t xp_clock_ns(clockid_t clock)
{
	struct timespec now;

	return clock_gettime(clock, &now) ? 0 : xp_timespec_ns(now);
}

uint64_t xp_now_ns(void)
{
	return xp_clock_ns(CLOCK_MONOTONIC);
}
