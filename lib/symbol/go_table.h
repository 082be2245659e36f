/*
 * The table that Go's runtime keeps of its functions (.gopclntab), as Go 1.18 and later write it.
 * Stripping leaves it in place. Addresses are link addresses.
 */
#pragma once

#include "image.h"
#include "table.h"
#include "xperf/base/arena.h"
#include "xperf/symbol/frame_rule.h"
#include "xperf/symbol/source.h"

struct xp_go_table {
	const struct xp_image *image;
	void *bytes; /* a copy, since it is read for as long as samples come */
	struct xp_cursor names, units, files, values, functions;
	uint32_t function_count;
	uint8_t word_size;
	uint8_t quantum;	/* the unit of distances in code */
	bool since_1_20;	/* which changed two layouts */
	uint64_t text;		/* from which functions count their addresses */
	uint64_t function_data; /* likewise for their lists of inlined calls; 0 if not found */
};

/* Also true for versions of Go whose table is not read. */
bool xp_image_has_go_sections(const struct xp_image *image);
/* NULL if the image has none that can be used. */
struct xp_go_table *xp_go_table_find(const struct xp_image *image);
void xp_go_table_destroy(struct xp_go_table *table);

/* Whether lists of inlined calls lie where `function_data` says. */
bool xp_go_inlined_calls_fit(const struct xp_go_table *table);

/* They outrank ELF symbols, which spell some names differently. */
void xp_go_collect_functions(const struct xp_go_table *table, struct xp_candidates *candidates);
/* No frames for code that is not Go's. */
struct xp_source_frames xp_go_source(const struct xp_go_table *table, uint64_t address,
				     struct xp_arena *arena);

struct xp_go_frame {
	const char *function;
	int32_t size;	     /* how far the stack pointer is below where it was at the entry */
	bool is_first;	     /* of a goroutine, a thread or a signal's stack */
	bool switches_stack; /* somewhere in the function, after which the size is no guide */
};

XP_MUST_USE bool xp_go_frame_at(const struct xp_go_table *table, uint64_t address,
				struct xp_go_frame *out);
/* NULL for code that is not Go's. */
const struct xp_frame_rule *xp_go_frame_rule(const struct xp_go_table *table, uint64_t address,
					     struct xp_arena *arena);
