/*
 *	probed.c	opening, and functions by their symbols
 *	lines.c		inlined functions and source lines, from DWARF
 *	code.c		places that only the instructions tell
 *	variables.c	where DWARF puts a variable at one address
 *	btf.c		the kernel's own description of its functions
 *	notes.c		SDT markers and needed libraries
 */
#pragma once

#include "../types/typing.h"
#include "xperf/symbol/points.h"

struct xp_probed {
	struct xp_probed_facts facts;
	struct xp_symbolizer *symbolizer;
	struct xp_binary *binary; /* NULL for a kernel without its vmlinux */
	struct xp_candidates functions;
	const char *reference;
	uint64_t reference_address;
	uint64_t end; /* of the kernel's own code, without a vmlinux */
	struct xp_strpool names;
	struct xp_btf *btf; /* read on first use */
};

/* probed.c */

/* False if the address is not in the code. */
bool xp_point_at(struct xp_probed *probed, uint64_t address, struct xp_point *out);
/* NULL without DWARF. */
struct xp_typing *xp_probed_typing(struct xp_probed *probed);
/* `what` needs it. */
XP_MUST_USE struct xp_error *xp_probed_lacks_dwarf(const struct xp_probed *probed,
						   const char *what);
/* Appends it, unless one has that address. */
void xp_points_add(struct xp_points *points, const struct xp_point *point);

/* lines.c */

/* Appends the copies of the function that DWARF knows, or the points of a line. */
XP_MUST_USE struct xp_error *xp_find_in_source(struct xp_probed *probed,
					       const struct xp_point_query *query,
					       struct xp_points *out);
/* The function, inlined or not, whose variables the point sees. */
bool xp_point_scope(struct xp_probed *probed, const struct xp_point *point, Dwarf_Die *out);

/* btf.c */

/* False if the kernel does not describe the function. Either output may be NULL. */
bool xp_btf_function(struct xp_probed *probed, const char *name, struct xp_variables *parameters,
		     const struct xp_data_type **result);
const struct xp_data_type *xp_btf_type(struct xp_btf *btf, uint32_t id);
void xp_btf_destroy(struct xp_btf *btf);
