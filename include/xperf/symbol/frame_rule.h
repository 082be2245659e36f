/*
 * How to get from a frame to its caller's: a row of .eh_frame or .debug_frame, reduced to what
 * changes. The CFA is the caller's stack pointer. Registers go by DWARF number.
 */
#pragma once

#include "xperf/symbol/symbolizer.h"

/* One step of a DWARF expression. */
struct xp_frame_op {
	uint8_t code; /* DW_OP_* */
	uint64_t operands[2];
};

enum xp_recovery_kind {
	XP_SAVED_AT_CFA,  /* in memory at CFA + offset */
	XP_FROM_REGISTER, /* base + offset */
	XP_SAVED_AT_EXPRESSION,
	XP_FROM_EXPRESSION,
};

struct xp_recovery {
	uint8_t target;
	uint8_t kind;
	uint8_t base;
	uint8_t op_count;
	int32_t offset;
	const struct xp_frame_op *ops;
};

struct xp_frame_rule {
	bool outermost;
	bool signal_frame;	/* the caller was interrupted: its address is no return address */
	bool switches_stack;	/* if the frame pointer is far off, this stack begins here */
	uint8_t return_address; /* the register that holds it, once recovered */
	uint8_t count;
	struct xp_recovery cfa;
	struct xp_recovery registers[]; /* all others keep their values */
};

/*
 * NULL if the binary has no rule for the offset. PLT stubs and the signal return, which often
 * have no table, get one too. Each is made once. This locks the binary, so callers keep a cache.
 */
const struct xp_frame_rule *xp_binary_frame_rule(struct xp_binary *binary, uint64_t offset);
/* Whether that call would first open the debug information, which may take long. */
bool xp_frame_rule_needs_dwarf(struct xp_binary *binary, uint64_t offset);

/* Whether its rule says that the frame pointer does not point into the function's own frame. */
bool xp_binary_lacks_frame_record(struct xp_binary *binary, uint64_t offset);

/* Looks at the file now at its path, which costs far less than loading. False if there is none. */
XP_MUST_USE bool xp_binary_peek_go(const struct xp_binary *binary, bool *is_go);
