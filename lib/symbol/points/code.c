#include "probed.h"

#include <errno.h>
#include <inttypes.h>

#include "xperf/symbol/frame_rule.h"

enum {
	LONGEST_INSTRUCTION = 15
};

static const struct xp_function *decode(struct xp_probed *probed, const struct xp_point *point)
{
	const struct xp_code_place place = xp_binary_instruction(probed->binary, point->offset);

	return place.function && place.index == place.function->entry ? place.function : NULL;
}

/* The kernel checks this for its own code only. A stripped function is known by its frame table. */
struct xp_error *xp_point_check(struct xp_probed *probed, const struct xp_point *point,
				struct xp_notices *notices)
{
	const struct xp_function *function = NULL;

	if (!probed->facts.path || point->at_entry)
		return NULL;
	for (uint64_t back = 0; !function && back < LONGEST_INSTRUCTION; back++)
		function = xp_binary_instruction(probed->binary, point->offset - back).function;
	if (!function) {
		xp_notice(notices,
			  "xperf cannot check that an instruction starts at %#" PRIx64
			  "; a probe inside one would destroy it",
			  point->offset);
		return NULL;
	}
	XP_VEC_FOREACH(each, &function->steps) {
		const uint64_t into = point->address - each->step.address;

		if (each->step.flow == XP_FLOW_INVALID)
			break;
		if (!into || into >= each->step.length)
			continue;
		if (!point->symbol)
			return xp_error_remedy(
				xp_error_new("%#" PRIx64 " lies inside an instruction",
					     point->offset),
				"that one starts at %#" PRIx64, point->offset - into);
		return xp_error_remedy(xp_error_new("%s+%" PRIu64 " lies inside an instruction",
						    point->symbol, point->symbol_offset),
				       "that one starts at +%" PRIu64, point->symbol_offset - into);
	}
	return NULL;
}

/* Whether the stack is there as it is at an entry. `unknown` is the answer without a frame table.
 */
static bool has_bare_frame(struct xp_probed *probed, uint64_t address, bool unknown)
{
	const struct xp_storage now =
		xp_point_frame(probed, &(struct xp_point){ .address = address });
	const struct xp_storage bare =
		xp_point_frame(probed, &(struct xp_point){ .at_entry = true });

	return now.kind ? now.number == bare.number && now.offset == bare.offset : unknown;
}

struct xp_error *xp_point_check_called(struct xp_probed *probed, const struct xp_point *point)
{
	if (point->symbol_offset)
		return xp_error_new("a return probe goes on the start of a function, not on "
				    "%s+%" PRIu64,
				    point->symbol, point->symbol_offset);
	if (!probed->facts.path || !probed->facts.arch->instructions)
		return NULL;
	const struct xp_frame_rule *rule = xp_frame_rule_at(probed->binary, point->address);

	if (has_bare_frame(probed, point->address, true) && !(rule && rule->outermost) &&
	    point->address != probed->binary->image->header.e_entry)
		return NULL;
	return xp_error_remedy(xp_error_new("no call leads there, so a return probe would "
					    "overwrite the program's data"),
			       "give the start of a function that is called");
}

bool xp_point_heads_loop(struct xp_probed *probed, const struct xp_point *point)
{
	const struct xp_code_place place = xp_binary_instruction(probed->binary, point->offset);

	for (size_t i = place.index; place.function && i < place.function->steps.count; i++) {
		const struct xp_step *step = &place.function->steps.items[i].step;

		if (step->flow != XP_FLOW_CALL && step->target == point->address)
			return true;
	}
	return false;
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
	return has_bare_frame(probed, step->address, true);
}

/* A function without a frame may have a switch too. */
static bool is_tail_call(struct xp_probed *probed, const struct xp_function *function,
			 const struct xp_step *step)
{
	if (step->flow != XP_FLOW_JUMP || !may_leave(probed, function, step))
		return false;
	XP_VEC_FOREACH(each, &function->steps)
		if (each->tabled && !step->target)
			return false;
	return has_bare_frame(probed, step->address, false);
}

struct xp_error *xp_point_returns(struct xp_probed *probed, const struct xp_point *entry,
				  struct xp_points *out, bool *jumps_away)
{
	const struct xp_function *function = decode(probed, entry);
	const struct xp_error *problem = xp_binary_decoder_problem(probed->binary);
	const size_t before = out->count;

	if (problem)
		return xp_error_remedy(xp_error_code(xp_error_new("%s", problem->message), ENOSYS),
				       "%s", problem->remedy ?: "probe its entry instead");
	if (!function)
		return xp_error_remedy(xp_error_new("no function is known to start there"),
				       "build it with its symbols, and name the function");
	XP_VEC_FOREACH(each, &function->steps) {
		const bool ends = is_tail_call(probed, function, &each->step);
		struct xp_point point;

		*jumps_away |= !ends && may_leave(probed, function, &each->step);
		if ((ends || each->step.flow == XP_FLOW_RETURN) &&
		    xp_point_at(probed, each->step.address, &point)) {
			point.is_tail_call = ends;
			xp_vec_push(out, point);
		}
	}
	if (out->count > before)
		return NULL;
	return xp_error_remedy(xp_error_new("it has no return instruction"),
			       "probe its entry instead");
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
