/*
 * What has been read of a binary's types and global variables. Use under the binary's lock.
 *
 *	convert.c, names.c	DWARF's entries to types
 *	members.c		what lies at an offset of a type
 *	index.c, got.c		what lies at an address
 *	variables.c		where DWARF puts a function's variables
 *	values.c, flow.c	following registers through a function
 *	operands.c		from both, what an operand touches
 */
#pragma once

#include <dwarf.h>

#include "../debug_info.h"
#include "xperf/symbol/data_type.h"

enum {
	XP_POINTER_SIZE = 8,
	XP_DEEPEST_TYPE = 64,
};

/* Every xp_data_type is one. Each unit has its own, so compare their digests. */
struct xp_type {
	struct xp_data_type shown;
	bool open; /* it ends in an array of no stated length, or of one element */
	bool is_signed, is_float;
	uint32_t btf_target; /* of a pointer from the kernel's BTF; 0 for void */
	uint32_t height;     /* of its members and theirs, which bounds recursion */
	uint64_t weight;     /* their count */
	Dwarf_Die target;    /* of a pointer; addr is NULL for void */
};

static inline const struct xp_type *xp_type_of(const struct xp_data_type *type)
{
	return (const struct xp_type *)type;
}

static inline bool xp_is_aggregate(const struct xp_data_type *type)
{
	return type->kind >= XP_TYPE_ARRAY;
}

struct xp_global {
	uint64_t address;
	Dwarf_Die variable;
};

struct xp_globals {
	XP_VEC(struct xp_global) all;
	size_t sorted;
};

struct xp_definition {
	Dwarf_Die die;
	bool ambiguous; /* another type has the name too */
};

/* The namespaces and classes of a unit, by where their entries lie. */
struct xp_name_scopes {
	struct xp_address_ranges extents;
	XP_VEC(const char *) prefixes; /* "outer::inner::" */
};

enum xp_got_kind {
	XP_GOT_ADDRESS,
	XP_GOT_THREAD_OFFSET,	/* to add to the thread pointer */
	XP_GOT_THREAD_ARGUMENT, /* its own address goes to a function that finds the data */
};

struct xp_got_entry {
	enum xp_got_kind kind;
	uint64_t value; /* a link address, or an offset in the binary's thread-local data */
};

/* For each operand of each instruction. */
struct xp_operand_type {
	const struct xp_data_type *type;
	uint64_t offset;
	enum xp_access_kind kind;
	/* A global is looked up only if it is asked about. Until then, the offset is its address.
	 */
	bool global, thread_local;
	uint32_t stride;
	int64_t moved; /* as in xp_value */
};

struct xp_typing {
	struct xp_binary *binary; /* NULL while that is closed */
	const struct xp_image *image;
	struct xp_strpool names;
	XP_MAP(const void *, const struct xp_data_type *) types; /* by entry */
	XP_MAP(uint64_t, const struct xp_data_type *) by_digest;
	XP_MAP(const void *, struct xp_name_scopes) name_scopes; /* by unit */

	Dwarf *unindexed; /* the binary's, then dwz's shared one, then NULL */
	Dwarf_CU *last_indexed;
	struct xp_keyset searched_units; /* whose functions' static variables are indexed too */
	struct xp_globals globals, thread_locals;
	XP_MAP(const char *, struct xp_definition) definitions; /* by name in the pool */
	XP_MAP(uint64_t, Dwarf_Die)
	externals; /* variables that those units declare, by hash of name */

	XP_MAP(uint64_t, struct xp_got_entry) got; /* by address */
	uint64_t fixed_start, fixed_end;	   /* the addresses of a program that cannot move */
	uint64_t thread_start, thread_size; /* of the first contents of its thread-local data */
	int64_t thread_pointer;		    /* from the start of the thread-local data */

	XP_MAP(const struct xp_function *, struct xp_operand_type *) functions;
};

/* Of a loaded binary. NULL if it has no types. */
struct xp_typing *xp_binary_typing(struct xp_binary *binary);
/* Forgets all that points into the binary's files. The types that were handed out stay. */
void xp_typing_close(struct xp_typing *typing);
void xp_typing_destroy(struct xp_typing *typing);

/* convert.c */

/* Follows a reference, also one that the entry inherits. */
bool xp_die_follow(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *out);
uint64_t xp_die_number(Dwarf_Die *die, unsigned int name, uint64_t otherwise);
/* The type that an entry has; opaque if it has none. */
const struct xp_data_type *xp_type_of_entry(struct xp_typing *typing, Dwarf_Die *die);
const struct xp_data_type *xp_pointer_target(struct xp_typing *typing,
					     const struct xp_data_type *pointer);

/* names.c */

bool xp_tag_is_class(int tag);
bool xp_is_in_c(Dwarf_Die *die);
/* With its namespaces and classes, but no keyword; NULL if it has none. From the pool. */
const char *xp_qualified_name(struct xp_typing *typing, Dwarf_Die *die);
/* As C would write it. From the pool. */
const char *xp_type_name(struct xp_typing *typing, Dwarf_Die *die);
/* The count of a subrange; 0 if it is not stated. */
uint64_t xp_subrange_count(Dwarf_Die *subrange);

/* members.c */

/* `offset` plus any multiple of `stride`, from the start of an object. */
struct xp_spot {
	const struct xp_data_type *type;
	int64_t offset;
	uint64_t stride;
	bool alone; /* it is known to be no element of an array */
};

/* Reduces arrays to their first elements. False unless such an access fits a member. */
bool xp_spot_settle(struct xp_spot *spot, unsigned int width);
/* Whether an object of the inner type starts at that offset of the outer one. */
bool xp_type_contains(const struct xp_data_type *outer, int64_t offset,
		      const struct xp_data_type *inner);
/* The type of the pointer there; NULL if there is none, or a union has several. */
const struct xp_data_type *xp_pointer_in(const struct xp_data_type *type, uint64_t offset);

/* index.c */

/* Replaces a class's declaration by its definition, if there is just one. */
bool xp_find_definition(struct xp_typing *typing, Dwarf_Die *die);
/* Adds the static variables of the unit's functions. */
void xp_index_statics(struct xp_typing *typing, Dwarf_Die *unit);
/* The type is NULL if no variable is there, or if the address has `moved` back from another. */
struct xp_spot xp_global_at(struct xp_typing *typing, uint64_t address, int64_t moved,
			    bool thread_local);

/* got.c */

void xp_read_addresses(struct xp_typing *typing);

/* flow.c */

/* Two for each instruction, to be freed. */
XP_ALLOCATES struct xp_operand_type *xp_type_operands(struct xp_typing *typing,
						      const struct xp_function *function);
