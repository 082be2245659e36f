/* An architecture's registers, as samples number them and as DWARF does. */
#pragma once

#include "xperf/base/compiler.h"

/* DWARF numbers below this cover the general registers and the program counter. */
#define XP_DWARF_REGISTERS 33

struct xp_register_layout {
	/* Where each bit of a sample's register mask goes among DWARF's numbers, or -1. */
	const int8_t *dwarf_numbers;
	uint8_t count;
	uint64_t unwind_mask;  /* the sample_regs_user to ask for */
	uint64_t general_mask; /* all that any event can sample */
	uint64_t vector_mask;  /* those that only some PMUs can */

	uint8_t word_size; /* of an address, and of a register on the stack */

	/* By DWARF number. */
	uint8_t pc, sp, fp;
	uint8_t link; /* XP_DWARF_REGISTERS where a call pushes its return address instead */
	/* Whether a frame record lies at the top of its frame, so that it tells the caller's sp. */
	bool record_ends_frame;
	uint64_t code_address_mask; /* clears a pointer authentication code */
};
