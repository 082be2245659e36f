#include "cli/input_names.h"

#include <errno.h>
#include <glob.h>
#include <sys/stat.h>

#include "output/message.h"
#include "xperf/base/map.h"
#include "xperf/base/text.h"

struct xp_error *xp_input_parse_names(const struct xp_option *option, const char *value)
{
	xp_vec_push((struct xp_input_names *)option->target, value);
	return NULL;
}

static void notice_unread(const char *reader, const char *path, struct xp_notices *notices)
{
	xp_notice(notices, "%s reads one recording, that of the last -i, and so not %s", reader,
		  path);
}

/* As in perf, where scripts may rely on a later -i to override an earlier one. */
struct xp_error *xp_input_parse_one(const struct xp_option *option, const char *value)
{
	XP_AUTO(xp_notices_deinit) struct xp_notices notices = { 0 };
	const char *const *former = option->target;

	if (*former && strcmp(*former, value) != 0) {
		notice_unread("this command", *former, &notices);
		xp_print_notices(&notices);
	}
	return xp_option_parse_string(option, value);
}

bool xp_is_glob(const char *name)
{
	struct stat status;

	return strpbrk(name, "*?[") && lstat(name, &status);
}

static struct xp_error *add_matches(const char *pattern, struct xp_strings *paths,
				    struct xp_notices *notices)
{
	XP_AUTO(globfree) glob_t found = { 0 };
	const int result = glob(pattern, GLOB_TILDE, NULL, &found);

	if (result == GLOB_NOSPACE)
		xp_out_of_memory();
	if (result)
		return xp_error_new("no file matches '%s'", pattern);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];

		if (found.gl_pathc > 1 && xp_has_suffix(path, ".old") &&
		    !xp_has_suffix(pattern, ".old"))
			xp_notice(notices, "%s is left from an earlier run, and is counted too",
				  path);
		xp_vec_push(paths, xp_strdup(path));
	}
	return NULL;
}

/* Several are opened twice, which a pipe does not bear. A name that is missing is a mistake. */
static struct xp_error *check_one_of_several(const char *path)
{
	struct stat status = { 0 };

	if (strcmp(path, "-") != 0 && stat(path, &status))
		return xp_error_os(errno, "cannot open %s", path);
	if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
		return NULL;
	return xp_error_remedy(xp_error_new("%s is no file, and so cannot be one of several inputs",
					    strcmp(path, "-") ? path : "standard input"),
			       "save it to a file first");
}

struct file_id {
	uint64_t device, inode;
};

static void drop_repeats(struct xp_strings *paths, struct xp_notices *notices)
{
	XP_MAP(struct file_id, const char *) seen = { 0 };
	size_t kept = 0;

	XP_VEC_FOREACH(path, paths) {
		struct stat status;

		if (stat(*path, &status) ||
		    *xp_map_get_or_add(&seen, ((struct file_id){ status.st_dev, status.st_ino }),
				       *path) == *path) {
			paths->items[kept++] = *path;
			continue;
		}
		xp_notice(notices, "%s was named twice, and is counted once", *path);
		free(*path);
	}
	paths->count = kept;
	xp_map_deinit(&seen);
}

struct xp_error *xp_input_names_expand(const struct xp_input_names *names,
				       struct xp_notices *notices, struct xp_strings *paths)
{
	XP_VEC_FOREACH(name, names) {
		if (xp_is_glob(*name)) {
			XP_TRY(add_matches(*name, paths, notices));
			continue;
		}
		if (names->count > 1)
			XP_TRY(check_one_of_several(*name));
		xp_vec_push(paths, xp_strdup(*name));
	}
	drop_repeats(paths, notices);
	return NULL;
}

struct xp_error *xp_input_names_keep_last(struct xp_input_names *names, const char *reader,
					  struct xp_notices *notices)
{
	XP_AUTO_STRINGS struct xp_strings paths = { 0 };

	for (; names->count > 1; names->count--)
		notice_unread(reader, *names->items++, notices);
	XP_TRY(xp_input_names_expand(names, NULL, &paths));
	if (paths.count <= 1)
		return NULL;
	return xp_error_remedy(xp_error_new("%s reads one recording, and '%s' matches %zu", reader,
					    names->items[0], paths.count),
			       "name one of them");
}
