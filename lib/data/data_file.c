#include "data_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "xperf/base/text.h"

enum {
	PIPE_READ_SIZE = 256 << 10
};

static struct xp_error *map_file(struct xp_data_file *file, int fd, size_t size)
{
	void *map = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;

	if (map == MAP_FAILED)
		return xp_error_remedy(xp_error_os(errno, "cannot map %s", file->name),
				       "pass it through a pipe, with -i -");
	file->map = map;
	file->end = file->size = size;
	return NULL;
}

static struct xp_error *check_readable(const char *name, int fd, const struct stat *status,
				       bool any_owner)
{
	if (isatty(fd) || S_ISDIR(status->st_mode) || S_ISBLK(status->st_mode))
		return xp_error_new("%s is neither a file nor a pipe", name);
	if (!any_owner && status->st_uid && status->st_uid != geteuid())
		return xp_error_remedy(xp_error_new("%s belongs to neither you nor root", name),
				       "if you trust it, read it with -f");
	return NULL;
}

struct xp_error *xp_data_file_init(struct xp_data_file *file, const char *path, bool force)
{
	const bool standard = strcmp(path, "-") == 0;
	struct stat status;

	*file = (struct xp_data_file){ .name = xp_strdup(standard ? "standard input" : path),
				       .end = UINT64_MAX };
	file->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			    : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (file->fd < 0 || fstat(file->fd, &status))
		return xp_error_os(errno, "cannot open %s", file->name);
	XP_TRY(check_readable(file->name, file->fd, &status, force || standard));
	if (!S_ISREG(status.st_mode))
		return NULL;

	XP_AUTO_CLOSE int fd = xp_take_fd(&file->fd);

	file->modified = status.st_mtim;
	file->status = status;
	return map_file(file, fd, (size_t)status.st_size);
}

void xp_data_file_deinit(struct xp_data_file *file)
{
	if (file->map)
		munmap((void *)file->map, file->size);
	xp_close(&file->fd);
	xp_buf_deinit(&file->buffer);
	free(file->name);
}

bool xp_data_file_was_changed(const struct xp_data_file *file)
{
	return S_ISREG(file->status.st_mode) && xp_file_was_overwritten(file->name, &file->status);
}

int xp_open_scratch_file(void)
{
	XP_AUTO_FREE char *path = xp_format("%s/xperf-XXXXXX", xp_getenv("TMPDIR", "/tmp"));
	const int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	return fd;
}

struct xp_error *xp_data_file_spool(struct xp_data_file *file)
{
	XP_AUTO_CLOSE int fd = xp_open_scratch_file();
	size_t size = 0;

	if (fd < 0)
		return xp_error_remedy(
			xp_error_os(errno, "cannot make a temporary copy of %s", file->name),
			"set TMPDIR to a directory that you may write in");
	for (struct xp_cursor bytes; (bytes = xp_data_file_peek(file)).left; size += bytes.left) {
		XP_TRY(xp_write_all(fd, "a temporary copy of the recording", bytes.at, bytes.left));
		xp_data_file_consume(file, bytes.left);
		XP_TRY(xp_data_file_fill(file, 1));
	}
	xp_close(&file->fd);
	file->at = 0;
	return map_file(file, fd, size);
}

struct xp_cursor xp_data_file_peek(const struct xp_data_file *file)
{
	if (file->map)
		return xp_cursor_over(file->map + file->at, file->end - file->at);
	return xp_cursor_over(xp_buf_text(&file->buffer) + file->buffer_consumed,
			      file->buffer.size - file->buffer_consumed);
}

struct xp_error *xp_data_file_fill(struct xp_data_file *file, size_t wanted)
{
	struct xp_buf *buffer = &file->buffer;

	while (file->fd >= 0 && xp_data_file_peek(file).left < wanted) {
		xp_buf_consume(buffer, file->buffer_consumed);
		file->buffer_consumed = 0;

		const ssize_t count =
			read(file->fd, xp_buf_reserve(buffer, PIPE_READ_SIZE), PIPE_READ_SIZE);

		if (count < 0 && errno != EINTR)
			return xp_error_os(errno, "cannot read %s", file->name);
		if (count == 0)
			xp_close(&file->fd);
		if (count > 0)
			xp_buf_resize(buffer, buffer->size + (size_t)count);
	}
	return NULL;
}

void xp_data_file_consume(struct xp_data_file *file, size_t size)
{
	file->at += size;
	if (!file->map)
		file->buffer_consumed += size;
}

struct xp_cursor xp_data_file_section(const struct xp_data_file *file, uint64_t offset,
				      uint64_t size)
{
	struct xp_cursor whole = xp_cursor_over(file->map, file->size);

	xp_cursor_bytes(&whole, offset);
	return xp_cursor_part(&whole, size);
}

void xp_drop_pages(const uint8_t *map, const uint8_t *bytes, size_t size)
{
	const size_t start = (size_t)(bytes - map) / XP_FAULT_AROUND * XP_FAULT_AROUND;
	const size_t end = ((size_t)(bytes - map) + size) / XP_FAULT_AROUND * XP_FAULT_AROUND;

	if (start < end)
		madvise((void *)(map + start), end - start, MADV_DONTNEED);
}
