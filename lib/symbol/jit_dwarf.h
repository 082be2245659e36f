/* The source lines that a jitdump has for a function, as a list and as DWARF 4. */
#pragma once

#include "xperf/base/cursor.h"
#include "xperf/base/strpool.h"
#include "xperf/symbol/jit.h"

struct xp_jit_line {
	uint64_t offset; /* in the function; the line lasts until the next one */
	uint32_t file;	 /* in the pool */
	uint32_t number;
};

XP_VEC_TYPE(xp_jit_lines, struct xp_jit_line);

/* `record` is the body of the dump's record. False if it is damaged, empty, or of other code. */
bool xp_jit_lines_read(const struct xp_code_range *range, bool from_v8, struct xp_cursor record,
		       struct xp_strpool *files, struct xp_jit_lines *out);

/* The sections .debug_*. A zeroed one is empty. */
struct xp_jit_dwarf {
	struct xp_buf abbreviations, info, lines, ranges;
};

void xp_jit_dwarf_deinit(struct xp_jit_dwarf *dwarf);

struct xp_jit_function {
	const struct xp_code_range *range;
	uint64_t link_address;
	uint8_t address_size;
	bool from_v8;
};

/* `record` is the body of the dump's record. False, with nothing made, if it is damaged. */
bool xp_jit_dwarf_make(const struct xp_jit_function *function, struct xp_cursor record,
		       struct xp_jit_dwarf *out);
