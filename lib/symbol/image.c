#include "image.h"

#include <errno.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sections.h"
#include "xperf/base/io.h"
#include "xperf/base/parallel.h"
#include "xperf/base/text.h"

/* No deflate stream grows by more. */
#define HIGHEST_DEFLATE_RATIO 1032
/* Less is inflated in about the time that a thread takes to start. */
#define LEAST_BYTES_FOR_THREADS 65536

/* For made-up section headers, of which there are under 80. */
#define SECTIONS_ROOM 8192

static struct xp_image *create(const char *path, int fd)
{
	struct xp_image *image = XP_NEW(struct xp_image);

	elf_version(EV_CURRENT);
	image->path = xp_strdup(path);
	image->fd = fd;
	return image;
}

static void read_notes(struct xp_image *image, uint64_t offset, uint64_t size, uint64_t alignment)
{
	if (image->build_id.size || offset > INT64_MAX)
		return;
	const Elf_Data *notes = elf_getdata_rawchunk(image->elf, (int64_t)offset, size, ELF_T_BYTE);

	if (notes && notes->d_buf)
		image->build_id = xp_build_id_in_notes(xp_cursor_over(notes->d_buf, notes->d_size),
						       alignment == 8 ? 8 : 4);
}

static bool read_headers(struct xp_image *image)
{
	GElf_Phdr segment;
	GElf_Shdr header;

	if (!image->elf || !gelf_getehdr(image->elf, &image->header))
		return false;
	image->arch = xp_arch_of_elf(image->header.e_machine);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
			read_notes(image, header.sh_offset, header.sh_size, header.sh_addralign);
	for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
		if (segment.p_type == PT_NOTE)
			read_notes(image, segment.p_offset, segment.p_filesz, segment.p_align);
		image->is_dynamic |= segment.p_type == PT_DYNAMIC;
		if (segment.p_type == PT_LOAD)
			xp_vec_push(&image->segments, { segment.p_vaddr, segment.p_offset,
							segment.p_filesz, segment.p_flags & PF_X });
	}
	return true;
}

static bool read_view(struct xp_image *image, uint8_t *bytes, size_t size)
{
	elf_end(image->elf);
	xp_vec_deinit(&image->segments);
	image->build_id = (struct xp_build_id){ 0 };
	image->elf = elf_memory((char *)bytes, size);
	return read_headers(image);
}

static bool make_up_sections(struct xp_image *image, uint8_t *bytes, size_t size)
{
	const uint64_t offset = xp_align_up(size, sizeof(uint64_t));
	XP_AUTO_BUF struct xp_buf sections = { 0 };

	xp_elf_set_sections(bytes, 0, 0);
	if (!read_view(image, bytes, size))
		return false;
	const uint16_t count =
		xp_make_sections(image->elf, xp_cursor_over(bytes, size), offset, &sections);

	memcpy(bytes + offset, sections.data, sections.size);
	xp_elf_set_sections(bytes, offset, count);
	image->has_made_up_sections = true;
	return read_view(image, bytes, offset + sections.size);
}

/* libelf maps only whole files, and leaves no room behind them. */
static bool open_view(struct xp_image *image)
{
	const uint64_t file_size = (uint64_t)image->status.st_size;
	/* This machine's pages may be larger than the recorded one's. */
	const size_t skipped = image->start % (size_t)getpagesize();
	char magic[SELFMAG];

	if (image->start > file_size || file_size - image->start < sizeof(Elf64_Ehdr) ||
	    pread(image->fd, magic, SELFMAG, (off_t)image->start) != SELFMAG ||
	    memcmp(magic, ELFMAG, SELFMAG) != 0)
		return false;
	const size_t size = file_size - image->start, room = skipped + size + SECTIONS_ROOM;
	const int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_NORESERVE;
	uint8_t *view = mmap(NULL, room, access, flags | MAP_ANONYMOUS, -1, 0);

	if (view == MAP_FAILED)
		return false;
	image->view = view;
	image->view_size = room;
	image->unmapped = false;
	if (mmap(view, skipped + size, access, flags | MAP_FIXED, image->fd,
		 (off_t)(image->start - skipped)) == MAP_FAILED)
		return false;
	return (read_view(image, view + skipped, size) && !xp_image_lacks_sections(image)) ||
	       make_up_sections(image, view + skipped, size);
}

static struct xp_error *open_image(const char *path, uint64_t start, bool unmapped,
				   struct xp_image **out)
{
	int fd;

	XP_TRY(xp_open_regular(path, &fd));
	XP_AUTO_IMAGE struct xp_image *image = create(path, fd);

	if (fstat(fd, &image->status))
		return xp_error_os(errno, "cannot read %s", path);
	/* Private, since decompressing a section rewrites its header. */
	if (!start)
		image->elf = elf_begin(fd, unmapped ? ELF_C_READ : ELF_C_READ_MMAP_PRIVATE, NULL);
	image->unmapped = unmapped;
	image->start = start;
	if ((!read_headers(image) || xp_image_lacks_sections(image)) && !open_view(image))
		return xp_error_code(
			xp_error_new(start ? "%s has no ELF file where one was recorded"
					   : "%s is not an ELF file",
				     path),
			ENOEXEC);
	*out = XP_TAKE(image);
	return NULL;
}

struct xp_error *xp_image_open(const char *path, struct xp_image **out)
{
	return open_image(path, 0, false, out);
}

struct xp_error *xp_image_open_unmapped(const char *path, struct xp_image **out)
{
	return open_image(path, 0, true, out);
}

struct xp_error *xp_image_open_member(const char *path, uint64_t start, struct xp_image **out)
{
	return open_image(path, start, false, out);
}

uint64_t xp_image_extent(const struct xp_image *image)
{
	const GElf_Ehdr *file = &image->header;
	uint64_t end = 0;
	GElf_Shdr header;

	XP_VEC_FOREACH(segment, &image->segments)
		end = XP_MAX(end, segment->offset + segment->size);
	if (image->has_made_up_sections)
		return end;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS)
			end = XP_MAX(end, header.sh_offset + header.sh_size);
	return XP_MAX(end, file->e_shoff + (uint64_t)file->e_shnum * file->e_shentsize);
}

void xp_image_stop_reading(struct xp_image *image)
{
	if (!image->unmapped)
		return;
	elf_cntl(image->elf, ELF_C_FDDONE); /* fails only if it was done before */
	xp_close(&image->fd);
}

struct xp_image *xp_image_from_memory(const char *name, void *bytes, size_t size)
{
	XP_AUTO_IMAGE struct xp_image *image = create(name, -1);

	image->memory = bytes;
	image->elf = elf_memory(bytes, size);
	return read_headers(image) ? XP_TAKE(image) : NULL;
}

void xp_image_close(struct xp_image *image)
{
	elf_end(XP_TAKE(image->elf));
	if (image->view)
		munmap(XP_TAKE(image->view), image->view_size);
	xp_close(&image->fd);
	XP_VEC_FOREACH(section, &image->inflated)
		free(section->contents);
	xp_vec_deinit(&image->inflated);
}

void xp_image_reopen(struct xp_image *image, struct xp_image *same)
{
	free(image->path);
	image->path = XP_TAKE(same->path);
	image->elf = XP_TAKE(same->elf);
	image->view = XP_TAKE(same->view);
	image->view_size = same->view_size;
	image->start = same->start;
	image->status = same->status;
	image->unmapped = same->unmapped;
	image->has_made_up_sections = same->has_made_up_sections;
	image->fd = same->fd;
	same->fd = -1;
	xp_image_destroy(same);
}

void xp_image_destroy(struct xp_image *image)
{
	if (!image)
		return;
	xp_image_close(image);
	xp_vec_deinit(&image->segments);
	free(image->memory);
	free(image->path);
	free(image);
}

void xp_image_release(struct xp_image **image)
{
	xp_image_destroy(*image);
}

bool xp_image_was_overwritten(const struct xp_image *image)
{
	return !image->memory && xp_file_was_overwritten(image->path, &image->status);
}

static void pin(const struct xp_image *image, uint64_t offset, uint64_t length)
{
	const size_t page = (size_t)getpagesize();
	size_t file_size = 0;
	char *file = elf_rawfile(image->elf, &file_size);

	/* libelf reads a file that it cannot map. */
	if (!file || (uintptr_t)file % page || offset > file_size || length > file_size - offset)
		return;

	char *start = file + offset - offset % page;
	const size_t size = xp_align_up(offset % page + length, page);
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (copy == MAP_FAILED)
		return;
	memcpy(copy, start, size);
	if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED)
		munmap(copy, size);
}

void xp_image_pin_frame_tables(const struct xp_image *image)
{
	static const char *const names[] = { ".eh_frame_hdr", ".eh_frame" };
	GElf_Shdr header;

	if (image->memory || image->unmapped)
		return;
	/* libdw keeps asking it for the size of an address. */
	pin(image, 0, EI_NIDENT);
	for (size_t i = 0; i < XP_ARRAY_SIZE(names); i++) {
		if (gelf_getshdr(xp_image_section(image, names[i]), &header))
			pin(image, header.sh_offset, header.sh_size);
	}
}

void xp_image_drop_descriptor(struct xp_image *image)
{
	if (image->fd >= 0 && !image->unmapped &&
	    (image->view || !elf_cntl(image->elf, ELF_C_FDREAD)))
		xp_close(&image->fd);
}

static const char *section_name(const struct xp_image *image, const GElf_Shdr *header)
{
	size_t names;
	const char *name = elf_getshdrstrndx(image->elf, &names)
				   ? NULL
				   : elf_strptr(image->elf, names, header->sh_name);

	return name ? name : "";
}

Elf_Scn *xp_image_section(const struct xp_image *image, const char *name)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    header.sh_size && strcmp(section_name(image, &header), name) == 0)
			return section;
	return NULL;
}

bool xp_image_has_dwarf(const struct xp_image *image)
{
	return xp_image_section(image, ".debug_info") || xp_image_section(image, ".zdebug_info");
}

static void inflate(void *context, size_t index)
{
	struct xp_inflated *section = ((struct xp_inflated **)context)[index];
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	Elf_Data *data = section->data;

	if (!decompressor)
		xp_out_of_memory();
	const bool damaged =
		libdeflate_zlib_decompress(decompressor, section->waiting.at, section->waiting.left,
					   section->contents, data->d_size, NULL);

	libdeflate_free_decompressor(decompressor);
	section->waiting.at = NULL;
	/* libdw passes over an empty section, but by now it has taken the size of a later one. */
	if (damaged && section->detail == XP_DWARF_ENTRIES)
		data->d_size = 0;
	else if (damaged)
		memset(section->contents, 0, data->d_size);
}

static void make_room(struct xp_image *image, Elf_Scn *section, GElf_Shdr *header,
		      enum xp_dwarf_detail detail)
{
	const size_t skipped = gelf_fsize(image->elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Chdr format;

	if (!data || !gelf_getchdr(section, &format) || format.ch_type != ELFCOMPRESS_ZLIB ||
	    data->d_size < skipped || format.ch_size / HIGHEST_DEFLATE_RATIO > data->d_size)
		return;
	XP_AUTO_FREE void *contents = xp_try_alloc(format.ch_size);

	header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	header->sh_size = format.ch_size;
	if (!contents || !gelf_update_shdr(section, header))
		return;
	xp_vec_push(&image->inflated, { contents, data, detail,
					xp_cursor_over((const char *)data->d_buf + skipped,
						       data->d_size - skipped) });
	data->d_buf = XP_TAKE(contents);
	data->d_size = format.ch_size;
	data->d_type = ELF_T_BYTE;
}

/* Nothing reads macros. Lines and locations are 30% of what there is to inflate in Debian's libc.
 */
void xp_image_inflate_sections(struct xp_image *image)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
			continue;
		const char *name = xp_skip_prefix(section_name(image, &header), ".debug_");

		if (name && xp_skip_prefix(name, "mac")) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		} else if (name) {
			make_room(image, section, &header,
				  xp_skip_prefix(name, "loc") ? XP_DWARF_LOCATIONS
				  : strcmp(name, "line") == 0 ? XP_DWARF_LINES
							      : XP_DWARF_ENTRIES);
		}
	}
	xp_image_inflate(image, XP_DWARF_ENTRIES);
}

static int compare_largest_first(const void *left, const void *right)
{
	const struct xp_inflated *const *a = left, *const *b = right;

	return XP_COMPARE((*b)->waiting.left, (*a)->waiting.left);
}

void xp_image_inflate(struct xp_image *image, enum xp_dwarf_detail detail)
{
	XP_AUTO_VEC XP_VEC(struct xp_inflated *) wanted = { 0 };
	size_t bytes = 0;

	XP_VEC_FOREACH(section, &image->inflated) {
		if (section->waiting.at && section->detail <= detail) {
			xp_vec_push(&wanted, section);
			bytes += section->waiting.left;
		}
	}
	xp_vec_sort(&wanted, compare_largest_first);
	if (bytes >= LEAST_BYTES_FOR_THREADS)
		xp_parallel_for(wanted.count, inflate, wanted.items);
	else
		for (size_t i = 0; i < wanted.count; i++)
			inflate(wanted.items, i);
}

Elf_Data *xp_section_data(Elf_Scn *section)
{
	GElf_Shdr header;

	if (!section || !gelf_getshdr(section, &header))
		return NULL;
	if ((header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0)
		return NULL;
	Elf_Data *data = elf_getdata(section, NULL);

	return data && data->d_buf ? data : NULL;
}

struct xp_cursor xp_section_bytes(Elf_Scn *section)
{
	const Elf_Data *data = xp_section_data(section);

	return data ? xp_cursor_over(data->d_buf, data->d_size) : xp_cursor_over("", 0);
}

bool xp_image_code_offset(const struct xp_image *image, uint64_t address, uint64_t *offset)
{
	XP_VEC_FOREACH(segment, &image->segments) {
		if (segment->executable && address - segment->address < segment->size) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}

bool xp_image_code_address(const struct xp_image *image, uint64_t offset, uint64_t *address)
{
	XP_VEC_FOREACH(segment, &image->segments) {
		if (segment->executable && offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

/* -1 unless it is still the file that was read. */
static int open_again(const struct xp_image *image)
{
	XP_AUTO_CLOSE int fd = -1;
	struct stat status;

	if (!xp_succeeded(xp_open_regular(image->path, &fd)) || fstat(fd, &status) ||
	    status.st_ino != image->status.st_ino ||
	    xp_timespec_ns(status.st_mtim) != xp_timespec_ns(image->status.st_mtim))
		return -1;
	const int kept = fd;

	fd = -1;
	return kept;
}

bool xp_image_resume_reading(struct xp_image *image)
{
	if (!image->unmapped || image->fd >= 0)
		return false;
	image->fd = open_again(image);
	return image->fd >= 0;
}

static size_t read_again(const struct xp_image *image, uint64_t offset, void *out, size_t size)
{
	XP_AUTO_CLOSE int own = image->fd < 0 ? open_again(image) : -1;
	const ssize_t count = pread(image->fd < 0 ? own : image->fd, out, size, (off_t)offset);

	return count < 0 ? 0 : (size_t)count;
}

size_t xp_image_read(const struct xp_image *image, uint64_t address, void *out, size_t size)
{
	XP_VEC_FOREACH(segment, &image->segments) {
		const uint64_t into = address - segment->address, offset = segment->offset + into;
		size_t file_size = 0;

		if (into >= segment->size)
			continue;
		size = XP_MIN(size, segment->size - into);
		if (image->unmapped)
			return read_again(image, offset, out, size);
		const char *file = elf_rawfile(image->elf, &file_size);

		if (!file || offset >= file_size)
			return 0;
		size = XP_MIN(size, file_size - offset);
		memcpy(out, file + offset, size);
		return size;
	}
	return 0;
}
