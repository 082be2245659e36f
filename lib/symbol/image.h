/* An ELF file, mapped, with the parts of it that the rest of the module asks for. */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "xperf/arch/arch.h"
#include "xperf/symbol/build_id.h"

struct xp_segment {
	uint64_t address;
	uint64_t offset;
	uint64_t size; /* in the file */
	bool executable;
};

/* How much of the DWARF a reader needs. Each includes those before it. */
enum xp_dwarf_detail {
	XP_DWARF_ENTRIES,
	XP_DWARF_LINES,	    /* and the names of source files */
	XP_DWARF_LOCATIONS, /* of variables */
};

/* The contents of a section that was compressed. */
struct xp_inflated {
	void *contents;
	Elf_Data *data;
	enum xp_dwarf_detail detail;
	struct xp_cursor waiting; /* what has yet to be inflated there */
};

struct xp_image {
	Elf *elf; /* NULL while it is closed */
	char *path;
	int fd;		    /* or -1 */
	struct stat status; /* of the file, when it was opened */
	bool unmapped;
	void *memory; /* the bytes, if they came from no file */
	/* A mapping of our own, for a member of an archive or a file with made-up sections. */
	uint8_t *view;
	size_t view_size;
	uint64_t start;		   /* of a member, in the file */
	bool has_made_up_sections; /* so its symbols' indexes of sections mean nothing */
	bool is_dynamic;
	GElf_Ehdr header;
	const struct xp_arch *arch;
	struct xp_build_id build_id;
	XP_VEC(struct xp_segment) segments;
	XP_VEC(struct xp_inflated) inflated;
};

XP_MUST_USE struct xp_error *xp_image_open(const char *path, struct xp_image **out);
/* Of the ELF file that starts at that offset, a multiple of 4096. */
XP_MUST_USE struct xp_error *xp_image_open_member(const char *path, uint64_t start,
						  struct xp_image **out);
/* Up to the end of the last thing that its headers describe. */
uint64_t xp_image_extent(const struct xp_image *image);
/* Reads what is asked for instead of mapping it, so a file that shrinks meanwhile does no harm. */
XP_MUST_USE struct xp_error *xp_image_open_unmapped(const char *path, struct xp_image **out);
/* Closes the file of an unmapped image: only what has been read stays available. */
void xp_image_stop_reading(struct xp_image *image);
/* Opens it again, to spare many calls of xp_image_read() that. If true, stop reading afterwards. */
bool xp_image_resume_reading(struct xp_image *image);
/* Takes over the allocated bytes. NULL if they are not ELF. */
struct xp_image *xp_image_from_memory(const char *name, void *bytes, size_t size);
/* From xz, zstd or gzip. NULL if it is none of them, damaged, too large, or holds no ELF file. */
struct xp_image *xp_image_unpack(const char *name, struct xp_cursor packed);
/* This process's, or that of 32-bit ones, which takes running a program. NULL if there is none. */
struct xp_image *xp_image_of_vdso(bool compat);
/* Frees all that libelf gave. The headers and segments stay, and any thread may still read them. */
void xp_image_close(struct xp_image *image);
/* Gives a closed image the open file of another one with the same contents, which is destroyed. */
void xp_image_reopen(struct xp_image *image, struct xp_image *same);
void xp_image_destroy(struct xp_image *image);
void xp_image_release(struct xp_image **image);
#define XP_AUTO_IMAGE XP_AUTO(xp_image_release)

/* Whether the file was written to in place since it was opened, which its mapping would show. */
bool xp_image_was_overwritten(const struct xp_image *image);

/* Copies the pages of the call-frame tables, so that a write to the file no longer shows there. */
void xp_image_pin_frame_tables(const struct xp_image *image);

/* Closes the file and keeps its mapping: a profile may hit more binaries than can be open. */
void xp_image_drop_descriptor(struct xp_image *image);

/* NULL if absent or without contents. */
Elf_Scn *xp_image_section(const struct xp_image *image, const char *name);
bool xp_image_has_dwarf(const struct xp_image *image);
/*
 * Replaces each zlib-compressed debug section by its contents. libdw would do the same through
 * zlib, in twice libdeflate's CPU time: 58 ms against 29 for Debian 12's libc. It still does so for
 * other formats. A damaged section counts as empty.
 */
void xp_image_inflate_sections(struct xp_image *image);
/* That leaves only room for lines and locations, which must not be read before this. */
void xp_image_inflate(struct xp_image *image, enum xp_dwarf_detail detail);
/* Decompressed; NULL for no section, or a damaged one. */
Elf_Data *xp_section_data(Elf_Scn *section);
struct xp_cursor xp_section_bytes(Elf_Scn *section);

/* Between link addresses and file offsets, in executable segments. */
XP_MUST_USE bool xp_image_code_offset(const struct xp_image *image, uint64_t address,
				      uint64_t *offset);
XP_MUST_USE bool xp_image_code_address(const struct xp_image *image, uint64_t offset,
				       uint64_t *address);

/*
 * Copies what is loaded at a link address, as far as its segment goes, and returns the count. The
 * file of an unmapped image is opened again, and yields nothing if it has changed.
 */
size_t xp_image_read(const struct xp_image *image, uint64_t address, void *out, size_t size);

/* From a run of ELF notes. */
struct xp_build_id xp_build_id_in_notes(struct xp_cursor notes, size_t alignment);
