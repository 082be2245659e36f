/* What a probe must know of an architecture to fetch a value. Registers go by DWARF number. */
#pragma once

#include "xperf/arch/instruction.h"

enum xp_storage_kind {
	XP_STORED_NOWHERE,
	XP_STORED_IN_REGISTER,
	XP_STORED_IN_MEMORY,  /* at the register plus the offset */
	XP_STORED_AT_ADDRESS, /* the offset is a link address */
	XP_STORED_AS_CONSTANT,
	XP_STORED_AS_RESULT, /* of a function that has returned */
};

struct xp_storage {
	enum xp_storage_kind kind;
	uint8_t number; /* of the register */
	int64_t offset;
};

struct xp_probing {
	const char *const *register_names; /* as the kernel calls them */
	uint8_t register_count;
	uint8_t arguments[8]; /* the registers of a C function's first integers */
	uint8_t argument_count;
	uint8_t result;
	uint8_t goroutine; /* where Go keeps the running one */
	/* By any name that the kernel or an assembler has for it or its lower part; or -1. */
	int (*find_register)(const char *name);
	/* An operand as in an SDT note. `symbol`, to be freed, is what an address counts from. */
	struct xp_storage (*parse_operand)(const char *text, char **symbol);
};

/* NULL for an architecture whose values xperf cannot fetch. */
const struct xp_probing *xp_probing_of(const struct xp_arch *arch);
/* Where a C function has that word of its integer arguments, as it is entered. */
struct xp_storage xp_argument_storage(const struct xp_arch *arch, unsigned int index);
