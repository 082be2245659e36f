/* A binary's DWARF: where it is, and what has been read of it. Use under the binary's lock. */
#pragma once

#include "binary.h"
#include "xperf/symbol/source.h"

/* A function, or one inlined into its parent. Children follow their parents. */
struct xp_scope {
	Dwarf_Die die;
	uint32_t parent;  /* XP_NOT_FOUND unless inlined */
	const char *name; /* found on first use */
};

struct xp_unit {
	Dwarf_Die die; /* of split DWARF, the skeleton */
	bool indexed;
	XP_VEC(struct xp_scope) scopes;
	struct xp_address_ranges scope_ranges;
};

struct xp_dwarf {
	Dwarf *dwarf;		/* NULL if the binary has none */
	struct xp_image *image; /* the file, unless the binary holds it */
	uint64_t kernel_shift;

	/* What dwz moved out, to share between binaries. */
	Dwarf *shared;
	struct xp_image *shared_image;
	char *missing_shared; /* its path, if it was not found */

	bool units_indexed;
	XP_VEC(struct xp_unit) units;
	struct xp_address_ranges unit_ranges;
};

/* Of a loaded binary; opened on first use. */
struct xp_dwarf *xp_binary_dwarf(struct xp_binary *binary);
/* It has its entries at once. Call this before reading more of it. */
void xp_dwarf_need(const struct xp_binary *binary, enum xp_dwarf_detail detail);
void xp_dwarf_destroy(struct xp_dwarf *dwarf);

/* The unit with the code at a link address, with its scopes indexed; or NULL. */
struct xp_unit *xp_dwarf_unit(const struct xp_binary *binary, uint64_t address);
/* Each unit in turn, likewise; NULL past the last. */
struct xp_unit *xp_dwarf_unit_by_index(const struct xp_binary *binary, size_t index);
/* Demangled; NULL if it has none. */
const char *xp_scope_name(struct xp_binary *binary, struct xp_scope *scope);
/* The function there that is not inlined. */
bool xp_unit_function(struct xp_unit *unit, uint64_t address, Dwarf_Die *out);
/* Replaces the entry of a skeleton by that of its split unit. False if that must not be read. */
bool xp_unit_entries(const struct xp_binary *binary, Dwarf_Die *unit);

/* As xp_binary_frame_rule(), by link address. */
const struct xp_frame_rule *xp_frame_rule_at(struct xp_binary *binary, uint64_t address);
