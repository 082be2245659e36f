/* Finds the very file that was recorded, and reads its functions. */
#include "search.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/symbol/member.h"
#include "xperf/system/maps.h"

/* --symfs replaces the root for every binary, so a directory with just this one would not do. */
static const char *way_to_recorded_build(const struct xp_binary *binary)
{
	return binary->identity.build_id.size
		       ? "add the recorded build with 'xperf buildid-cache -a FILE', give a copy "
			 "of the recorded root with --symfs, or record again"
		       : "give a copy of the recorded root with --symfs, or record again";
}

static bool has_all_symbols(const struct xp_binary *binary)
{
	return binary->debug || xp_image_section(binary->image, ".symtab");
}

void xp_binary_collect(const struct xp_binary *binary, enum xp_symbol_class wanted,
		       struct xp_candidates *candidates)
{
	if (binary->debug && !xp_image_section(binary->image, ".symtab"))
		xp_collect_symbols(binary->debug, wanted, candidates);
	xp_collect_symbols(binary->image, wanted, candidates);
	if (binary->go && wanted == XP_FUNCTIONS && !has_all_symbols(binary))
		xp_go_collect_functions(binary->go, candidates);
}

static void note_stripped(struct xp_binary *binary)
{
	struct xp_error *problem = xp_error_new(
		"%s is stripped: only %s names", binary->identity.path,
		binary->go ? "its Go code and what it exports have" : "what it exports has");
	const char *remedy =
		xp_debuginfod_is_missing(&binary->symbolizer->debuginfod)
			? "install its debug package, or libdebuginfod for DEBUGINFOD_URLS to work "
			  "(a static xperf cannot load it)"
			: "install its debug package, or set DEBUGINFOD_URLS to a server that has "
			  "it";

	xp_binary_refuse(binary, XP_BINARY_STRIPPED, xp_error_remedy(problem, "%s", remedy));
}

static void convert_to_offsets(const struct xp_image *image, struct xp_candidates *candidates)
{
	size_t kept = 0;

	XP_VEC_FOREACH(candidate, candidates)
		if (xp_image_code_offset(image, candidate->start, &candidate->start))
			candidates->items[kept++] = *candidate;
	candidates->count = kept;
}

static void open_debug_file(struct xp_binary *binary)
{
	struct xp_image *image = binary->image;

	if (!xp_image_section(image, ".symtab")) {
		binary->debug = xp_find_debug_file(binary);
		/* Some distributions leave the symbols, compressed, in a stripped binary. */
		if (!binary->debug)
			binary->debug = xp_image_unpack(
				image->path,
				xp_section_bytes(xp_image_section(image, ".gnu_debugdata")));
		if (binary->debug)
			xp_image_drop_descriptor(binary->debug);
	}
	/* Only split DWARF needs it: libdw finds the binary's directory through the descriptor. */
	if (!xp_image_section(image, ".debug_addr"))
		xp_image_drop_descriptor(image);
}

void xp_binary_adopt(struct xp_binary *binary, struct xp_image *image)
{
	const enum xp_binary_kind kind = binary->identity.kind;
	struct xp_candidates candidates = { 0 };

	xp_binary_accept(binary);
	binary->image = image;
	if (kind == XP_BINARY_FILE)
		binary->go = xp_go_table_find(image);
	binary->is_go = binary->go || xp_image_has_go_sections(image);
	open_debug_file(binary);
	if (!has_all_symbols(binary))
		note_stripped(binary);

	xp_binary_collect(binary, XP_FUNCTIONS, &candidates);
	if (kind == XP_BINARY_KERNEL || kind == XP_BINARY_MODULE) {
		XP_VEC_FOREACH(candidate, &candidates)
			candidate->start += binary->shift;
		xp_symbol_table_build(&binary->functions, &candidates);
		return;
	}
	/* So that Go's functions have the same names whether or not the file is stripped. */
	if (binary->go && has_all_symbols(binary))
		xp_go_collect_functions(binary->go, &candidates);
	convert_to_offsets(image, &candidates);
	xp_symbol_table_build(&binary->functions, &candidates);
	xp_binary_keep_names(binary, &binary->functions);
	xp_collect_plt(image, &binary->functions, &binary->arena, &candidates);
	xp_symbol_table_build(&binary->stubs, &candidates);
}

static bool same_generation(int fd, uint64_t recorded)
{
	long generation = 0;

	return !recorded || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       (uint32_t)generation == (uint32_t)recorded;
}

/* Why the file cannot be the recorded one, or NULL. Devices differ under overlayfs and btrfs. */
static const char *difference(const struct xp_binary *binary, const struct xp_image *image)
{
	const struct xp_binary_identity *recorded = &binary->identity;
	struct stat status;

	if (recorded->build_id.size)
		return xp_build_id_equal(&recorded->build_id, &image->build_id)
			       ? NULL
			       : "its build-id differs";
	if (recorded->successor.size && xp_build_id_equal(&recorded->successor, &image->build_id) &&
	    recorded->inode != image->status.st_ino)
		return "it replaced that file during the recording";
	/* A copy has neither the inode nor the time, so the user's word stands. */
	if (binary->symbolizer->options.symfs)
		return NULL;
	if (fstat(image->fd, &status) ||
	    (recorded->inode && (recorded->inode != status.st_ino ||
				 !same_generation(image->fd, recorded->inode_generation))))
		return "it is another file of the same name";
	/* Copying can set mtime back but not ctime, which however also moves on deletion. */
	const struct timespec changed = status.st_nlink ? status.st_ctim : status.st_mtim;
	const uint64_t limit = recorded->mapped_ns ?: recorded->recorded_ns;

	if (limit && xp_timespec_ns(changed) > limit)
		return "it was modified since";
	return NULL;
}

bool xp_was_replaced_by(const struct xp_binary_identity *identity, const struct xp_build_id *id,
			uint64_t end_ns)
{
	struct stat status;

	if (stat(identity->path, &status) ||
	    xp_pack32(major(status.st_dev), minor(status.st_dev)) != identity->device ||
	    status.st_ino == identity->inode || xp_timespec_ns(status.st_ctim) > end_ns)
		return false;
	const struct xp_build_id present = xp_build_id_of_file(identity->path);

	return xp_build_id_equal(&present, id);
}

/* The symbols of a closed binary are those of the file as it was first read. */
static bool is_as_read(const struct xp_image *read, const struct xp_image *image)
{
	if (read->build_id.size)
		return xp_build_id_equal(&read->build_id, &image->build_id);
	return read->status.st_ino == image->status.st_ino &&
	       read->status.st_size == image->status.st_size &&
	       xp_timespec_ns(read->status.st_mtim) == xp_timespec_ns(image->status.st_mtim);
}

/* The file if it is the recorded one. Otherwise NULL, and the first search notes why. */
static XP_PRINTF(2) struct xp_image *try_path(struct xp_binary *binary, const char *path_format,
					      ...)
{
	XP_AUTO_FREE char *path = XP_FORMAT_ARGUMENTS(path_format);
	XP_AUTO_IMAGE struct xp_image *image = NULL;
	struct xp_error *error =
		binary->member_start ? xp_image_open_member(path, binary->member_start, &image)
		: binary->symbolizer->options.for_recorder ? xp_image_open_unmapped(path, &image)
							   : xp_image_open(path, &image);

	if (binary->image)
		return xp_succeeded(error) && is_as_read(binary->image, image) ? XP_TAKE(image)
									       : NULL;
	if (error) {
		error = xp_error_remedy(error, "%s",
					error->code == EACCES ? "run as a user who may read it"
							      : way_to_recorded_build(binary));
		xp_binary_refuse(binary, XP_BINARY_MISSING, error);
		return NULL;
	}
	const char *why = difference(binary, image);

	if (why) {
		error = xp_error_new("%s is not what was recorded: %s", path, why);
		xp_binary_refuse(binary, XP_BINARY_CHANGED,
				 xp_error_remedy(error, "%s", way_to_recorded_build(binary)));
		return NULL;
	}
	return XP_TAKE(image);
}

static bool names_file(const char *shown, const char *path)
{
	const char *rest = xp_skip_prefix(shown, path);

	return rest && (!rest[0] || strcmp(rest, " (deleted)") == 0);
}

/* map_files needs privilege; a process's own user can still open the program itself. */
static struct xp_image *try_executable(struct xp_binary *binary, pid_t pid, const char *path)
{
	XP_AUTO_FREE char *link = xp_format("/proc/%d/exe", pid);
	char target[PATH_MAX] = "";

	return readlink(link, target, sizeof(target) - 1) > 0 && names_file(target, path)
		       ? try_path(binary, "%s", link)
		       : NULL;
}

static struct xp_image *try_mapping(struct xp_binary *binary, pid_t pid, const char *path)
{
	XP_AUTO_MAPS struct xp_maps maps = { 0 };
	struct xp_image *image = NULL;

	if (!xp_succeeded(xp_maps_read((struct xp_task){ pid, pid }, &maps)))
		return NULL;
	XP_VEC_FOREACH(entry, &maps.entries) {
		const char *shown = strchr(entry->name, '/');

		if (!image && shown && names_file(shown, path))
			image = try_path(binary, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
					 entry->start, entry->end);
	}
	return image;
}

/* A process that still runs leads to a file in its mount namespace, or one since deleted. */
static struct xp_image *try_process(struct xp_binary *binary, pid_t pid, const char *path)
{
	if (pid <= 0 || binary->symbolizer->options.symfs)
		return NULL;
	struct xp_image *image = try_path(binary, "/proc/%d/root%s", pid, path);

	if (!image)
		image = try_executable(binary, pid, path);
	return image ?: try_mapping(binary, pid, path);
}

static struct xp_image *find_copy(struct xp_binary *binary)
{
	return xp_find_by_build_id(binary->symbolizer, XP_EXECUTABLE, &binary->identity.build_id);
}

static struct xp_image *find_file(struct xp_binary *binary)
{
	XP_AUTO_FREE char *path = xp_recorded_path(binary);
	const pid_t first = binary->identity.pid, latest = binary->latest_pid;

	binary->member_start = xp_member_split(path);
	struct xp_image *image =
		try_path(binary, "%s%s", xp_symbolizer_root(binary->symbolizer), path);

	if (!image)
		image = try_process(binary, latest, path);
	if (!image && first != latest)
		image = try_process(binary, first, path);
	return image ?: find_copy(binary);
}

void xp_load_file(struct xp_binary *binary)
{
	struct xp_image *image = find_file(binary);

	if (!image)
		return;
	xp_open_files_add(&binary->symbolizer->open_files, binary, (uint64_t)image->status.st_size);
	xp_binary_adopt(binary, image);
	xp_image_stop_reading(image);
}

void xp_binary_lose(struct xp_binary *binary, const char *what)
{
	if (binary->lost)
		return;
	binary->lost = xp_error_remedy(
		xp_error_new("%s%s was deleted or replaced while it was in use, so some of its "
			     "lines, inline frames, callers and variables are unknown",
			     what, binary->identity.path),
		"keep it in place until the command ends");
}

bool xp_reopen_file(struct xp_binary *binary)
{
	struct xp_image *image = find_file(binary);

	if (!image) {
		xp_binary_lose(binary, "");
		return false;
	}
	xp_image_reopen(binary->image, image);
	open_debug_file(binary);
	xp_image_stop_reading(binary->image);
	if (binary->status != XP_BINARY_STRIPPED && !has_all_symbols(binary))
		xp_binary_lose(binary, "the debug file of ");
	return true;
}

bool xp_recorded_on_this_release(const struct xp_binary_identity *identity)
{
	struct utsname system;

	return identity->release && !uname(&system) &&
	       strcmp(identity->release, system.release) == 0;
}

void xp_load_vdso(struct xp_binary *binary)
{
	const struct xp_binary_identity *recorded = &binary->identity;
	XP_AUTO_IMAGE struct xp_image *own = xp_image_of_vdso(xp_is_compat_vdso(recorded));

	if (own && (recorded->build_id.size ? xp_build_id_equal(&recorded->build_id, &own->build_id)
					    : xp_recorded_on_this_release(recorded))) {
		xp_binary_adopt(binary, XP_TAKE(own));
		return;
	}
	if (own)
		xp_binary_refuse(
			binary, recorded->build_id.size ? XP_BINARY_CHANGED : XP_BINARY_UNVERIFIED,
			xp_error_remedy(
				xp_error_new("the recorded vdso is not known to be this kernel's"),
				"report under the kernel that was recorded"));
	else
		xp_binary_refuse(binary, XP_BINARY_MISSING,
				 xp_error_new("the recorded vdso cannot be read: this system has "
					      "none, or runs no 32-bit programs"));

	struct xp_image *copy = find_copy(binary);

	if (copy)
		xp_binary_adopt(binary, copy);
}
