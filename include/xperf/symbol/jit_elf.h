/* One ELF file for a function of a jitdump, for tools that read only files. */
#pragma once

#include "xperf/symbol/jit.h"

/* How to map the file at the function's address. */
struct xp_jit_elf {
	struct xp_build_id build_id;
	uint64_t offset,
		size;	 /* the size is 0 if the dump lacks the code, and no file was written */
	bool lost_lines; /* those in the dump are damaged */
};

/*
 * Writes the code of the dump's range with that index, with its name, its source lines and its
 * call-frame table. The dump was read with `lists_code`.
 */
XP_MUST_USE struct xp_error *xp_jit_elf_write(const struct xp_jit_file *dump, size_t index,
					      const char *path, struct xp_jit_elf *out);
