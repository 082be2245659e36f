#include "xperf/symbol/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "search.h"
#include "xperf/base/io.h"
#include "xperf/base/new_file.h"
#include "xperf/base/text.h"
#include "xperf/symbol/identify.h"
#include "xperf/symbol/kernel.h"
#include "xperf/symbol/source.h"

/* From .build-id/XX back to the cache. */
#define UP "../.."

enum {
	COPY_STEP = 1 << 20
};

char *xp_cache_directory(void)
{
	const char *chosen = xp_getenv("PERF_BUILDID_DIR", NULL), *home = getenv("HOME");

	if (chosen)
		return xp_strdup(chosen);
	return home ? xp_format("%s/.debug", home) : NULL;
}

static char *index_path(const char *cache, const struct xp_build_id *id)
{
	const struct xp_build_id_text hex = xp_build_id_format(id);

	return xp_format("%s/.build-id/%.2s/%s", cache, hex.text, hex.text + 2);
}

bool xp_cache_has(const char *cache, const struct xp_build_id *id)
{
	XP_AUTO_FREE char *index = index_path(cache, id);

	return !access(index, F_OK);
}

void xp_cache_entries_deinit(struct xp_cache_entries *entries)
{
	XP_VEC_FOREACH(entry, entries)
		free(entry->path);
	xp_vec_deinit(entries);
}

static char *original_path(const char *cache, const struct xp_build_id *id)
{
	XP_AUTO_FREE char *index = index_path(cache, id);
	char target[PATH_MAX] = "";
	const char *path = readlink(index, target, sizeof(target) - 1) > 0
				   ? xp_skip_prefix(target, UP "/")
				   : NULL;
	const char *end = path ? strrchr(path, '/') : NULL;

	if (!end)
		return xp_strdup("");
	return xp_format("%s%.*s", *path == '[' ? "" : "/", (int)(end - path), path);
}

struct xp_cache_entries xp_cache_list(const char *cache)
{
	XP_AUTO_STRINGS struct xp_strings heads = xp_directory_entries("%s/.build-id", cache);
	struct xp_cache_entries entries = { 0 };

	XP_VEC_FOREACH(head, &heads) {
		XP_AUTO_STRINGS struct xp_strings rests =
			xp_directory_entries("%s/.build-id/%s", cache, *head);

		XP_VEC_FOREACH(rest, &rests) {
			XP_AUTO_FREE char *hex = xp_format("%s%s", *head, *rest);
			struct xp_build_id id;

			if (xp_build_id_parse(hex, &id))
				xp_vec_push(&entries, { id, original_path(cache, &id) });
		}
	}
	return entries;
}

/* Those that lead to the path's last component. */
static struct xp_error *make_directories(const char *path)
{
	XP_AUTO_FREE char *copy = xp_strdup(path);

	for (char *slash = copy; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(copy, S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH) && errno != EEXIST)
			return xp_error_remedy(
				xp_error_new("cannot create %s: %s", copy, strerror(errno)),
				"name another cache with --buildid-dir");
	}
	return NULL;
}

/* Makes the build's directory and the link to it, unless the index leads somewhere already. */
static struct xp_error *make_entry(const char *cache, const struct xp_build_id *id,
				   const char *original)
{
	if (xp_cache_has(cache, id))
		return NULL;

	XP_AUTO_FREE char *index = index_path(cache, id);
	/* A recording's path must not lead out of the cache. */
	const char *safe =
		strstr(original, "..") ? "[elsewhere]" : original + strspn(original, "/");
	XP_AUTO_FREE char *target = xp_format(UP "/%s/%s", safe, xp_build_id_format(id).text);
	XP_AUTO_FREE char *directory = xp_format("%s%s/", cache, target + strlen(UP));

	XP_TRY(make_directories(directory));
	XP_TRY(make_directories(index));
	unlink(index);
	if (symlink(target, index) && errno != EEXIST)
		return xp_error_new("cannot create %s: %s", index, strerror(errno));
	return NULL;
}

/* A copy, not a hard link as perf makes: that would change with a file rewritten in place. */
static struct xp_error *copy_file(const char *from, const struct xp_image *member, const char *to,
				  mode_t mask)
{
	uint64_t left = member ? xp_image_extent(member) : UINT64_MAX;
	XP_AUTO_NEW_FILE struct xp_new_file copy = { 0 };
	XP_AUTO_FREE char *bytes = xp_alloc(COPY_STEP, 1);
	XP_AUTO_CLOSE int fd = -1;
	struct stat status;

	XP_TRY(xp_open_regular(from, &fd));
	XP_TRY(xp_new_file_open(&copy, to, fstat(fd, &status) ? S_IRUSR : status.st_mode & mask));
	if (member && lseek(fd, (off_t)member->start, SEEK_SET) < 0)
		return xp_error_os(errno, "cannot read %s", from);
	for (ssize_t size; (size = read(fd, bytes, XP_MIN(left, (uint64_t)COPY_STEP)));
	     left -= size) {
		if (size < 0)
			return xp_error_os(errno, "cannot read %s", from);
		XP_TRY(xp_write_all(copy.fd, to, bytes, (size_t)size));
	}
	return xp_new_file_commit(&copy);
}

static struct xp_error *copy_memory(const struct xp_image *image, const char *to)
{
	XP_AUTO_NEW_FILE struct xp_new_file copy = { 0 };
	size_t size = 0;
	const char *bytes = elf_rawfile(image->elf, &size);

	XP_TRY(xp_new_file_open(&copy, to, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH));
	XP_TRY(xp_write_all(copy.fd, to, bytes, size));
	return xp_new_file_commit(&copy);
}

struct addition {
	const char *cache;
	struct xp_build_id id;
	const char *original;
	bool replace;
};

/* From a file, from an image in memory, or with both from a member of an archive. */
static struct xp_error *add_file(const struct addition *addition, const char *name,
				 const char *from, const struct xp_image *image)
{
	XP_AUTO_FREE char *index = index_path(addition->cache, &addition->id);
	XP_AUTO_FREE char *to = xp_format("%s/%s", index, name);

	if (!addition->replace && !access(to, F_OK))
		return NULL;
	XP_TRY(make_entry(addition->cache, &addition->id, addition->original));
	if (!from)
		return copy_memory(image, to);
	/* /proc/kallsyms shows its addresses only to some. */
	return copy_file(from, image, to,
			 strcmp(from, XP_PROC_KALLSYMS) ? ~(S_IWGRP | S_IWOTH) : S_IRWXU);
}

/* Under the binary's lock. */
static struct xp_error *add_found(const struct addition *addition, const struct xp_image *own,
				  const struct xp_found_files *files)
{
	XP_VEC_FOREACH(file, files) {
		const bool is_own = !strcmp(file->path, own->path);
		const bool is_shared = !xp_build_id_equal(&file->build_id, &addition->id);
		const struct addition shared = { addition->cache, file->build_id, file->path,
						 addition->replace };

		XP_TRY(add_file(is_shared ? &shared : addition, is_own ? "elf" : "debug",
				file->path, is_own && own->start ? own : NULL));
	}
	return NULL;
}

struct xp_error *xp_cache_add(const char *cache, struct xp_binary *binary, bool replace)
{
	XP_AUTO_FREE char *original = xp_recorded_path(binary);
	const struct addition addition = { cache, xp_binary_build_id(binary), original, replace };
	const struct xp_build_id kernel = xp_build_id_of_kernel();
	XP_AUTO_VEC struct xp_found_files files = { 0 };

	if (!addition.id.size)
		return xp_error_code(xp_error_new("%s has no build-id", original), ENOENT);
	xp_binary_load(binary);
	if (binary->identity.kind == XP_BINARY_KERNEL && binary->status == XP_BINARY_NAMED &&
	    xp_build_id_equal(&addition.id, &kernel))
		return add_file(&addition, "kallsyms", XP_PROC_KALLSYMS, NULL);
	if (!binary->image)
		return xp_error_code(xp_error_new("%s is not here as it was recorded", original),
				     ENOENT);
	if (binary->identity.kind == XP_BINARY_VDSO)
		return add_file(&addition, "vdso", NULL, binary->image);
	xp_binary_files(binary, &files);
	xp_binary_lock_open(binary);
	struct xp_error *error =
		binary->lost ? xp_error_code(xp_error_new("%s", binary->lost->message), ENOENT)
			     : add_found(&addition, binary->image, &files);

	pthread_mutex_unlock(&binary->lock);
	return error;
}

/* The directory, and those above it that this leaves empty. */
static void remove_empty(char *directory, size_t cache_length)
{
	while (strlen(directory) > cache_length && !rmdir(directory))
		*strrchr(directory, '/') = '\0';
}

struct xp_error *xp_cache_remove(const char *cache, const struct xp_build_id *id)
{
	static const char *const names[] = { "elf", "debug", "vdso", "kallsyms", "probes" };
	XP_AUTO_FREE char *root = realpath(cache, NULL);
	XP_AUTO_FREE char *index = index_path(root ?: cache, id);
	XP_AUTO_FREE char *directory = realpath(index, NULL);
	const char *inside = root && directory ? xp_skip_prefix(directory, root) : NULL;
	struct stat status;

	if (!root || lstat(index, &status))
		return xp_error_os(errno, "cannot remove %s", index);
	/* A link that leads elsewhere is removed, and nothing there. */
	for (size_t i = 0; inside && *inside == '/' && i < XP_ARRAY_SIZE(names); i++) {
		XP_AUTO_FREE char *file = xp_format("%s/%s", directory, names[i]);

		if (unlink(file) && errno != ENOENT && errno != ENOTDIR)
			return xp_error_os(errno, "cannot remove %s", file);
	}
	if (remove(index))
		return xp_error_os(errno, "cannot remove %s", index);
	if (inside && *inside == '/')
		remove_empty(directory, strlen(root));
	*strrchr(index, '/') = '\0';
	rmdir(index);
	return NULL;
}
