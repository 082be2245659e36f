#include "probed.h"

#include "xperf/base/links.h"
#include "xperf/base/text.h"

enum {
	NOTE_SDT = 3
};

static uint64_t file_offset(const struct xp_image *image, uint64_t address)
{
	XP_VEC_FOREACH(segment, &image->segments)
		if (address - segment->address < segment->size)
			return address - segment->address + segment->offset;
	return 0;
}

static void add_marker(const struct xp_image *image, struct xp_cursor note, struct xp_markers *out)
{
	struct xp_marker marker = { .address = xp_cursor_u64(&note) };
	const uint64_t base = xp_cursor_u64(&note), semaphore = xp_cursor_u64(&note);
	GElf_Shdr header;
	/* A tool that has moved the code since has left the note as it was. */
	const uint64_t moved = gelf_getshdr(xp_image_section(image, ".stapsdt.base"), &header)
				       ? header.sh_addr - base
				       : 0;

	marker.address += moved;
	marker.provider = xp_cursor_string(&note);
	marker.name = xp_cursor_string(&note);
	marker.arguments = xp_cursor_string(&note);
	marker.semaphore = semaphore ? file_offset(image, semaphore + moved) : 0;
	if (!note.overrun && xp_image_code_offset(image, marker.address, &marker.offset))
		xp_vec_push(&out->all, marker);
}

void xp_markers_read(const char *path, struct xp_markers *out)
{
	XP_AUTO_IMAGE struct xp_image *image = NULL;
	size_t name, description;
	GElf_Nhdr header;

	if (!xp_succeeded(xp_image_open(path, &image)) || gelf_getclass(image->elf) != ELFCLASS64)
		return;
	Elf_Data *notes = xp_section_data(xp_image_section(image, ".note.stapsdt"));

	if (!notes || !notes->d_buf)
		return;
	xp_buf_append(&out->notes, notes->d_buf, notes->d_size);
	for (size_t at = 0; (at = gelf_getnote(notes, at, &header, &name, &description));)
		if (header.n_type == NOTE_SDT)
			add_marker(image,
				   xp_cursor_over(out->notes.data + description, header.n_descsz),
				   out);
}

void xp_markers_deinit(struct xp_markers *markers)
{
	xp_vec_deinit(&markers->all);
	xp_buf_deinit(&markers->notes);
}

static void add_run_path(const char *path, const char *list, struct xp_strings *out)
{
	XP_AUTO_STRINGS struct xp_strings directories = { 0 };
	XP_AUTO_FREE char *real = realpath(path, NULL);
	XP_AUTO_FREE char *origin = xp_path_beside(real ?: path, ".");

	xp_strings_split(&directories, list, ':');
	XP_VEC_FOREACH(directory, &directories) {
		const char *rest = xp_skip_prefix(*directory, "$ORIGIN")
					   ?: xp_skip_prefix(*directory, "${ORIGIN}");

		xp_vec_push(out, rest ? xp_format("%s%s", origin, rest) : XP_TAKE(*directory));
	}
}

bool xp_needs_read(const char *path, struct xp_needs *out)
{
	XP_AUTO_IMAGE struct xp_image *image = NULL;
	GElf_Shdr header;
	GElf_Dyn entry;

	if (!xp_succeeded(xp_image_open(path, &image)) || image->arch != xp_arch_host())
		return false;
	Elf_Scn *section = xp_image_section(image, ".dynamic");
	Elf_Data *entries = gelf_getshdr(section, &header) ? xp_section_data(section) : NULL;

	for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++) {
		const bool is_path = entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH;
		const char *text =
			is_path || entry.d_tag == DT_NEEDED
				? elf_strptr(image->elf, header.sh_link, entry.d_un.d_val)
				: NULL;

		if (text && is_path)
			add_run_path(path, text, &out->directories);
		else if (text && !xp_strings_contain(&out->libraries, text))
			xp_vec_push(&out->libraries, xp_strdup(text));
	}
	return true;
}

void xp_needs_deinit(struct xp_needs *needs)
{
	xp_strings_deinit(&needs->libraries);
	xp_strings_deinit(&needs->directories);
}
