/* What is known of a thread while it is unwound, and DWARF expressions over that. */
#pragma once

#include "xperf/arch/registers.h"
#include "xperf/base/cursor.h"
#include "xperf/symbol/frame_rule.h"

struct xp_unwind_state {
	uint64_t registers[XP_DWARF_REGISTERS];
	uint64_t known; /* a bit for each register */
	uint8_t word_size;
	const uint8_t *stack;
	uint64_t stack_start;
	uint64_t stack_size;
	uint64_t stack_wanted; /* the size that a read past the copy needed, or 0 */
};

static inline bool xp_unwind_state_register(const struct xp_unwind_state *state, uint64_t number,
					    uint64_t *out)
{
	if (number >= XP_DWARF_REGISTERS || !(state->known >> number & 1))
		return false;
	*out = state->registers[number];
	return true;
}

static inline void xp_unwind_state_set(struct xp_unwind_state *state, unsigned int number,
				       uint64_t value)
{
	state->registers[number] = value;
	state->known |= UINT64_C(1) << number;
}

static inline bool xp_unwind_state_read(struct xp_unwind_state *state, uint64_t address,
					uint64_t *out)
{
	const uint64_t at = address - state->stack_start;

	if (XP_UNLIKELY(at >= state->stack_size || state->stack_size - at < state->word_size)) {
		if (address >= state->stack_start)
			state->stack_wanted = XP_MAX(state->stack_wanted, at + state->word_size);
		return false;
	}
	*out = state->word_size == sizeof(*out) ? xp_load_u64(state->stack + at)
						: xp_load_u32(state->stack + at);
	return true;
}

/* Knows what compilers and hand-written code use in call-frame tables: no branches or calls. */
bool xp_unwind_state_evaluate(struct xp_unwind_state *state, const struct xp_recovery *recovery,
			      uint64_t cfa, uint64_t *out);
