#include "parts.h"

#include "xperf/base/io.h"
#include "xperf/base/text.h"

enum {
	LARGEST_FILE = 16 << 20
};

char *xp_file_path_expand(const char *path, pid_t pid, const char *cgroup)
{
	struct xp_buf expanded = { 0 };

	while (*path) {
		const char *rest;

		if ((rest = xp_skip_prefix(path, "{pid}")))
			xp_buf_printf(&expanded, "%d", (int)pid);
		else if (cgroup && (rest = xp_skip_prefix(path, "{cgroup}")))
			xp_buf_puts(&expanded, cgroup);
		else
			xp_buf_append(&expanded, path, 1);
		path = rest ? rest : path + 1;
	}
	return xp_buf_take(&expanded);
}

struct xp_error *xp_file_read_open(const struct xp_file_event *event, const char *path, int fd,
				   struct xp_file_sample *sample)
{
	XP_AUTO_BUF struct xp_buf bytes = { 0 };

	XP_TRY(xp_read_fd(fd, path, LARGEST_FILE, &bytes));
	XP_TRY(xp_error_context(xp_text_decode(&bytes), "%s", path));
	XP_AUTO_FREE char *text = xp_buf_take(&bytes);

	return xp_error_context(xp_file_select(event, text, sample), "%s", path);
}

/* Opening the path each time follows a file that is replaced by rename. */
struct xp_error *xp_file_read(const struct xp_file_event *event, const char *path,
			      struct xp_file_sample *sample)
{
	XP_AUTO_CLOSE int fd = -1;

	XP_TRY(xp_open_regular(path, &fd));
	return xp_file_read_open(event, path, fd, sample);
}
