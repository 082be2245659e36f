#include "xperf/probe/files.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/probe/spec.h"
#include "xperf/symbol/cache.h"
#include "xperf/symbol/points.h"
#include "xperf/system/maps.h"
#include "xperf/system/program.h"

#define DELETED " (deleted)"

/* The name is what it was loaded as; the path is where this process finds that very file. */
struct file {
	char *name, *path;
	dev_t device;
	ino_t inode;
};

XP_VEC_TYPE(files, struct file);

static void files_deinit(struct files *files)
{
	XP_VEC_FOREACH(file, files) {
		free(file->name);
		free(file->path);
	}
	xp_vec_deinit(files);
}

static bool add_file(struct files *files, const char *name, const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	XP_VEC_FOREACH(file, files)
		if (file->device == status.st_dev && file->inode == status.st_ino)
			return false;
	const size_t length = strlen(name) - (xp_has_suffix(name, DELETED) ? strlen(DELETED) : 0);

	xp_vec_push(files, { xp_strndup(name, length),
			     (xp_skip_prefix(path, "/proc/") ? NULL : realpath(path, NULL))
				     ?: xp_strdup(path),
			     status.st_dev, status.st_ino });
	return true;
}

/* In a container, or after an upgrade, the path names another file than the one that runs. */
static void add_mapped(struct files *files, struct xp_task task)
{
	XP_AUTO_MAPS struct xp_maps maps = { 0 };
	struct stat mapped, named;

	if (!xp_succeeded(xp_maps_read(task, &maps)))
		return;
	XP_VEC_FOREACH(entry, &maps.entries) {
		if (*entry->name != '/' || !(entry->prot & PROT_EXEC))
			continue;
		XP_AUTO_FREE char *link = xp_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
						    task.pid, entry->start, entry->end);
		const bool is_other = !stat(link, &mapped) &&
				      (stat(entry->name, &named) || named.st_dev != mapped.st_dev ||
				       named.st_ino != mapped.st_ino);

		add_file(files, xp_path_basename(entry->name), is_other ? link : entry->name);
	}
}

static void add_running(struct files *files, const struct xp_tasks *tasks)
{
	XP_AUTO_VEC struct xp_tasks all = { 0 };
	pid_t last = 0;

	if (!tasks && xp_succeeded(xp_tasks_all(&all)))
		tasks = &all;
	XP_VEC_FOREACH(task, tasks ?: &all) {
		if (task->pid != last)
			add_mapped(files, *task);
		last = task->pid;
	}
}

/* In the loader's order, but for a program's own run path. */
static void add_library_directories(struct xp_strings *out)
{
	glob_t found = { 0 };

	if (xp_getenv("LD_LIBRARY_PATH", NULL))
		xp_strings_split(out, getenv("LD_LIBRARY_PATH"), ':');
	if (!glob("/etc/ld.so.conf{,.d/*.conf}", GLOB_BRACE, NULL, &found)) {
		for (size_t i = 0; i < found.gl_pathc; i++) {
			XP_AUTO_FREE char *text = xp_read_attribute("%s", found.gl_pathv[i]);
			XP_AUTO_STRINGS struct xp_strings lines = { 0 };

			xp_strings_split(&lines, text ?: "", '\n');
			XP_VEC_FOREACH(line, &lines)
				if (**line == '/')
					xp_vec_push(out, XP_TAKE(*line));
		}
	}
	globfree(&found);
	xp_strings_split(out, "/lib64:/usr/lib64:/lib:/usr/lib", ':');
}

static bool is_native(const char *path)
{
	XP_AUTO(xp_needs_deinit) struct xp_needs needs = { 0 };

	return xp_needs_read(path, &needs);
}

/* The program, and the libraries that the loader would give it. */
static void add_program(struct files *files, const char *name)
{
	XP_AUTO(xp_needs_deinit) struct xp_needs needs = { 0 };
	XP_AUTO_FREE char *program = xp_program_find(name);

	if (!program || !xp_needs_read(program, &needs))
		return;
	add_file(files, xp_path_basename(program), program);
	add_library_directories(&needs.directories);
	/* Both lists grow as libraries are read. */
	for (size_t i = 0; i < needs.libraries.count; i++) {
		for (size_t j = 0; j < needs.directories.count; j++) {
			XP_AUTO_FREE char *path = xp_format("%s/%s", needs.directories.items[j],
							    needs.libraries.items[i]);

			if (xp_needs_read(path, &needs)) {
				add_file(files, needs.libraries.items[i], path);
				break;
			}
		}
	}
}

static void add_scope(struct files *files, const struct xp_probe_scope *scope)
{
	if (scope->tasks.count)
		add_running(files, &scope->tasks);
	else if (scope->program)
		add_program(files, scope->program);
}

/* "libc" and "c" both stand for libc.so.6 and libc-2.31.so. */
static bool is_called(const char *file, const char *name)
{
	const char *rest = xp_skip_prefix(file, name);

	if (!rest && xp_skip_prefix(file, "lib") && strstr(file, ".so"))
		rest = xp_skip_prefix(file + strlen("lib"), name);
	return rest && (!*rest || xp_skip_prefix(rest, ".so") ||
			(strchr(".-", *rest) && isdigit((unsigned char)rest[1])));
}

/* A program on PATH, or else the latest version of a library. */
static void add_installed(struct files *files, const char *name)
{
	XP_AUTO_STRINGS struct xp_strings directories = { 0 };
	XP_AUTO_FREE char *program = xp_program_find(name);

	if (program && is_native(program) && add_file(files, name, program))
		return;
	add_library_directories(&directories);
	XP_VEC_FOREACH(directory, &directories) {
		XP_AUTO_STRINGS struct xp_strings entries = xp_directory_entries("%s", *directory);

		for (size_t i = entries.count; i--;) {
			XP_AUTO_FREE char *path = xp_format("%s/%s", *directory, entries.items[i]);

			if (is_called(entries.items[i], name) && is_native(path) &&
			    add_file(files, entries.items[i], path))
				return;
		}
	}
}

bool xp_probe_is_path(const char *name)
{
	struct stat status;

	return strchr(name, '/') || (!stat(name, &status) && !S_ISDIR(status.st_mode));
}

static void note_stranger(const struct xp_probe_scope *scope, const char *path,
			  struct xp_notices *notices)
{
	if (scope->program || scope->tasks.count)
		xp_notice(notices, "probing %s, which the target is not known to load", path);
}

static const char *first_called(const struct files *files, const char *name)
{
	XP_VEC_FOREACH(file, files)
		if (is_called(file->name, name))
			return file->path;
	return NULL;
}

struct xp_error *xp_probe_find_file(const char *name, const struct xp_probe_scope *scope,
				    struct xp_notices *notices, char **path)
{
	XP_AUTO(files_deinit) struct files files = { 0 };

	if (xp_probe_is_path(name)) {
		/* A path through /proc/PID/root leads into another mount namespace. */
		*path = xp_skip_prefix(name, "/proc/") && !access(name, F_OK)
				? xp_strdup(name)
				: realpath(name, NULL);
		return *path ? NULL : xp_error_os(errno, "probing %s", name);
	}
	add_scope(&files, scope);
	const bool is_own = first_called(&files, name);

	if (!is_own)
		add_installed(&files, name);
	if (!first_called(&files, name))
		add_running(&files, NULL);
	*path = xp_strdup_or_null(first_called(&files, name));
	if (!*path)
		return xp_error_remedy(xp_error_new("no program or library is called '%s'", name),
				       "give its path");
	if (!is_own)
		note_stranger(scope, *path, notices);
	return NULL;
}

void xp_probe_cached_files(struct xp_strings *paths)
{
	XP_AUTO_FREE char *cache = xp_cache_directory();

	if (!cache)
		return;

	XP_AUTO(xp_cache_entries_deinit) struct xp_cache_entries entries = xp_cache_list(cache);

	XP_VEC_FOREACH(entry, &entries)
		if (*entry->path == '/' && !access(entry->path, R_OK) &&
		    !xp_strings_contain(paths, entry->path))
			xp_vec_push(paths, XP_TAKE(entry->path));
}

void xp_probe_marker_names(const char *path, struct xp_strings *names)
{
	XP_AUTO(xp_markers_deinit) struct xp_markers markers = { 0 };

	xp_markers_read(path, &markers);
	XP_VEC_FOREACH(marker, &markers.all) {
		XP_AUTO_FREE char *name =
			xp_format(XP_MARKER_PREFIX "%s:%s", marker->provider, marker->name);

		if (!xp_strings_contain(names, name))
			xp_vec_push(names, XP_TAKE(name));
	}
}

struct marker_search {
	char *pattern;
	struct files files;
	size_t searched;
	struct xp_strings seen; /* the markers of those */
	struct xp_strings *paths;
};

static void marker_search_deinit(struct marker_search *search)
{
	free(search->pattern);
	files_deinit(&search->files);
	xp_strings_deinit(&search->seen);
}

/* Among the files that were added since the last call. */
static bool finds_marker(struct marker_search *search)
{
	for (; search->searched < search->files.count; search->searched++) {
		const char *path = search->files.items[search->searched].path;
		XP_AUTO_STRINGS struct xp_strings names = { 0 };
		bool matches = false;

		xp_probe_marker_names(path, &names);
		XP_VEC_FOREACH(name, &names) {
			matches |= !fnmatch(search->pattern, *name, 0);
			xp_vec_push(&search->seen, XP_TAKE(*name));
		}
		if (matches)
			xp_vec_push(search->paths, xp_strdup(path));
	}
	return search->paths->count;
}

struct xp_error *xp_probe_find_marker(const char *provider, const char *name,
				      const struct xp_probe_scope *scope,
				      struct xp_notices *notices, struct xp_strings *paths)
{
	XP_AUTO(marker_search_deinit)
	struct marker_search search = { xp_format(XP_MARKER_PREFIX "%s:%s", provider, name),
					.paths = paths };
	XP_AUTO_STRINGS struct xp_strings cached = { 0 };

	add_scope(&search.files, scope);
	if (finds_marker(&search))
		return NULL;
	add_running(&search.files, NULL);
	add_installed(&search.files, provider);
	if (!finds_marker(&search))
		xp_probe_cached_files(&cached);
	XP_VEC_FOREACH(path, &cached)
		add_file(&search.files, *path, *path);
	if (finds_marker(&search)) {
		XP_VEC_FOREACH(path, paths)
			note_stranger(scope, *path, notices);
		return NULL;
	}
	struct xp_error *error = xp_error_new("no marker '%s' was found", search.pattern);
	struct xp_suggestion nearest = xp_suggestion_for(search.pattern);

	XP_VEC_FOREACH(marker, &search.seen)
		xp_suggestion_offer(&nearest, *marker);
	if (nearest.best)
		return xp_error_remedy(error, "did you mean '%s'?", nearest.best);
	return xp_error_remedy(error, "name its program or library, as in %s@PATH", search.pattern);
}
