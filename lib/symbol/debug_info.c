#include "debug_info.h"

#include <elfutils/libdwelf.h>

#include "search.h"
#include "xperf/base/links.h"

static Dwarf *open_dwarf(struct xp_image *image)
{
	xp_image_inflate_sections(image);
	return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}

/*
 * dwz may share nothing but strings, and libdw 0.188 takes such a file for one without
 * DWARF. Its note is passed off as a table of lines, which nothing refers to.
 */
static Dwarf *open_strings(struct xp_image *image)
{
	static const char name[] = ".debug_line";
	Elf_Scn *note = xp_image_section(image, ".note.gnu.build-id");
	const struct xp_cursor names =
		xp_section_bytes(elf_getscn(image->elf, image->header.e_shstrndx));
	const uint8_t *found = memmem(names.at, names.left, name, sizeof(name));
	GElf_Shdr header;

	if (!found || !gelf_getshdr(note, &header))
		return NULL;
	header.sh_name = found - names.at;
	return gelf_update_shdr(note, &header) ? open_dwarf(image) : NULL;
}

static void attach_shared(struct xp_binary *binary, struct xp_dwarf *dwarf, const char *path)
{
	const char *name;
	const void *bytes;
	const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf->dwarf, &name, &bytes);

	if (size <= 0)
		return;
	const struct xp_build_id id = xp_build_id_from_bytes(bytes, size);
	XP_AUTO_FREE char *resolved = realpath(path, NULL);
	XP_AUTO_FREE char *full =
		name[0] == '/' ? xp_format("%s%s", xp_symbolizer_root(binary->symbolizer), name)
			       : xp_path_beside(resolved ?: path, name);
	struct xp_image *image = xp_open_build(&id, "%s", full);

	if (!image)
		image = xp_find_by_build_id(binary->symbolizer, XP_DEBUG_FILE, &id);
	if (image) {
		xp_image_drop_descriptor(image);
		dwarf->shared = open_dwarf(image) ?: open_strings(image);
	}
	dwarf->shared_image = image;
	if (dwarf->shared)
		dwarf_setalt(dwarf->dwarf, dwarf->shared);
	else
		dwarf->missing_shared = XP_TAKE(full);
}

static struct xp_image *find_image(struct xp_binary *binary, struct xp_dwarf *dwarf)
{
	dwarf->kernel_shift = binary->shift;
	/* A module's DWARF would need relocating. */
	if (binary->identity.kind == XP_BINARY_MODULE)
		return NULL;
	if (binary->image && xp_image_has_dwarf(binary->image))
		return binary->image;
	if (binary->debug && xp_image_has_dwarf(binary->debug))
		return binary->debug;
	if (binary->image) {
		/* For a stripped binary, the search was made while loading. */
		if (xp_image_section(binary->image, ".symtab"))
			dwarf->image = xp_find_debug_file(binary);
		/* .debug_frame can stand alone. */
		return dwarf->image ? dwarf->image : binary->image;
	}
	if (binary->identity.kind != XP_BINARY_KERNEL)
		return NULL;
	dwarf->image = xp_find_vmlinux(binary);
	return dwarf->image && xp_kernel_shift_of_image(binary, dwarf->image, &dwarf->kernel_shift)
		       ? dwarf->image
		       : NULL;
}

struct xp_dwarf *xp_binary_dwarf(struct xp_binary *binary)
{
	if (binary->dwarf)
		return binary->dwarf;
	struct xp_dwarf *dwarf = XP_NEW(struct xp_dwarf);
	struct xp_image *image = find_image(binary, dwarf);

	if (image) {
		dwarf->dwarf = open_dwarf(image);
		if (dwarf->dwarf)
			attach_shared(binary, dwarf, image->path);
		xp_image_drop_descriptor(image);
	}
	binary->dwarf = dwarf;
	return dwarf;
}

void xp_dwarf_need(const struct xp_binary *binary, enum xp_dwarf_detail detail)
{
	struct xp_image *const images[] = { binary->image, binary->debug, binary->dwarf->image,
					    binary->dwarf->shared_image };

	for (size_t i = 0; i < XP_ARRAY_SIZE(images); i++)
		if (images[i])
			xp_image_inflate(images[i], detail);
}

void xp_dwarf_destroy(struct xp_dwarf *dwarf)
{
	if (!dwarf)
		return;
	XP_VEC_FOREACH(unit, &dwarf->units) {
		xp_vec_deinit(&unit->scopes);
		xp_address_ranges_deinit(&unit->scope_ranges);
	}
	xp_vec_deinit(&dwarf->units);
	xp_address_ranges_deinit(&dwarf->unit_ranges);
	dwarf_end(dwarf->dwarf);
	dwarf_end(dwarf->shared);
	xp_image_destroy(dwarf->shared_image);
	xp_image_destroy(dwarf->image);
	free(dwarf->missing_shared);
	free(dwarf);
}
