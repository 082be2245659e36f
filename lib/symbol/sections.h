/* Section headers for a file whose own are missing or damaged. */
#pragma once

#include "image.h"
#include "xperf/base/buf.h"

/* Whether it could run, though its section headers do not describe it. */
bool xp_image_lacks_sections(const struct xp_image *image);
/* Appends headers and their names, which are to lie at the offset. Returns how many headers. */
uint16_t xp_make_sections(Elf *elf, struct xp_cursor file, uint64_t offset, struct xp_buf *out);
/* Points an ELF header, which must be aligned, at those; or with a count of 0, at none. */
void xp_elf_set_sections(void *bytes, uint64_t offset, uint16_t count);
