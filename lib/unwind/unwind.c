#include "xperf/unwind/unwind.h"

#include <dwarf.h>

#include "state.h"
#include "xperf/base/map.h"
#include "xperf/system/python.h"

struct rule_key {
	struct xp_binary *binary;
	uint64_t offset;
};

struct xp_unwinder {
	const struct xp_register_layout *layout;
	XP_MAP(struct rule_key, const struct xp_frame_rule *) rules;
};

struct xp_unwinder *xp_unwinder_create(const struct xp_register_layout *layout)
{
	struct xp_unwinder *unwinder = XP_NEW(struct xp_unwinder);

	unwinder->layout = layout;
	return unwinder;
}

void xp_unwinder_destroy(struct xp_unwinder *unwinder)
{
	if (!unwinder)
		return;
	xp_map_deinit(&unwinder->rules);
	free(unwinder);
}

static const struct xp_frame_rule *rule_at(struct xp_unwinder *unwinder,
					   struct xp_code_address location)
{
	const struct rule_key key = { location.binary, location.offset };

	if (!key.binary)
		return NULL;
	return *xp_map_get_or_add(&unwinder->rules, key,
				  xp_binary_frame_rule(key.binary, key.offset));
}

static inline bool read_saved(struct xp_unwind_state *state, const struct xp_recovery *recovery,
			      uint64_t address, uint64_t *out)
{
	/* Below the stack pointer: an epilogue has restored it, which tables need not say. */
	if (XP_UNLIKELY(address < state->stack_start))
		return xp_unwind_state_register(state, recovery->target, out);
	return xp_unwind_state_read(state, address, out);
}

static bool is_saved_at_itself(const struct xp_recovery *recovery)
{
	const struct xp_frame_op *last = &recovery->ops[recovery->op_count - 1];

	return last->code == DW_OP_breg0 + recovery->target && !last->operands[0];
}

static inline bool recover(struct xp_unwind_state *state, const struct xp_recovery *recovery,
			   uint64_t cfa, uint64_t *out)
{
	if (XP_LIKELY(recovery->kind == XP_SAVED_AT_CFA))
		return read_saved(state, recovery, cfa + recovery->offset, out);
	if (recovery->kind == XP_FROM_REGISTER) {
		if (!xp_unwind_state_register(state, recovery->base, out))
			return false;
		*out += recovery->offset;
		return true;
	}
	if (!xp_unwind_state_evaluate(state, recovery, cfa, out))
		return false;
	if (recovery->kind == XP_FROM_EXPRESSION)
		return true;
	/* Above the frame: gcc still says "saved at itself" of a frame pointer it has restored. */
	if (*out >= cfa && is_saved_at_itself(recovery))
		return xp_unwind_state_register(state, recovery->target, out);
	return read_saved(state, recovery, *out, out);
}

static bool find_cfa(const struct xp_register_layout *layout, struct xp_unwind_state *state,
		     const struct xp_frame_rule *rule, uint64_t *cfa)
{
	if (XP_LIKELY(recover(state, &rule->cfa, 0, cfa)))
		return true;
	if (state->known >> layout->sp & 1)
		return false;
	/* Code without a table lost the stack pointer, but the frame record is known. */
	for (size_t i = 0; i < rule->count; i++) {
		const struct xp_recovery *saved = &rule->registers[i];

		if (saved->target == layout->fp && saved->kind == XP_SAVED_AT_CFA &&
		    xp_unwind_state_register(state, layout->fp, cfa)) {
			*cfa -= saved->offset;
			return true;
		}
	}
	return false;
}

/* These two turn the registers into the caller's. */
static bool follow_rule(const struct xp_register_layout *layout, struct xp_unwind_state *state,
			const struct xp_frame_rule *rule)
{
	uint64_t values[XP_DWARF_REGISTERS], lost = 0, cfa, pc;
	const uint64_t old_sp = state->registers[layout->sp], old_pc = state->registers[layout->pc];

	if (!find_cfa(layout, state, rule, &cfa))
		return false;
	for (size_t i = 0; i < rule->count; i++) {
		if (!recover(state, &rule->registers[i], cfa, &values[i])) {
			values[i] = 0;
			lost |= UINT64_C(1) << rule->registers[i].target;
		}
	}
	xp_unwind_state_set(state, layout->sp, cfa);
	for (size_t i = 0; i < rule->count; i++)
		xp_unwind_state_set(state, rule->registers[i].target, values[i]);
	state->known &= ~lost;
	if (!xp_unwind_state_register(state, rule->return_address, &pc))
		return false;
	pc &= layout->code_address_mask;
	xp_unwind_state_set(state, layout->pc, pc);

	const uint64_t sp = state->registers[layout->sp];

	/* A signal handler may have a stack of its own. */
	return rule->signal_frame || sp > old_sp || (sp == old_sp && pc != old_pc);
}

static bool follow_frame_pointer(const struct xp_register_layout *layout,
				 struct xp_unwind_state *state)
{
	/* Further than this from the stack pointer, the register holds something else. */
	static const uint64_t largest_frame = 1 << 20;
	uint64_t record, fp, pc;

	if (!xp_unwind_state_register(state, layout->fp, &record) || record % layout->word_size ||
	    record - state->registers[layout->sp] > largest_frame ||
	    !xp_unwind_state_read(state, record, &fp) ||
	    !xp_unwind_state_read(state, record + layout->word_size, &pc) || !pc)
		return false;
	state->known = 0;
	xp_unwind_state_set(state, layout->fp, fp);
	xp_unwind_state_set(state, layout->pc, pc & layout->code_address_mask);
	/* Where it is not the caller's, it is still a lower bound. */
	state->registers[layout->sp] = record + 2 * layout->word_size;
	state->known |= (uint64_t)layout->record_ends_frame << layout->sp;
	return true;
}

static bool in_one_function(struct xp_code_address a, struct xp_code_address b)
{
	return a.binary == b.binary && (!a.binary || xp_binary_symbol(a.binary, a.offset) ==
							     xp_binary_symbol(b.binary, b.offset));
}

/*
 * An interrupted function without a table, as in arm64's vdso, may have made no frame record. Then
 * its caller is in the link register, unless that is left from a call the function itself made.
 */
static bool follow_link_register(const struct xp_register_layout *layout,
				 struct xp_unwind_state *state, const struct xp_unwind_input *input,
				 struct xp_code_address location)
{
	struct xp_code_address caller;
	uint64_t link, recorded;

	if (!xp_unwind_state_register(state, layout->link, &link))
		return false;
	link &= layout->code_address_mask;
	if (xp_unwind_state_read(state, state->registers[layout->fp] + 8, &recorded) &&
	    (recorded & layout->code_address_mask) == link)
		return false;
	if (!input->locate(input->context, link - 1, &caller) || in_one_function(location, caller))
		return false;
	state->known &= UINT64_C(1) << layout->fp;
	xp_unwind_state_set(state, layout->pc, link);
	return true;
}

static bool is_python_loop(struct xp_code_address code)
{
	if (!code.binary || xp_binary_identity(code.binary)->kind != XP_BINARY_FILE)
		return false;

	const struct xp_symbol *symbol = xp_binary_symbol(code.binary, code.offset);

	/* Stripping takes the name of the loop's cold part. */
	return symbol ? xp_is_python_loop(symbol->linkage_name)
		      : xp_python_version(xp_binary_identity(code.binary)->path) >=
				XP_PYTHON_WITH_MAPS;
}

/*
 * Generated code that calls Python's loop is the trampoline that names a Python function. Where
 * it makes no frame record, it only aligns the stack, by one word, and changes no register.
 */
static bool follow_python_trampoline(const struct xp_register_layout *layout,
				     struct xp_unwind_state *state,
				     const struct xp_unwound_frame *frame)
{
	const uint64_t sp = state->registers[layout->sp];
	const struct xp_binary *binary = frame->location.binary;
	uint64_t pc;

	if (!layout->record_ends_frame || state->registers[layout->fp] == sp ||
	    (binary && xp_binary_identity(binary)->kind == XP_BINARY_FILE) ||
	    !is_python_loop(frame[-1].location) ||
	    !xp_unwind_state_read(state, sp + layout->word_size, &pc))
		return false;
	xp_unwind_state_set(state, layout->pc, pc);
	xp_unwind_state_set(state, layout->sp, sp + 2 * layout->word_size);
	return true;
}

static bool start(const struct xp_register_layout *layout, const struct xp_unwind_input *input,
		  struct xp_unwind_state *state)
{
	const uint64_t word_mask = UINT64_MAX >> (64 - 8 * layout->word_size);
	const uint8_t *value = input->registers;

	state->word_size = layout->word_size;
	for (unsigned int bit = 0; bit < layout->count; bit++) {
		if (!(input->register_mask >> bit & 1))
			continue;
		if (layout->dwarf_numbers[bit] >= 0)
			xp_unwind_state_set(state, layout->dwarf_numbers[bit],
					    xp_load_u64(value) & word_mask);
		value += sizeof(uint64_t);
	}
	return xp_unwind_state_register(state, layout->sp, &state->stack_start) &&
	       (state->known >> layout->pc & 1);
}

/* The kernel puts a signal frame right below what it interrupts, unless it changes stacks. */
static bool left_signal_stack(uint64_t handler_sp, uint64_t interrupted_sp)
{
	static const uint64_t largest_signal_frame = 16 << 10;

	return interrupted_sp - handler_sp > largest_signal_frame;
}

/* Go runs its scheduler, C code and the vdso on the thread's own stack, which begins there. */
static bool has_switched_stacks(const struct xp_register_layout *layout,
				const struct xp_unwind_state *state,
				const struct xp_frame_rule *rule)
{
	static const uint64_t largest_frame = 256;

	/* On arm64 the frame pointer lies one word below the stack pointer. */
	return rule->switches_stack &&
	       state->registers[layout->fp] + 8 - state->registers[layout->sp] > largest_frame;
}

static const struct xp_frame_rule *next_rule(struct xp_unwinder *unwinder,
					     struct xp_code_address location)
{
	location.offset++;
	return rule_at(unwinder, location);
}

/* A signal trampoline's rule should cover the byte before it. In Linux 7's i386 vdso it does not.
 */
static const struct xp_frame_rule *trampoline_rule(struct xp_unwinder *unwinder,
						   struct xp_code_address location, bool returns)
{
	const struct xp_frame_rule *rule = returns ? next_rule(unwinder, location) : NULL;

	return rule && rule->signal_frame ? rule : NULL;
}

/* makecontext() and its like plant the start of a function, to which no call returns. */
static bool is_planted(struct xp_unwinder *unwinder, const struct xp_unwound_frame *frame)
{
	return frame->is_return && next_rule(unwinder, frame->location);
}

/* For a frame whose caller was not found. */
static struct xp_unwind_result stopped(const struct xp_unwind_state *state, bool has_rule,
				       size_t count)
{
	if (state->stack_wanted)
		return (struct xp_unwind_result){ count, XP_UNWIND_STACK_CUT, state->stack_wanted };
	return (struct xp_unwind_result){ .count = count,
					  .end = has_rule ? XP_UNWIND_BROKEN : XP_UNWIND_NO_RULE };
}

struct xp_unwind_result xp_unwind(struct xp_unwinder *unwinder, const struct xp_unwind_input *input,
				  struct xp_unwound_frame *frames, size_t capacity)
{
	const struct xp_register_layout *layout = unwinder->layout;
	struct xp_unwind_state state = { .stack = input->stack, .stack_size = input->stack_size };
	const struct xp_frame_rule *rule = NULL;
	bool changed_stacks = false;

	if (!start(layout, input, &state))
		return (struct xp_unwind_result){ .count = 0, .end = XP_UNWIND_BROKEN };
	for (size_t count = 0;;) {
		struct xp_unwound_frame frame = { .address = state.registers[layout->pc] };
		const bool returns = count && !(rule && rule->signal_frame);

		/* Some threads begin with a return address of 0 rather than none. */
		if (returns && !frame.address)
			return (struct xp_unwind_result){ .count = count, .end = XP_UNWIND_WHOLE };
		if (!input->locate(input->context, frame.address - returns, &frame.location)) {
			if (count)
				return (struct xp_unwind_result){ .count = count,
								  .end = rule ? XP_UNWIND_BROKEN
									      : XP_UNWIND_NO_RULE };
			frame.location = (struct xp_code_address){ 0 };
		}
		if (count == capacity)
			return (struct xp_unwind_result){ .count = count,
							  .end = XP_UNWIND_TOO_DEEP };
		rule = rule_at(unwinder, frame.location)
			       ?: trampoline_rule(unwinder, frame.location, returns);
		/* Nothing called the signal trampoline: a handler returns to its first byte. */
		frame.is_return = returns && !(rule && rule->signal_frame);
		frame.location.offset += returns && !frame.is_return;
		frames[count++] = frame;
		if (rule && (rule->outermost || has_switched_stacks(layout, &state, rule)))
			return (struct xp_unwind_result){ .count = count, .end = XP_UNWIND_WHOLE };

		if (!rule && returns &&
		    follow_python_trampoline(layout, &state, &frames[count - 1]))
			continue;
		if (!rule && is_planted(unwinder, &frame))
			return (struct xp_unwind_result){ .count = count,
							  .end = XP_UNWIND_OTHER_STACK };
		if (!rule && !returns &&
		    follow_link_register(layout, &state, input, frame.location))
			continue;

		const uint64_t sp = state.registers[layout->sp];

		if (changed_stacks && sp - state.stack_start >= state.stack_size)
			return (struct xp_unwind_result){ .count = count,
							  .end = XP_UNWIND_OTHER_STACK };
		if (!(rule ? follow_rule(layout, &state, rule)
			   : follow_frame_pointer(layout, &state)))
			return stopped(&state, rule, count);
		changed_stacks = rule && rule->signal_frame &&
				 left_signal_stack(sp, state.registers[layout->sp]);
	}
}
