/*
 * Call-frame rules from the sizes of Go's frames. On x86 a frame ends in the caller's frame pointer
 * and the return address. On arm64 the return address is at the stack pointer, and the caller's
 * frame pointer just below it.
 */
#include "go_table.h"

enum {
	LARGEST_FRAME = 1 << 30,
	MOST_REGISTERS = 3,
	/* On arm64, what the runtime pushes to save the link register of code that it interrupts.
	 */
	INTERRUPTION_SIZE = 16,
};

static void add_saved(struct xp_frame_rule *rule, uint8_t target, int32_t offset)
{
	rule->registers[rule->count++] =
		(struct xp_recovery){ target, XP_SAVED_AT_CFA, .offset = offset };
}

static void describe_x86(struct xp_frame_rule *rule, const struct xp_register_layout *layout,
			 int32_t size, int32_t word)
{
	rule->cfa.offset = rule->switches_stack ? 2 * word : size + word;
	add_saved(rule, layout->pc, -word);
	if (size && word == 8)
		add_saved(rule, layout->fp, -2 * word);
}

static void describe_arm64(struct xp_frame_rule *rule, const struct xp_register_layout *layout,
			   int32_t size, bool interrupts)
{
	const int32_t whole = size + (interrupts ? INTERRUPTION_SIZE : 0);

	rule->cfa.offset = whole + (rule->switches_stack ? 8 : 0);
	if (size) {
		add_saved(rule, layout->pc, -whole);
		add_saved(rule, layout->fp, -whole - 8);
	} else {
		rule->registers[rule->count++] =
			(struct xp_recovery){ layout->pc, XP_FROM_REGISTER, .base = layout->link };
	}
	if (interrupts)
		add_saved(rule, layout->link, -INTERRUPTION_SIZE);
}

const struct xp_frame_rule *xp_go_frame_rule(const struct xp_go_table *table, uint64_t address,
					     struct xp_arena *arena)
{
	const struct xp_register_layout *layout = table->image->arch->registers;
	struct xp_go_frame frame;

	if (!layout || !xp_go_frame_at(table, address, &frame) || frame.size > LARGEST_FRAME)
		return NULL;
	/* A signal handler makes it look as if the interrupted instruction had called these. */
	const bool interrupts = !strcmp(frame.function, "runtime.asyncPreempt") ||
				!strcmp(frame.function, "runtime.sigpanic");
	/* This one has a frame of the same size on both stacks, and resumes the goroutine's. */
	const bool calls_back = !strcmp(frame.function, "runtime.cgocallback");
	const bool switches = frame.switches_stack && !calls_back;
	struct xp_frame_rule *rule =
		xp_arena_alloc(arena, sizeof(*rule) + MOST_REGISTERS * sizeof(*rule->registers));

	*rule = (struct xp_frame_rule){
		/* After a switch, only a frame pointer could lead on. */
		.outermost = frame.is_first || (switches && (!frame.size || table->word_size < 8)),
		.signal_frame = interrupts || calls_back,
		.switches_stack = switches,
		.return_address = layout->pc,
		.cfa = { .kind = XP_FROM_REGISTER, .base = switches ? layout->fp : layout->sp },
	};
	if (layout->link == XP_DWARF_REGISTERS)
		describe_x86(rule, layout, frame.size, table->word_size);
	else
		describe_arm64(rule, layout, frame.size, interrupts);
	return rule;
}
