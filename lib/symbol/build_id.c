#include "xperf/symbol/build_id.h"

#include <stdio.h>

#include "image.h"
#include "xperf/base/io.h"

enum {
	LARGEST_NOTES = 1 << 20
};

struct xp_build_id xp_build_id_from_bytes(const void *bytes, size_t size)
{
	struct xp_build_id id = { .size = XP_MIN(size, XP_BUILD_ID_MAX) };

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

struct xp_build_id_text xp_build_id_format(const struct xp_build_id *id)
{
	struct xp_build_id_text out = { "" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(out.text + 2 * i, 3, "%02x", id->bytes[i]);
	return out;
}

bool xp_build_id_equal(const struct xp_build_id *a, const struct xp_build_id *b)
{
	for (size_t i = 0; i < XP_BUILD_ID_MAX; i++)
		if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
			return false;
	return !a->size == !b->size;
}

struct xp_build_id xp_build_id_in_notes(struct xp_cursor notes, size_t alignment)
{
	const size_t total = notes.left;

	while (notes.left) {
		const uint32_t name_size = xp_cursor_u32(&notes);
		const uint32_t size = xp_cursor_u32(&notes);
		const uint32_t type = xp_cursor_u32(&notes);
		const char *name = xp_cursor_bytes(&notes, name_size);

		xp_cursor_bytes(&notes, (notes.left - total) & (alignment - 1));
		const void *bytes = xp_cursor_bytes(&notes, size);

		if (name && bytes && !notes.overrun && type == NT_GNU_BUILD_ID &&
		    name_size == sizeof("GNU") && memcmp(name, "GNU", name_size) == 0)
			return xp_build_id_from_bytes(bytes, size);
		xp_cursor_bytes(&notes, (notes.left - total) & (alignment - 1));
	}
	return (struct xp_build_id){ 0 };
}

struct xp_build_id xp_build_id_of_file(const char *path)
{
	XP_AUTO_IMAGE struct xp_image *image = NULL;

	xp_error_destroy(xp_image_open_unmapped(path, &image));
	return image ? image->build_id : (struct xp_build_id){ 0 };
}

struct xp_build_id xp_build_id_of_member(const char *archive, uint64_t start)
{
	XP_AUTO_IMAGE struct xp_image *image = NULL;

	xp_error_destroy(xp_image_open_member(archive, start, &image));
	return image ? image->build_id : (struct xp_build_id){ 0 };
}

struct xp_build_id xp_build_id_of_vdso(bool compat)
{
	XP_AUTO_IMAGE struct xp_image *image = xp_image_of_vdso(compat);

	return image ? image->build_id : (struct xp_build_id){ 0 };
}

static struct xp_build_id of_notes_file(const char *path)
{
	XP_AUTO_BUF struct xp_buf notes = { 0 };

	if (!xp_succeeded(xp_read_file(path, LARGEST_NOTES, &notes)))
		return (struct xp_build_id){ 0 };
	return xp_build_id_in_notes(xp_cursor_over(notes.data, notes.size), 4);
}

struct xp_build_id xp_build_id_of_kernel(void)
{
	return of_notes_file("/sys/kernel/notes");
}

struct xp_build_id xp_build_id_of_module(const char *name)
{
	XP_AUTO_FREE char *path = xp_format("/sys/module/%s/notes/.note.gnu.build-id", name);

	return of_notes_file(path);
}
