/* Finds copies of a binary, and its debug files, wherever tools keep them. */
#pragma once

#include "binary.h"
#include "xperf/symbol/jit.h"

/* NULL unless the file is there and has this build-id. */
XP_PRINTF(2)
struct xp_image *xp_open_build(const struct xp_build_id *id, const char *path_format, ...);
/* Likewise for any member of an archive. */
struct xp_image *xp_open_member_build(const char *path, const struct xp_build_id *id);
/* In the debug directory's index, perf's cache, and last from debuginfod. NULL if nowhere. */
struct xp_image *xp_find_by_build_id(struct xp_symbolizer *symbolizer, enum xp_file_role role,
				     const struct xp_build_id *id);
/* The separate debug file of a binary whose image is open, or NULL. */
struct xp_image *xp_find_debug_file(const struct xp_binary *binary);

/* What stands before a recorded path: --symfs, or nothing. */
static inline const char *xp_symbolizer_root(const struct xp_symbolizer *symbolizer)
{
	return symbolizer->options.symfs ? symbolizer->options.symfs : "";
}

/* The recorded path without the kernel's " (deleted)", to be freed. */
char *xp_recorded_path(const struct xp_binary *binary);

XP_MUST_USE struct xp_error *xp_open_recorded_perf_map(const struct xp_binary *binary,
						       struct xp_jit_file *out);

/* The recorded kernel's ELF file, or NULL. */
struct xp_image *xp_find_vmlinux(const struct xp_binary *binary);
/* The kernel's recorded addresses less those in that file. */
XP_MUST_USE bool xp_kernel_shift_of_image(const struct xp_binary *binary,
					  const struct xp_image *vmlinux, uint64_t *shift);
