#include "search.h"

#include <zlib.h>

#include "xperf/base/text.h"
#include "xperf/symbol/member.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

char *xp_recorded_path(const struct xp_binary *binary)
{
	static const char mark[] = " (deleted)";
	const char *path = binary->identity.path;

	return xp_strndup(path, strlen(path) - (xp_has_suffix(path, mark) ? strlen(mark) : 0));
}

struct xp_image *xp_open_build(const struct xp_build_id *id, const char *path_format, ...)
{
	XP_AUTO_FREE char *path = XP_FORMAT_ARGUMENTS(path_format);
	XP_AUTO_IMAGE struct xp_image *image = NULL;

	if (id->size)
		xp_error_destroy(xp_image_open(path, &image));
	return image && xp_build_id_equal(&image->build_id, id) ? XP_TAKE(image) : NULL;
}

static struct xp_image *in_debug_index(const char *root, enum xp_file_role role,
				       const struct xp_build_id *id)
{
	const struct xp_build_id_text hex = xp_build_id_format(id);

	return xp_open_build(id, "%s" DEBUG_DIRECTORY "/.build-id/%.2s/%s%s", root, hex.text,
			     hex.text + 2, role == XP_DEBUG_FILE ? ".debug" : "");
}

static struct xp_image *in_perf_cache(const char *cache, enum xp_file_role role,
				      const struct xp_build_id *id)
{
	const struct xp_build_id_text hex = xp_build_id_format(id);
	XP_AUTO_FREE char *entry = xp_format("%s/.build-id/%.2s/%s", cache, hex.text, hex.text + 2);

	XP_AUTO_FREE char *file = xp_format("%s/elf", entry);

	/* `xperf archive` packs a member's whole archive. */
	if (role == XP_EXECUTABLE)
		return xp_open_build(id, "%s", file) ?: xp_open_build(id, "%s/vdso", entry) ?: xp_open_member_build(file, id);
	struct xp_image *image = xp_open_build(id, "%s/debug", entry);

	if (image)
		return image;
	/* The copy may date from before the binary was stripped. */
	XP_AUTO_IMAGE struct xp_image *copy = xp_open_build(id, "%s", file);

	return copy && xp_image_section(copy, ".symtab") ? XP_TAKE(copy) : NULL;
}

struct xp_image *xp_find_by_build_id(struct xp_symbolizer *symbolizer, enum xp_file_role role,
				     const struct xp_build_id *id)
{
	struct xp_image *image = in_debug_index(xp_symbolizer_root(symbolizer), role, id);

	if (!image && symbolizer->options.symfs)
		image = in_debug_index("", role, id);
	if (!image && symbolizer->perf_cache)
		image = in_perf_cache(symbolizer->perf_cache, role, id);
	if (image || symbolizer->options.offline)
		return image;
	XP_AUTO_FREE char *download = xp_debuginfod_find(&symbolizer->debuginfod, role, id);

	return download ? xp_open_build(id, "%s", download) : NULL;
}

/* What a debug file must have to belong to the binary. */
struct debug_link {
	const struct xp_build_id *build_id;
	const char *name; /* or "" */
	uint32_t crc;	  /* counts only without a build-id, as it takes reading the whole file */
};

static struct xp_image *open_linked(const struct debug_link *link, const char *path)
{
	XP_AUTO_IMAGE struct xp_image *image = NULL;
	size_t size = 0;

	xp_error_destroy(xp_image_open(path, &image));
	if (!image || !(xp_image_section(image, ".symtab") || xp_image_has_dwarf(image)))
		return NULL;
	if (link->build_id->size)
		return xp_build_id_equal(&image->build_id, link->build_id) ? XP_TAKE(image) : NULL;
	const uint8_t *bytes = (const uint8_t *)elf_rawfile(image->elf, &size);

	return link->name[0] && bytes && crc32_z(0, bytes, size) == link->crc ? XP_TAKE(image)
									      : NULL;
}

static struct xp_image *under_root(const struct debug_link *link, const char *root,
				   const char *path)
{
	const int directory = xp_path_basename(path) - path;
	XP_AUTO_STRINGS struct xp_strings paths = { 0 };
	struct xp_image *image = in_debug_index(root, XP_DEBUG_FILE, link->build_id);

	if (link->name[0]) {
		/* A link may name the binary itself, meaning the same name in another directory. */
		if (strcmp(link->name, path + directory) != 0)
			xp_vec_push(&paths,
				    xp_format("%s%.*s%s", root, directory, path, link->name));
		xp_vec_push(&paths,
			    xp_format("%s%.*s.debug/%s", root, directory, path, link->name));
		xp_vec_push(&paths, xp_format("%s" DEBUG_DIRECTORY "%.*s%s", root, directory, path,
					      link->name));
	}
	xp_vec_push(&paths, xp_format("%s" DEBUG_DIRECTORY "%s.debug", root, path));
	xp_vec_push(&paths, xp_format("%s" DEBUG_DIRECTORY "%s", root, path));
	for (size_t i = 0; !image && i < paths.count; i++)
		image = open_linked(link, paths.items[i]);
	return image;
}

struct xp_image *xp_find_debug_file(const struct xp_binary *binary)
{
	struct xp_cursor bytes =
		xp_section_bytes(xp_image_section(binary->image, ".gnu_debuglink"));
	struct debug_link link = { &binary->image->build_id, xp_cursor_string(&bytes), 0 };
	XP_AUTO_FREE char *path = xp_recorded_path(binary);

	/* A member's debug file lies beside its archive. */
	xp_member_split(path);
	xp_cursor_bytes(&bytes, -(strlen(link.name) + 1) & 3);
	link.crc = xp_cursor_u32(&bytes);

	struct xp_image *image = under_root(&link, xp_symbolizer_root(binary->symbolizer), path);

	if (!image && binary->latest_pid && xp_skip_prefix(binary->image->path, "/proc/")) {
		XP_AUTO_FREE char *root = xp_format("/proc/%d/root", (int)binary->latest_pid);

		image = under_root(&link, root, path);
	}
	return image ? image
		     : xp_find_by_build_id(binary->symbolizer, XP_DEBUG_FILE, link.build_id);
}
