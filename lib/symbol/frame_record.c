/* Reads from a call-frame rule whether the function is on the chain of frame pointers. */
#include "debug_info.h"
#include "xperf/symbol/frame_rule.h"

static const struct xp_recovery *saved_on_stack(const struct xp_frame_rule *rule, uint8_t number)
{
	for (size_t i = 0; i < rule->count; i++) {
		if (rule->registers[i].target == number &&
		    rule->registers[i].kind == XP_SAVED_AT_CFA)
			return &rule->registers[i];
	}
	return NULL;
}

bool xp_binary_lacks_frame_record(struct xp_binary *binary, uint64_t offset)
{
	const struct xp_frame_rule *rule = xp_binary_frame_rule(binary, offset);

	if (!rule || rule->outermost || rule->signal_frame || rule->cfa.kind != XP_FROM_REGISTER)
		return false;

	const struct xp_register_layout *layout = binary->image->arch->registers;

	if (rule->cfa.base != layout->sp)
		return false;
	/* Go counts from the stack pointer, yet makes a record in every frame that it has. */
	if (binary->is_go)
		return rule->cfa.offset <= (int32_t)sizeof(uint64_t);
	/* Where the record may lie anywhere in the frame, compilers need not count from it. */
	return layout->record_ends_frame || !saved_on_stack(rule, layout->fp) ||
	       !saved_on_stack(rule, rule->return_address);
}
