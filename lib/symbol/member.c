#include "xperf/symbol/member.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "search.h"
#include "sections.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"

#define MARK "!0x"
#define DELETED " (deleted)"

enum {
	PAGE = 4096,
	STRETCH = 64 * PAGE,
	FURTHEST_START = 256 << 20, /* before the mapped offset */
	ZIP_HEADER = 30, /* its last two fields are the sizes of the name and the padding */
	LONGEST_ZIP_HEADER = ZIP_HEADER + 2 * UINT16_MAX,
};

static bool has_elf_at(int fd, uint64_t offset)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, (off_t)offset) == SELFMAG &&
	       !memcmp(magic, ELFMAG, SELFMAG);
}

/* Up to the end of its last segment; 0 for what has none. Two reads, as every binary is asked. */
static uint64_t loaded_size(int fd, uint64_t start)
{
	_Alignas(Elf64_Ehdr) uint8_t bytes[PAGE];
	const ssize_t size = has_elf_at(fd, start) ? pread(fd, bytes, PAGE, (off_t)start) : 0;
	uint64_t end = 0;
	GElf_Phdr segment;

	if (size < (ssize_t)sizeof(Elf64_Ehdr))
		return 0;
	xp_elf_set_sections(bytes, 0, 0);
	elf_version(EV_CURRENT);
	Elf *elf = elf_memory((char *)bytes, (size_t)size);

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			end = XP_MAX(end, segment.p_offset + segment.p_filesz);
	elf_end(elf);
	return end;
}

/* From the zip header that ends where the member starts, if there is one. */
static void read_name(int fd, struct xp_archive_member *member)
{
	const size_t size = XP_MIN(member->start, (uint64_t)LONGEST_ZIP_HEADER);
	XP_AUTO_FREE uint8_t *bytes = xp_alloc(size, 1);

	if (pread(fd, bytes, size, (off_t)(member->start - size)) != (ssize_t)size)
		return;
	for (size_t length = ZIP_HEADER; length <= size; length++) {
		const uint8_t *header = bytes + size - length;
		const uint32_t sizes = xp_load_u32(header + ZIP_HEADER - sizeof(sizes));
		const size_t name_size = sizes & UINT16_MAX;

		if (memcmp(header, "PK\3\4", 4) != 0 ||
		    ZIP_HEADER + name_size + (sizes >> 16) != length)
			continue;
		XP_AUTO_FREE char *name = xp_strndup((const char *)header + ZIP_HEADER, name_size);

		if (!strstr(name, MARK))
			snprintf(member->name, sizeof(member->name), "%s", xp_path_basename(name));
		return;
	}
}

static uint64_t starts_in(int fd, uint64_t stretch)
{
	uint64_t starts = 0;

	for (uint64_t page = 0; page < STRETCH / PAGE; page++)
		starts |= (uint64_t)has_elf_at(fd, stretch * STRETCH + page * PAGE) << page;
	return starts;
}

void xp_member_search_deinit(struct xp_member_search *search)
{
	xp_map_deinit(&search->starts);
}

static struct xp_archive_member find_member(struct xp_member_search *search, int fd,
					    uint64_t offset)
{
	struct xp_archive_member member = { 0 };
	struct stat status;

	if (offset > INT64_MAX || offset < loaded_size(fd, 0) || fstat(fd, &status))
		return member;
	struct xp_file_stretch key = { status.st_dev, status.st_ino, status.st_size, UINT64_MAX };
	uint64_t starts = 0;

	for (uint64_t start = offset - offset % PAGE; start && offset - start <= FURTHEST_START;
	     start -= PAGE) {
		if (key.index != start / STRETCH) {
			key.index = start / STRETCH;
			starts = *xp_map_get_or_add(&search->starts, key, starts_in(fd, key.index));
		}
		if (starts >> (start % STRETCH / PAGE) & 1 &&
		    offset - start < loaded_size(fd, start)) {
			member.start = start;
			read_name(fd, &member);
			break;
		}
	}
	return member;
}

static int open_long_enough(const char *path, uint64_t offset)
{
	XP_AUTO_CLOSE int fd = -1;
	struct stat status;

	if (!xp_succeeded(xp_open_regular(path, &fd)) || fstat(fd, &status) ||
	    offset >= (uint64_t)status.st_size)
		return -1;
	return xp_take_fd(&fd);
}

struct xp_archive_member xp_member_at(struct xp_member_search *search, const char *path,
				      uint64_t offset)
{
	XP_AUTO_CLOSE int fd = offset ? open_long_enough(path, offset) : -1;

	return fd < 0 ? (struct xp_archive_member){ 0 } : find_member(search, fd, offset);
}

struct xp_archive_member xp_symbolizer_member(const struct xp_symbolizer *symbolizer,
					      struct xp_member_search *search, const char *path,
					      pid_t pid, uint64_t offset)
{
	XP_AUTO_FREE char *here = xp_format("%s%s", xp_symbolizer_root(symbolizer), path);

	if (symbolizer->options.symfs || !access(here, F_OK))
		return xp_member_at(search, here, offset);
	XP_AUTO_FREE char *rooted = xp_format("/proc/%d/root%s", (int)pid, path);

	return xp_member_at(search, rooted, offset);
}

char *xp_member_path(const char *archive, const struct xp_archive_member *member)
{
	const size_t length =
		strlen(archive) - (xp_has_suffix(archive, DELETED) ? strlen(DELETED) : 0);

	return xp_format("%.*s" MARK "%" PRIx64 "%s%s", (int)length, archive, member->start,
			 *member->name ? "/" : "", member->name);
}

uint64_t xp_member_split(char *path)
{
	for (char *mark = path, *end; (mark = strstr(mark, MARK)); mark++) {
		const uint64_t start = strtoull(mark + 1, &end, 16);

		if (start && start % PAGE == 0 &&
		    (!*end || (*end == '/' && !strchr(end + 1, '/')))) {
			*mark = '\0';
			return start;
		}
	}
	return 0;
}

struct xp_image *xp_open_member_build(const char *path, const struct xp_build_id *id)
{
	XP_AUTO_CLOSE int fd = open_long_enough(path, PAGE);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return NULL;
	for (uint64_t start = PAGE; start < (uint64_t)status.st_size; start += PAGE) {
		XP_AUTO_IMAGE struct xp_image *image = NULL;

		if (has_elf_at(fd, start) &&
		    xp_succeeded(xp_image_open_member(path, start, &image)) &&
		    xp_build_id_equal(&image->build_id, id))
			return XP_TAKE(image);
	}
	return NULL;
}
