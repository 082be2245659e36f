#include "cli/wrappers.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"

#define PREFIX "xperf-"

static char *own_path(void)
{
	return realpath("/proc/self/exe", NULL);
}

/* The build tree is build/ or build/VARIANT/ in a checkout, which src/main.c gives away. */
static void add_own_directories(struct xp_strings *directories)
{
	static const char *const checkouts[] = { "..", "../.." };
	XP_AUTO_FREE char *directory = own_path();

	if (!directory)
		return;
	*strrchr(directory, '/') = '\0';
	xp_vec_push(directories, xp_format("%s/../libexec/xperf", directory));
	for (size_t i = 0; i < XP_ARRAY_SIZE(checkouts); i++) {
		XP_AUTO_FREE char *source = xp_format("%s/%s/src/main.c", directory, checkouts[i]);

		if (!access(source, F_OK)) {
			xp_vec_push(directories,
				    xp_format("%s/%s/scripts", directory, checkouts[i]));
			return;
		}
	}
}

static struct xp_strings search_path(void)
{
	struct xp_strings directories = { 0 };
	const char *path = getenv("PATH");

	add_own_directories(&directories);
	if (path)
		xp_strings_split(&directories, path, ':');
	return directories;
}

static char *find_wrapper(const char *name)
{
	XP_AUTO_STRINGS struct xp_strings directories = search_path();

	if (strchr(name, '/'))
		return NULL;
	XP_VEC_FOREACH(directory, &directories) {
		XP_AUTO_FREE char *path = xp_format("%s/" PREFIX "%s", *directory, name);
		struct stat status;

		if (**directory && !stat(path, &status) && S_ISREG(status.st_mode) &&
		    !access(path, X_OK))
			return XP_TAKE(path);
	}
	return NULL;
}

struct xp_error *xp_wrapper_exec(char **argv)
{
	XP_AUTO_FREE char *path = find_wrapper(argv[0]);
	XP_AUTO_FREE char *self = own_path();
	XP_AUTO_VEC XP_VEC(char *) arguments = { 0 };

	if (!path)
		return NULL;
	xp_vec_push(&arguments, path);
	do
		xp_vec_push(&arguments, *++argv);
	while (*argv);
	setenv("XPERF", self ? self : "xperf", 1);
	execv(path, arguments.items);
	return xp_error_os(errno, "cannot run %s", path);
}

struct xp_strings xp_wrappers_list(void)
{
	XP_AUTO_STRINGS struct xp_strings directories = search_path();
	XP_AUTO_STRINGS struct xp_strings files = { 0 };
	struct xp_strings names = { 0 };

	XP_VEC_FOREACH(directory, &directories)
		xp_error_destroy(xp_list_directory(*directory, &files));
	XP_VEC_FOREACH(file, &files) {
		const char *name = xp_skip_prefix(*file, PREFIX);
		XP_AUTO_FREE char *path = name ? find_wrapper(name) : NULL;

		if (path && !xp_strings_contain(&names, name))
			xp_vec_push(&names, xp_strdup(name));
	}
	xp_strings_sort(&names);
	return names;
}

char *xp_wrapper_comment(const char *name, size_t index)
{
	XP_AUTO_FREE char *path = find_wrapper(name);
	XP_AUTO_FREE char *script = path ? xp_read_attribute("%s", path) : NULL;
	char *line = script && xp_skip_prefix(script, "#!") ? script : NULL;

	for (size_t i = 0; line && i <= index; i++) {
		line = strchr(line, '\n');
		line = line && line[1] == '#' ? line + 2 : NULL;
	}
	if (!line)
		return NULL;
	*strchrnul(line, '\n') = '\0';
	return xp_strdup(xp_trim(line));
}
