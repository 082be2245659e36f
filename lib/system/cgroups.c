#include "xperf/system/cgroups.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/system/privileges.h"
#include "xperf/system/sysfs.h"

static struct xp_error *find_mount(const char *mounts, const char *controller,
				   struct xp_cgroups *cgroups)
{
	cgroups->controller = controller;
	cgroups->mount = xp_mount_find(mounts, "cgroup", controller);
	cgroups->version = cgroups->mount ? 1 : 2;
	if (!cgroups->mount)
		cgroups->mount = xp_mount_find(mounts, "cgroup2", NULL);
	if (cgroups->mount)
		return NULL;
	return xp_error_remedy(
		xp_error_new("no cgroup hierarchy for perf events is mounted"),
		"sudo mkdir -p /run/cgroup2 && sudo mount -t cgroup2 none /run/cgroup2");
}

struct xp_error *xp_cgroups_init_from(const char *mounts, struct xp_cgroups *cgroups)
{
	return find_mount(mounts, "perf_event", cgroups);
}

struct xp_error *xp_cgroups_init_cpu(struct xp_cgroups *cgroups)
{
	return find_mount(XP_MOUNT_TABLE, "cpu", cgroups);
}

struct xp_error *xp_cgroups_init(struct xp_cgroups *cgroups)
{
	return xp_cgroups_init_from(XP_MOUNT_TABLE, cgroups);
}

void xp_cgroups_deinit(struct xp_cgroups *cgroups)
{
	free(cgroups->mount);
	xp_vec_deinit(&cgroups->tree);
	xp_strpool_deinit(&cgroups->paths);
	xp_keyset_deinit(&cgroups->ids);
	*cgroups = (struct xp_cgroups){ 0 };
}

/* "/a/b" for "a//b/", and for the same after the mount point. ".." never leaves the hierarchy. */
static char *canonical_path(const struct xp_cgroups *cgroups, const char *name)
{
	const size_t mount_length = strlen(cgroups->mount);
	struct xp_buf path = { 0 };

	if (!strncmp(name, cgroups->mount, mount_length) && strchr("/", name[mount_length]))
		name += mount_length;
	for (size_t length; *(name += strspn(name, "/")); name += length) {
		length = strcspn(name, "/");
		if (length > 2 || strspn(name, ".") < length)
			xp_buf_printf(&path, "/%.*s", (int)length, name);
		else if (length == 2 && path.size)
			xp_buf_resize(&path, (size_t)(strrchr(path.data, '/') - path.data));
	}
	if (!path.size)
		xp_buf_puts(&path, "/");
	return xp_buf_take(&path);
}

char *xp_cgroups_directory(const struct xp_cgroups *cgroups, const char *name)
{
	XP_AUTO_FREE char *path = canonical_path(cgroups, name);

	return xp_format("%s%s", cgroups->mount, path[1] ? path : "");
}

/* Lines of "NUMBER:CONTROLLERS:PATH"; that of version 2 has no controllers. */
char *xp_cgroup_of_task(const struct xp_cgroups *cgroups, struct xp_task task)
{
	XP_AUTO_FREE char *text = xp_task_file(task, "cgroup");

	for (char *rest = text, *path; (path = strsep(&rest, "\n"));) {
		XP_AUTO_STRINGS struct xp_strings controllers = { 0 };

		strsep(&path, ":");

		const char *list = strsep(&path, ":");

		if (!path)
			continue;
		xp_strings_split(&controllers, list, ',');
		if (cgroups->version == 1 ? xp_strings_contain(&controllers, cgroups->controller)
					  : !*list)
			return canonical_path(cgroups, path);
	}
	return NULL;
}

bool xp_cgroup_contains(const struct xp_cgroups *cgroups, const char *name, const char *inner)
{
	XP_AUTO_FREE char *outer_directory = xp_cgroups_directory(cgroups, name);
	XP_AUTO_FREE char *inner_directory = xp_cgroups_directory(cgroups, inner);
	const char *rest = xp_skip_prefix(inner_directory, outer_directory);

	return rest && strchr("/", *rest);
}

struct xp_strings xp_cgroup_namesakes(const char *directory)
{
	XP_AUTO_STRINGS struct xp_strings others = { 0 };
	struct xp_strings namesakes = { 0 };
	const char *name = NULL;

	for (int version = 2; version >= 1; version--) {
		XP_AUTO_STRINGS struct xp_strings mounts =
			xp_mounts_find(XP_MOUNT_TABLE, version == 2 ? "cgroup2" : "cgroup", NULL);

		XP_VEC_FOREACH(mount, &mounts) {
			const char *rest = xp_skip_prefix(directory, *mount);

			if (rest && strchr("/", *rest))
				name = rest;
			else
				xp_vec_push(&others, XP_TAKE(*mount));
		}
	}
	XP_VEC_FOREACH(mount, &others)
		xp_vec_push(&namesakes, xp_format("%s%s", *mount, name ?: ""));
	return namesakes;
}

struct xp_error *xp_cgroups_open(const struct xp_cgroups *cgroups, const char *name, int *fd)
{
	XP_AUTO_FREE char *directory = xp_cgroups_directory(cgroups, name);

	*fd = xp_open_raising_limit(directory, O_RDONLY | O_DIRECTORY);
	if (*fd >= 0)
		return NULL;
	if (errno != ENOENT && errno != ENOTDIR)
		return xp_error_os(errno, "cannot open the cgroup %s", directory);
	return xp_error_remedy(
		xp_error_code(xp_error_new("there is no cgroup '%s' in %s", name, cgroups->mount),
			      ENOENT),
		"'xperf list cgroups' shows those that exist");
}

static uint64_t read_id(int directory, const struct stat *status)
{
	union {
		struct file_handle header;
		char room[sizeof(struct file_handle) + sizeof(uint64_t)];
	} handle = { .header.handle_bytes = sizeof(uint64_t) };
	uint64_t id = status->st_ino;
	int mount_id;

	/* Containers often forbid this call. Since Linux 5.5 the inode number is the same. */
	if (!name_to_handle_at(directory, "", &handle.header, &mount_id, AT_EMPTY_PATH))
		memcpy(&id, handle.room + sizeof(struct file_handle), sizeof(id));
	return id;
}

/* Adds one cgroup and gives the names of its children. */
static struct xp_error *read_cgroup(struct xp_cgroups *cgroups, struct xp_cgroup cgroup, int fd,
				    struct xp_strings *children)
{
	struct stat status;

	if (fstat(fd, &status))
		return xp_error_os(errno, "cannot read the cgroup %s", cgroup.path);
	cgroup.id = read_id(fd, &status);
	/* The tree and the paths share their indexes, and a rename may show a cgroup twice. */
	if (xp_strpool_find(&cgroups->paths, cgroup.path) != XP_NOT_FOUND ||
	    !xp_keyset_insert(&cgroups->ids, cgroup.id))
		return NULL;
	cgroup.path = xp_strpool_copy(&cgroups->paths, cgroup.path);
	xp_vec_push(&cgroups->tree, cgroup);
	/* With two links it has no subdirectories. That lists 1,000 leaves in 6 ms, not 11. */
	if (status.st_nlink == 2)
		return NULL;

	XP_AUTO_FREE char *directory = xp_cgroups_directory(cgroups, cgroup.path);

	return xp_list_subdirectories(directory, children);
}

static struct xp_error *read_subtree(struct xp_cgroups *cgroups, struct xp_cgroup top,
				     int parent_fd, struct xp_notices *notices)
{
	/* That spares the walk from the root. Where it fails, the long way says why. */
	XP_AUTO_CLOSE int fd =
		openat(parent_fd, xp_path_basename(top.path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	XP_AUTO_STRINGS struct xp_strings children = { 0 };
	const uint32_t index = (uint32_t)cgroups->tree.count;

	if (fd < 0)
		XP_TRY(xp_cgroups_open(cgroups, top.path, &fd));
	XP_TRY(read_cgroup(cgroups, top, fd, &children));
	XP_VEC_FOREACH(name, &children) {
		XP_AUTO_FREE char *path = xp_format("%s/%s", top.depth ? top.path : "", *name);
		const struct xp_cgroup child = { .path = path,
						 .parent = index,
						 .depth = top.depth + 1 };
		XP_AUTO_ERROR struct xp_error *error = read_subtree(cgroups, child, fd, notices);

		if (error && error->code != ENOENT && error->code != ENODEV)
			xp_notice(notices, "%s; it is left out", error->message);
	}
	return NULL;
}

struct xp_error *xp_cgroups_read(struct xp_cgroups *cgroups, struct xp_notices *notices)
{
	if (cgroups->tree.count)
		return NULL;
	return read_subtree(cgroups, (struct xp_cgroup){ .path = "/", .parent = XP_NOT_FOUND }, -1,
			    notices);
}

const struct xp_cgroup *xp_cgroups_find_path(const struct xp_cgroups *cgroups, const char *name)
{
	XP_AUTO_FREE char *path = canonical_path(cgroups, name);
	const uint32_t index = xp_strpool_find(&cgroups->paths, path);

	return index == XP_NOT_FOUND ? NULL : &cgroups->tree.items[index];
}
