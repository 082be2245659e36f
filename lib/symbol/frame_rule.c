#include "xperf/symbol/frame_rule.h"

#include <dwarf.h>

#include "debug_info.h"
#include "xperf/base/text.h"

static const struct xp_frame_rule *keep(struct xp_arena *arena, const struct xp_frame_rule *head,
					const struct xp_recovery *registers)
{
	const size_t size = head->count * sizeof(*registers);
	struct xp_frame_rule *rule = xp_arena_alloc(arena, sizeof(*rule) + size);

	*rule = *head;
	memcpy(rule->registers, registers, size);
	return rule;
}

static bool fits_offset(uint64_t number)
{
	return (int64_t)number == (int32_t)number;
}

/* One that is too long is left empty, and fails when it is evaluated. */
static struct xp_recovery as_expression(struct xp_arena *arena, enum xp_recovery_kind kind,
					const Dwarf_Op *ops, size_t count)
{
	if (count > UINT8_MAX)
		return (struct xp_recovery){ .kind = kind };
	struct xp_frame_op *copy = xp_arena_alloc(arena, count * sizeof(*copy));

	for (size_t i = 0; i < count; i++)
		copy[i] = (struct xp_frame_op){ ops[i].atom, { ops[i].number, ops[i].number2 } };
	return (struct xp_recovery){ .kind = kind, .op_count = count, .ops = copy };
}

static struct xp_recovery reduce_cfa(struct xp_arena *arena, const Dwarf_Op *ops, size_t count)
{
	if (count == 1 && ops->atom == DW_OP_bregx && ops->number < XP_DWARF_REGISTERS &&
	    fits_offset(ops->number2))
		return (struct xp_recovery){ .kind = XP_FROM_REGISTER,
					     .base = ops->number,
					     .offset = ops->number2 };
	return as_expression(arena, XP_FROM_EXPRESSION, ops, count);
}

static struct xp_recovery reduce_register(struct xp_arena *arena, const Dwarf_Op *ops, size_t count)
{
	if (count == 1 && ops->atom == DW_OP_regx && ops->number < XP_DWARF_REGISTERS)
		return (struct xp_recovery){ .kind = XP_FROM_REGISTER, .base = ops->number };
	if (count == 1 && ops->atom == DW_OP_call_frame_cfa)
		return (struct xp_recovery){ .kind = XP_SAVED_AT_CFA };
	if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst &&
	    fits_offset(ops[1].number))
		return (struct xp_recovery){ .kind = XP_SAVED_AT_CFA, .offset = ops[1].number };
	if (ops[count - 1].atom == DW_OP_stack_value)
		return as_expression(arena, XP_FROM_EXPRESSION, ops, count - 1);
	return as_expression(arena, XP_SAVED_AT_EXPRESSION, ops, count);
}

static bool is_the_cfa(const Dwarf_Op *ops, size_t count)
{
	return count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
	       ops[1].atom == DW_OP_stack_value;
}

static const struct xp_frame_rule *reduce(struct xp_arena *arena, Dwarf_Frame *frame, int sp)
{
	struct xp_recovery registers[XP_DWARF_REGISTERS];
	struct xp_frame_rule rule = { 0 };
	const int return_address = dwarf_frame_info(frame, NULL, NULL, &rule.signal_frame);
	Dwarf_Op room[3], *ops;
	size_t count;

	if (return_address < 0 || return_address >= XP_DWARF_REGISTERS ||
	    dwarf_frame_cfa(frame, &ops, &count) || !count)
		return NULL;
	rule.return_address = return_address;
	rule.cfa = reduce_cfa(arena, ops, count);
	for (int number = 0; number <= XP_MAX(sp, return_address); number++) {
		if (dwarf_frame_register(frame, number, room, &ops, &count))
			return NULL;
		/* Without operations, a pointer means "undefined" and NULL "unchanged". */
		if (!count && ops && number == return_address)
			rule.outermost = true;
		if (!count || !ops || (number == sp && is_the_cfa(ops, count)))
			continue;
		registers[rule.count] = reduce_register(arena, ops, count);
		registers[rule.count++].target = number;
	}
	return keep(arena, &rule, registers);
}

static const struct xp_frame_rule *from_table(struct xp_binary *binary, Dwarf_CFI *table,
					      uint64_t address)
{
	Dwarf_Frame *found;

	if (!table || dwarf_cfi_addrframe(table, address, &found))
		return NULL;
	XP_AUTO_FREE Dwarf_Frame *frame = found;

	return reduce(&binary->answers->frames_arena, frame, binary->image->arch->registers->sp);
}

static bool has_debug_frame(const struct xp_image *image)
{
	return xp_image_section(image, ".debug_frame") || xp_image_section(image, ".zdebug_frame");
}

/* Opening DWARF decompresses it, and may first download it. */
static bool may_have_debug_frame(const struct xp_binary *binary)
{
	return !binary->debug || has_debug_frame(binary->debug) || has_debug_frame(binary->image);
}

static bool is_in_thunk(const struct xp_image *image, uint64_t address)
{
	uint8_t code[XP_THUNK_WINDOW];

	return image->arch->is_in_thunk &&
	       xp_image_read(image, address - sizeof(code) / 2, code, sizeof(code)) ==
		       sizeof(code) &&
	       image->arch->is_in_thunk(code);
}

static const struct xp_frame_rule *for_stub(struct xp_binary *binary, uint64_t offset,
					    uint64_t address)
{
	const struct xp_arch *arch = binary->image->arch;
	const struct xp_register_layout *layout = arch->registers;
	const struct xp_symbol *stub = xp_symbol_table_find(&binary->stubs, offset);
	const struct xp_recovery pushed = { layout->pc, XP_SAVED_AT_CFA,
					    .offset = -layout->word_size };
	struct xp_frame_rule rule = { .return_address = layout->link,
				      .cfa = { .kind = XP_FROM_REGISTER, .base = layout->sp } };

	if (!stub && !is_in_thunk(binary->image, address))
		return NULL;
	if (layout->link == XP_DWARF_REGISTERS) {
		rule.return_address = layout->pc;
		rule.cfa.offset = layout->word_size *
				  (stub && offset - stub->start == arch->plt.after_push ? 2 : 1);
		rule.count = 1;
	}
	return keep(&binary->answers->frames_arena, &rule, &pushed);
}

static const struct xp_frame_rule *for_signal_return(struct xp_binary *binary, uint64_t offset)
{
	const struct xp_arch *arch = binary->image->arch;
	const struct xp_frame_rule rule = {
		.signal_frame = true,
		.return_address = arch->registers->pc,
		.count = arch->registers->pc + 1,
		.cfa = { .kind = XP_FROM_REGISTER, .base = arch->registers->sp },
	};
	struct xp_recovery registers[XP_DWARF_REGISTERS];
	/* A handler returns to its first byte, and callers are looked up one byte early. */
	const struct xp_symbol *symbol = xp_symbol_table_find(&binary->functions, offset + 1);

	if (!symbol || !arch->signal_return.symbol ||
	    strcmp(symbol->linkage_name, arch->signal_return.symbol) != 0)
		return NULL;
	for (int i = 0; i < rule.count; i++)
		registers[i] = (struct xp_recovery){
			i, XP_SAVED_AT_CFA, .offset = arch->signal_return.saved_registers + 8 * i
		};
	return keep(&binary->answers->frames_arena, &rule, registers);
}

/* A process begins in the dynamic loader, whose first few instructions have no table. */
static const struct xp_frame_rule *for_loader_entry(struct xp_binary *binary, uint64_t address)
{
	enum {
		ENTRY_CODE_SIZE = 128
	};
	static const struct xp_frame_rule outermost = { .outermost = true };
	const bool is_loader = xp_skip_prefix(xp_path_basename(binary->identity.path), "ld-");

	return is_loader && address - binary->image->header.e_entry < ENTRY_CODE_SIZE ? &outermost
										      : NULL;
}

static void open_frames(struct xp_binary *binary)
{
	xp_binary_open(binary);
	if (binary->frames_opened)
		return;
	/* The tables are read for as long as samples come. */
	xp_image_pin_frame_tables(binary->image);
	if (!xp_image_was_overwritten(binary->image))
		binary->eh_frame = dwarf_getcfi_elf(binary->image->elf);
	binary->frames_opened = true;
}

/* Under the binary's lock. */
static struct xp_answers *lock_frames(struct xp_binary *binary)
{
	struct xp_answers *answers = xp_binary_answers(binary);

	pthread_mutex_lock(&answers->frames_lock);
	return answers;
}

static bool can_unwind(struct xp_binary *binary)
{
	xp_binary_load(binary);
	return binary->image && binary->image->arch->registers;
}

void xp_binary_open_frames(struct xp_binary *binary)
{
	if (!can_unwind(binary))
		return;
	pthread_mutex_lock(&binary->lock);
	xp_binary_answers(binary);
	open_frames(binary);
	pthread_mutex_unlock(&binary->lock);
}

static const struct xp_frame_rule *without_dwarf(struct xp_binary *binary, uint64_t offset,
						 uint64_t address)
{
	const struct xp_frame_rule *rule = NULL;

	open_frames(binary);
	if (binary->go)
		rule = xp_go_frame_rule(binary->go, address, &binary->answers->frames_arena);
	if (binary->identity.kind == XP_BINARY_VDSO)
		rule = for_signal_return(binary, offset);
	if (!rule)
		rule = from_table(binary, binary->eh_frame, address);
	return rule ?: for_stub(binary, offset, address);
}

static const struct xp_frame_rule *make_rule(struct xp_binary *binary, uint64_t offset)
{
	uint64_t address;

	if (!xp_image_code_address(binary->image, offset, &address))
		return NULL;
	const struct xp_frame_rule *rule = without_dwarf(binary, offset, address);

	if (!rule && may_have_debug_frame(binary))
		rule = from_table(binary, dwarf_getcfi(xp_binary_dwarf(binary)->dwarf), address);
	return rule ?: for_loader_entry(binary, address);
}

static const struct xp_frame_rule *kept_rule(struct xp_binary *binary, uint64_t offset)
{
	struct xp_answers *answers = lock_frames(binary);
	const struct xp_frame_rule *rule =
		*xp_map_get_or_add(&answers->frame_rules, offset, make_rule(binary, offset));

	pthread_mutex_unlock(&answers->frames_lock);
	return rule;
}

/*
 * The usual case, without the binary's lock. That is held while DWARF loads, so waiting for it
 * would cost a report a fifth of its time. NULL leaves the question open.
 */
static const struct xp_frame_rule *from_open_table(struct xp_binary *binary, uint64_t offset)
{
	uint64_t address;

	if (!binary->stays_open || !binary->frames_opened || binary->go ||
	    binary->identity.kind == XP_BINARY_VDSO ||
	    !xp_image_code_address(binary->image, offset, &address))
		return NULL;
	struct xp_answers *answers = binary->answers;

	pthread_mutex_lock(&answers->frames_lock);
	const struct xp_frame_rule **kept = xp_map_find(&answers->frame_rules, offset);
	const struct xp_frame_rule *rule =
		kept ? *kept : from_table(binary, binary->eh_frame, address);

	if (rule && !kept)
		*xp_map_get(&answers->frame_rules, offset) = rule;
	pthread_mutex_unlock(&answers->frames_lock);
	return rule;
}

bool xp_frame_rule_needs_dwarf(struct xp_binary *binary, uint64_t offset)
{
	uint64_t address;
	bool needs = false;

	if (!can_unwind(binary) || !xp_image_code_address(binary->image, offset, &address))
		return false;
	pthread_mutex_lock(&binary->lock);
	struct xp_answers *answers = lock_frames(binary);

	if (!binary->dwarf && !xp_map_find(&answers->frame_rules, offset)) {
		const struct xp_frame_rule *rule = without_dwarf(binary, offset, address);

		if (rule)
			(void)xp_map_get_or_add(&answers->frame_rules, offset, rule);
		needs = !rule && may_have_debug_frame(binary);
	}
	pthread_mutex_unlock(&answers->frames_lock);
	pthread_mutex_unlock(&binary->lock);
	return needs;
}

const struct xp_frame_rule *xp_frame_rule_at(struct xp_binary *binary, uint64_t address)
{
	uint64_t offset;

	return binary->image && xp_image_code_offset(binary->image, address, &offset)
		       ? kept_rule(binary, offset)
		       : NULL;
}

const struct xp_frame_rule *xp_binary_frame_rule(struct xp_binary *binary, uint64_t offset)
{
	if (!can_unwind(binary))
		return NULL;
	const struct xp_frame_rule *rule = from_open_table(binary, offset);

	if (rule)
		return rule;
	pthread_mutex_lock(&binary->lock);
	rule = kept_rule(binary, offset);
	pthread_mutex_unlock(&binary->lock);
	return rule;
}
