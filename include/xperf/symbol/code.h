/* A function's machine code, from the very image that was checked against the recording. */
#pragma once

#include "xperf/arch/arch.h"
#include "xperf/base/buf.h"
#include "xperf/symbol/symbolizer.h"

/* A zeroed one is empty. */
struct xp_code {
	struct xp_buf bytes;
	const struct xp_arch *arch;
	const char *caveat; /* how it may differ from what ran, or NULL; static */
};

/* The link address of an offset. It is the offset itself in the kernel, and without the file. */
uint64_t xp_binary_address(struct xp_binary *binary, uint64_t offset);

/* Fails if its file was written to since it was checked: no code or lines may be read then. */
XP_MUST_USE struct xp_error *xp_binary_check_unchanged(struct xp_binary *binary);

/* Fails, with the reason and any remedy, where the code cannot be had. */
XP_MUST_USE struct xp_error *xp_binary_code(struct xp_binary *binary,
					    const struct xp_symbol *function, struct xp_code *out);

/* A time, since 1970, by which the binary had been built; 0 if none is known. */
uint64_t xp_binary_built_ns(struct xp_binary *binary);

/* Whether the binary is an ELF file, and the offset lies in one of its executable segments. */
bool xp_binary_holds_code(struct xp_binary *binary, uint64_t offset);
/* The offset of the only function that a jitdump loaded at the address, or UINT64_MAX. */
uint64_t xp_binary_dumped_entry(struct xp_binary *binary, uint64_t address);
