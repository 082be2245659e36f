/* The source lines that a jitdump has for a function, as DWARF 4. */
#pragma once

#include "xperf/base/cursor.h"
#include "xperf/symbol/jit.h"

/* The sections .debug_*. A zeroed one is empty. */
struct xp_jit_dwarf {
	struct xp_buf abbreviations, info, lines, ranges;
};

void xp_jit_dwarf_deinit(struct xp_jit_dwarf *dwarf);

struct xp_jit_function {
	const struct xp_code_range *range;
	uint64_t link_address;
	uint8_t address_size;
	uint64_t entry_bias; /* what the runtime has added to the address of each line */
};

/* `record` is the body of the dump's record. False, with nothing made, if it is damaged. */
bool xp_jit_dwarf_make(const struct xp_jit_function *function, struct xp_cursor record,
		       struct xp_jit_dwarf *out);
