#include "xperf/analysis/source_files.h"

#include <sys/stat.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"

enum {
	LARGEST_SOURCE = 1 << 26
};

void xp_source_files_deinit(struct xp_source_files *files)
{
	XP_VEC_FOREACH(file, &files->files) {
		xp_error_destroy((*file)->error);
		free((*file)->text);
		xp_vec_deinit(&(*file)->lines);
		free(*file);
	}
	xp_vec_deinit(&files->files);
	xp_strpool_deinit(&files->paths);
}

/* The path comes from the binary, so it may name a FIFO or a device. */
static struct xp_error *read_lines(struct xp_source_file *file)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };
	XP_AUTO_CLOSE int fd = -1;
	struct stat status;

	XP_TRY(xp_open_regular(file->path, &fd));
	XP_TRY(xp_read_fd(fd, file->path, LARGEST_SOURCE, &text));
	XP_TRY(xp_error_context(xp_text_decode(&text), "%s", file->path));
	if (!fstat(fd, &status))
		file->modified_ns = status.st_mtim.tv_sec * XP_NS_PER_SEC + status.st_mtim.tv_nsec;
	file->text = xp_buf_take(&text);
	for (char *rest = file->text; rest && *rest;)
		xp_vec_push(&file->lines, strsep(&rest, "\n"));
	return NULL;
}

/* libdw has put the directory before some paths already, which shows if that is relative too. */
static bool lacks_directory(const char *directory, const char *path)
{
	const char *rest = directory ? xp_skip_prefix(path, directory) : NULL;

	return directory && *path != '/' && !(rest && *rest == '/');
}

static char *locate(const struct xp_source_files *files, const char *directory, const char *path)
{
	XP_AUTO_FREE char *whole = lacks_directory(directory, path)
					   ? xp_format("%s/%s", directory, path)
					   : xp_strdup(path);
	const char *rest = whole + strspn(whole, "/");

	if (!files->prefix && !files->strip)
		return XP_TAKE(whole);
	for (int i = 0; i < files->strip && strchr(rest, '/'); i++) {
		rest += strcspn(rest, "/");
		rest += strspn(rest, "/");
	}
	return xp_format("%s/%s", files->prefix ? files->prefix : ".", rest);
}

const struct xp_source_file *xp_source_files_get(struct xp_source_files *files,
						 const char *directory, const char *path)
{
	XP_AUTO_FREE char *located = locate(files, directory, path);
	const uint32_t index = xp_strpool_intern(&files->paths, located);

	if (index == files->files.count) {
		struct xp_source_file *file = XP_NEW(struct xp_source_file);

		file->path = xp_strpool_text(&files->paths, index);
		file->error = read_lines(file);
		xp_vec_push(&files->files, file);
	}
	return files->files.items[index];
}
