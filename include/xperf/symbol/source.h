/*
 * Source lines and inline frames, from DWARF. Only the compilation units that are asked about are
 * read, and each answer is kept. Any thread may ask; those on one binary take turns.
 */
#pragma once

#include "xperf/symbol/symbolizer.h"

struct xp_source_frame {
	const char *function; /* demangled; NULL if unknown */
	const char *file;     /* as the compiler saw it; NULL if unknown */
	uint32_t line;	      /* 0 if unknown */
};

/*
 * Innermost first. The first frame has the line of the instruction, and each later one the line
 * that calls the frame before it. All but the last are inlined; the last is the function that
 * xp_binary_symbol() names.
 */
struct xp_source_frames {
	const struct xp_source_frame *frames;
	size_t count; /* 0 where there is no debug information */
};

/* A file that was found for a binary. */
struct xp_found_file {
	const char *path;
	struct xp_build_id build_id;
	bool is_debug_file;
};

XP_VEC_TYPE(xp_found_files, struct xp_found_file);

/* Appends the binary's own file, its debug file and dwz's shared one, as far as there are any. */
void xp_binary_files(struct xp_binary *binary, struct xp_found_files *files);

/* For a return address, ask about the offset before it: that one is in the call. */
struct xp_source_frames xp_binary_source(struct xp_binary *binary, uint64_t offset);
/* The same without files and lines, which spares reading the unit's table of them. */
struct xp_source_frames xp_binary_functions(struct xp_binary *binary, uint64_t offset);
/* Why some of the answers so far lack inline frames, with a remedy; or NULL. Loads nothing. */
const struct xp_error *xp_binary_source_problem(struct xp_binary *binary);
/* Where the code at the offset was compiled, from which relative paths start; or NULL. */
const char *xp_binary_source_directory(struct xp_binary *binary, uint64_t offset);
