/*
 * From a sample's user registers and stack bytes to its call chain, for x86 and arm64 on any
 * host. Call-frame tables lead where a binary has them, and the frame pointer elsewhere.
 *
 * An unwinder is a cache of rules: keep one per thread, no longer than the symbolizer.
 */
#pragma once

#include "xperf/arch/arch.h"
#include "xperf/symbol/symbolizer.h"

struct xp_unwinder;

struct xp_unwinder *xp_unwinder_create(const struct xp_register_layout *layout);
void xp_unwinder_destroy(struct xp_unwinder *unwinder);

struct xp_code_address {
	struct xp_binary *binary; /* NULL for code in anonymous memory */
	uint64_t offset;
	uint32_t object; /* the caller's own number for it */
};

/* The bytes need no alignment. */
struct xp_unwind_input {
	uint64_t register_mask; /* the event's sample_regs_user */
	const void *registers;	/* 8 bytes for each bit set */
	const void *stack;	/* from the stack pointer up */
	size_t stack_size;	/* the sample's dyn_size */

	/* Looks in the process's mappings as of the sample. False if no code is mapped there. */
	bool (*locate)(void *context, uint64_t address, struct xp_code_address *out);
	void *context;
};

struct xp_unwound_frame {
	/* As the kernel's call chains have it: the sampled address, then return addresses. */
	uint64_t address;
	/* Where to look up names and lines: for a return address, one byte back, in the call. */
	struct xp_code_address location;
	bool is_return; /* the location lies one byte back */
};

/* Any but the first means that outer frames are missing. */
enum xp_unwind_end {
	XP_UNWIND_WHOLE,
	XP_UNWIND_STACK_CUT,   /* the copy of the stack is too short */
	XP_UNWIND_NO_RULE,     /* neither a table nor a frame pointer: is the binary missing? */
	XP_UNWIND_BROKEN,      /* a rule could not be followed, or led to no code */
	XP_UNWIND_TOO_DEEP,    /* there was no room for more frames */
	XP_UNWIND_OTHER_STACK, /* they are on another stack, as those of a coroutine are */
};

struct xp_unwind_result {
	size_t count;
	enum xp_unwind_end end;
	uint64_t stack_wanted; /* with XP_UNWIND_STACK_CUT: the copy needed at least this size */
};

/* Fills the frames, innermost first. Only the first may lie outside mapped code. */
struct xp_unwind_result xp_unwind(struct xp_unwinder *unwinder, const struct xp_unwind_input *input,
				  struct xp_unwound_frame *frames, size_t capacity);
