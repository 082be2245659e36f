#include "probed.h"

#include <inttypes.h>

#include "xperf/symbol/frame_rule.h"

static const struct xp_function *decode(struct xp_probed *probed, const struct xp_point *point)
{
	const struct xp_code_place place = xp_binary_instruction(probed->binary, point->offset);

	return place.function && place.index == place.function->entry ? place.function : NULL;
}

/* The kernel checks this for its own code only. */
struct xp_error *xp_point_check(struct xp_probed *probed, const struct xp_point *point)
{
	const struct xp_function *function =
		probed->facts.path && point->symbol_offset
			? xp_binary_instruction(probed->binary,
						point->offset - point->symbol_offset)
				  .function
			: NULL;

	if (!function)
		return NULL;
	XP_VEC_FOREACH(each, &function->steps) {
		const uint64_t into = point->address - each->step.address;

		if (each->step.flow == XP_FLOW_INVALID)
			break;
		if (into && into < each->step.length)
			return xp_error_remedy(
				xp_error_new("%s+%" PRIu64 " lies inside an instruction",
					     point->symbol, point->symbol_offset),
				"that one starts at +%" PRIu64, point->symbol_offset - into);
	}
	return NULL;
}

/* The block that asks for more stack lies at the end, and jumps back to the entry. */
void xp_point_skip_stack_check(struct xp_probed *probed, struct xp_point *point)
{
	const struct xp_function *function = decode(probed, point);
	uint64_t block = 0, growth = 0, past = 0;
	bool calls = false;

	if (!function)
		return;
	XP_VEC_FOREACH(each, &function->steps) {
		if (each->targeted) {
			block = each->step.address;
			calls = false;
		}
		calls |= each->step.flow == XP_FLOW_CALL;
		if (calls && each->step.flow == XP_FLOW_JUMP && each->step.target == point->address)
			growth = block;
	}
	XP_VEC_FOREACH(each, &function->steps) {
		const struct xp_step *step = &each->step;

		if (step->flow == XP_FLOW_BRANCH && step->target == growth)
			past = step->address + step->length;
		else if (step->flow != XP_FLOW_NEXT)
			break;
	}
	if (past && xp_point_at(probed, past, point))
		point->at_entry = true;
}

/* An indirect jump is a switch, unless the frame is gone by then. */
static bool may_leave(struct xp_probed *probed, const struct xp_function *function,
		      const struct xp_step *step)
{
	if (step->flow != XP_FLOW_JUMP && step->flow != XP_FLOW_BRANCH)
		return false;
	if (step->target)
		return xp_function_find(function, step->target) == XP_NOT_FOUND;
	const struct xp_storage now =
		xp_point_frame(probed, &(struct xp_point){ .address = step->address });
	const struct xp_storage bare =
		xp_point_frame(probed, &(struct xp_point){ .at_entry = true });

	return !now.kind || (now.number == bare.number && now.offset == bare.offset);
}

struct xp_error *xp_point_returns(struct xp_probed *probed, const struct xp_point *entry,
				  struct xp_points *out, bool *jumps_away)
{
	const struct xp_function *function = decode(probed, entry);
	const struct xp_error *problem = xp_binary_decoder_problem(probed->binary);
	const size_t before = out->count;

	if (problem)
		return xp_error_remedy(xp_error_new("%s", problem->message), "%s",
				       problem->remedy ?: "probe its entry instead");
	if (!function)
		return xp_error_remedy(xp_error_new("no function is known to start there"),
				       "build it with its symbols, and name the function");
	XP_VEC_FOREACH(each, &function->steps) {
		struct xp_point point;

		*jumps_away |= may_leave(probed, function, &each->step);
		if (each->step.flow == XP_FLOW_RETURN &&
		    xp_point_at(probed, each->step.address, &point))
			xp_vec_push(out, point);
	}
	return out->count > before ? NULL : xp_error_new("it has no return instruction");
}

struct xp_storage xp_point_frame(struct xp_probed *probed, const struct xp_point *point)
{
	const struct xp_arch *arch = probed->facts.arch;

	if (!arch->instructions)
		return (struct xp_storage){ 0 };
	if (point->at_entry)
		return (struct xp_storage){ XP_STORED_IN_MEMORY, arch->registers->sp,
					    arch->instructions->pushed_by_call };
	const struct xp_frame_rule *rule =
		probed->binary ? xp_frame_rule_at(probed->binary, point->address) : NULL;

	if (!rule || rule->cfa.kind != XP_FROM_REGISTER)
		return (struct xp_storage){ 0 };
	return (struct xp_storage){ XP_STORED_IN_MEMORY, rule->cfa.base, rule->cfa.offset };
}
