#include "xperf/profile/chain.h"

#include "go_stacks.h"
#include "xperf/base/text.h"
#include "xperf/data/deferred.h"
#include "xperf/profile/at_hand.h"
#include "xperf/symbol/frame_rule.h"
#include "xperf/symbol/function.h"
#include "xperf/unwind/unwind.h"

enum {
	/* The kernel trims a copy of the stack to fit its record, but never below this. */
	SURE_STACK_COPY = 60000,
	/* In code without symbols, addresses this near count as one function. */
	FUNCTION_REACH = 4096,
	/* How many instructions are followed back to the call that has just returned. */
	RETURN_REACH = 256,
};

struct question {
	struct xp_chain *chain;
	const struct xp_recorded_event *event;
	const struct xp_sample *sample;
	const struct xp_thread_state *state;
	uint64_t time;
	/* Where the chain itself starts. A precise sample's own address is from an earlier moment.
	 */
	uint64_t start;
	uint8_t start_cpumode;
};

void xp_chain_init(struct xp_chain *chain, struct xp_machine *machine, size_t max_depth)
{
	*chain = (struct xp_chain){ .machine = machine, .max_depth = max_depth };
}

void xp_chain_deinit(struct xp_chain *chain)
{
	xp_vec_deinit(&chain->links);
	xp_unwinder_destroy(chain->unwinders[false]);
	xp_unwinder_destroy(chain->unwinders[true]);
	free(chain->unwound);
	xp_go_stacks_destroy(chain->go_stacks);
}

void xp_chain_forget(struct xp_chain *chain)
{
	xp_unwinder_destroy(XP_TAKE(chain->unwinders[false]));
	xp_unwinder_destroy(XP_TAKE(chain->unwinders[true]));
	if (chain->go_stacks)
		xp_go_stacks_forget(chain->go_stacks, &chain->machine->objects);
}

enum xp_chain_source xp_event_chain_source(const struct xp_recorded_event *event)
{
	const struct xp_attr *attr = &event->attr;

	if (attr->sample_type & PERF_SAMPLE_STACK_USER && attr->sample_type & PERF_SAMPLE_REGS_USER)
		return XP_CHAINS_STACK_COPIES;
	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		return XP_CHAINS_NONE;
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	    attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return XP_CHAINS_LBR;
	return attr->sample_stack_user ? XP_CHAINS_UNWOUND : XP_CHAINS_FRAME_POINTERS;
}

/* False once the chain has ended. Past an unmapped user address, the rest is garbage. */
static inline bool push_link(struct xp_chain *chain, struct xp_chain_link link)
{
	if (!chain->links.count)
		chain->cut = XP_CUT_NONE;
	else if (link.frame.object == XP_OBJECT_UNKNOWN_USER)
		chain->cut = XP_CUT_FRAME_POINTER;
	else
		chain->cut =
			chain->links.count == chain->max_depth ? XP_CUT_MAX_STACK : XP_CUT_NONE;
	if (!chain->cut)
		xp_vec_push(&chain->links, link);
	return !chain->cut;
}

XP_ALWAYS_INLINE bool add_link(const struct question *asked, uint8_t cpumode, uint64_t address,
			       bool is_return)
{
	const struct xp_frame frame = xp_machine_frame(asked->chain->machine, asked->state, cpumode,
						       address - is_return, asked->time);

	return push_link(asked->chain, (struct xp_chain_link){ address, frame, is_return });
}

/* Of a stored chain that ends at this address. The recorder ends its own with the reason. */
static enum xp_cut stored_reason(const struct question *asked, uint64_t address)
{
	const bool unwound = xp_event_chain_source(asked->event) == XP_CHAINS_UNWOUND;

	if (asked->chain->cut != XP_CUT_FRAME_POINTER ||
	    !(unwound || xp_event_is_off_cpu(asked->event)))
		return asked->chain->cut;
	if (address && address < XP_CUT_LOADING)
		return (enum xp_cut)address;
	return unwound || !address ? XP_CUT_UNEXPLAINED : XP_CUT_FRAME_POINTER;
}

/* The stored chain, up to so many of its user addresses. Returns how many addresses it took. */
static size_t add_stored(struct question *asked, size_t user_addresses)
{
	const struct xp_sample *sample = asked->sample;
	uint8_t cpumode = sample->head.cpumode;
	bool is_return = false;
	size_t depth = 0;

	for (size_t i = 0; i < sample->callchain.count; i++) {
		const uint64_t entry = sample->callchain.items[i];

		if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			if (entry == XP_CONTEXT_USER_DEFERRED && user_addresses)
				asked->chain->cut = XP_CUT_DEFERRED;
			if (entry == XP_CONTEXT_USER_DEFERRED)
				break;
			cpumode = xp_cpumode_after(entry);
			is_return = false;
			continue;
		}
		/* A precise sample of user code is taken a little later, perhaps in the kernel. */
		if (cpumode == PERF_RECORD_MISC_KERNEL &&
		    sample->head.cpumode == PERF_RECORD_MISC_USER)
			continue;
		if (cpumode == PERF_RECORD_MISC_USER && !user_addresses--)
			break;
		/* The first entry is the sample's address again, or a less precise one. */
		const bool repeats_head = !depth++ && cpumode == sample->head.cpumode;

		if (depth == 1) {
			asked->start = entry;
			asked->start_cpumode = cpumode;
		}
		if (!repeats_head && !add_link(asked, cpumode, entry, is_return)) {
			asked->chain->cut = stored_reason(asked, entry);
			if (i + 1 == sample->callchain.count ||
			    !xp_chain_is_at_go_callback(asked->chain))
				break;
			asked->chain->passes_gap = true;
		}
		is_return = true;
	}
	return depth;
}

static bool locate_code(void *context, uint64_t address, struct xp_code_address *out)
{
	const struct question *asked = context;
	struct xp_machine *machine = asked->chain->machine;
	const struct xp_located *located =
		xp_machine_locate(machine, asked->state->space, address, asked->time);

	*out = (struct xp_code_address){ .offset = address + located->to_offset,
					 .object = located->object };
	if (!located->executable)
		return false;
	if (xp_objects_have(&machine->objects, (struct xp_frame){ out->object, out->offset },
			    XP_NEED_CODE))
		out->binary = machine->objects.all.items[out->object].binary
				      ?: xp_objects_binary(&machine->objects, out->object);
	return true;
}

/* NULL for a CPU whose registers are not known. */
static struct xp_unwinder *unwinder_for(struct xp_chain *chain, uint64_t abi)
{
	const bool is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;

	if (!is_32_bit && abi != PERF_SAMPLE_REGS_ABI_64)
		return NULL;
	if (chain->unwinders[is_32_bit])
		return chain->unwinders[is_32_bit];

	const struct xp_arch *arch = xp_objects_arch(&chain->machine->objects);

	if (arch->is_32_bit != is_32_bit)
		arch = arch->compat;
	if (!arch || !arch->registers)
		return NULL;
	if (!chain->unwound)
		chain->unwound = XP_NEW_ARRAY(struct xp_unwound_frame, XP_UNWOUND_DEPTH_LIMIT);
	return chain->unwinders[is_32_bit] = xp_unwinder_create(arch->registers);
}

/* Of a thread that slept from the start, only the stack pointer and program counter are known. */
static bool is_from_proc(const struct question *asked)
{
	const struct xp_words values = asked->sample->user_registers.values;
	size_t others = 0;

	if (!xp_event_is_off_cpu(asked->event))
		return false;
	for (size_t i = 1; i < values.count; i++)
		others += values.items[i] != values.items[0];
	return others <= 2;
}

static enum xp_cut why_copy_ended(const struct question *asked, uint64_t wanted)
{
	const uint32_t size = asked->event->attr.sample_stack_user;

	if (wanted > XP_LARGEST_STACK_COPY)
		return XP_CUT_TOO_LARGE;
	if (asked->sample->user_stack.size < XP_MIN(size, (uint32_t)SURE_STACK_COPY))
		return XP_CUT_COPY_SHORT;
	/* If it asked for enough, the copy was trimmed, as any larger one would be. */
	return wanted <= size ? XP_CUT_TOO_LARGE : XP_CUT_COPY_FULL;
}

static enum xp_cut why_unwinding_ended(const struct question *asked, struct xp_unwind_result result)
{
	const struct xp_chain *chain = asked->chain;
	const uint32_t last = xp_vec_last(&chain->links).frame.object;

	if (result.end == XP_UNWIND_WHOLE)
		return XP_CUT_NONE;
	if (xp_unwinding_problem(&chain->machine->objects.all.items[last]))
		return XP_CUT_NO_BINARY;
	if (result.end == XP_UNWIND_STACK_CUT) {
		const enum xp_cut reason = why_copy_ended(asked, result.stack_wanted);

		return reason != XP_CUT_COPY_FULL && is_from_proc(asked) ? XP_CUT_ASLEEP : reason;
	}
	if (result.end == XP_UNWIND_TOO_DEEP)
		return XP_CUT_TOO_DEEP;
	if (result.end == XP_UNWIND_OTHER_STACK)
		return XP_CUT_OTHER_STACK;
	if (is_from_proc(asked))
		return XP_CUT_ASLEEP;
	return result.end == XP_UNWIND_NO_RULE ? XP_CUT_NO_TABLES : XP_CUT_BAD_RULE;
}

static void add_unwound(struct question *asked)
{
	struct xp_chain *chain = asked->chain;
	const struct xp_sample *sample = asked->sample;
	const struct xp_unwind_input input = {
		.register_mask = asked->event->attr.sample_regs_user,
		.registers = sample->user_registers.values.items,
		.stack = sample->user_stack.bytes,
		.stack_size = sample->user_stack.size,
		.locate = locate_code,
		.context = asked,
	};

	struct xp_unwinder *unwinder = unwinder_for(chain, sample->user_registers.abi);

	if (!unwinder) {
		chain->cut = XP_CUT_NO_UNWINDER;
		return;
	}

	const struct xp_unwind_result result =
		xp_unwind(unwinder, &input, chain->unwound, XP_UNWOUND_DEPTH_LIMIT);

	if (!asked->start_cpumode && result.count) {
		asked->start = chain->unwound[0].address;
		asked->start_cpumode = PERF_RECORD_MISC_USER;
	}
	for (size_t i = 0; i < result.count; i++) {
		const struct xp_unwound_frame *found = &chain->unwound[i];
		const struct xp_frame frame = { found->location.object, found->location.offset };

		/* A sample in user code has the first frame as its own address. */
		if ((i || sample->head.cpumode != PERF_RECORD_MISC_USER) &&
		    !push_link(chain,
			       (struct xp_chain_link){ found->address, frame, found->is_return }))
			return;
		/* Its callers were only guessed from a frame pointer. */
		if (!found->location.binary &&
		    chain->machine->objects.all.items[frame.object].lacks_details) {
			chain->cut = XP_CUT_LOADING;
			return;
		}
	}
	chain->cut = why_unwinding_ended(asked, result);
}

/*
 * Where a sample has both, unwinding fills in what frame pointers skip at the inner end, and they
 * give the rest: so its outer frames are those of samples that have only frame pointers.
 */
static void resume_frame_pointers(const struct question *asked)
{
	const struct xp_words stored = asked->sample->callchain;
	struct xp_chain *chain = asked->chain;
	size_t next = 0, markers = 0;

	while (next < stored.count && stored.items[next] != PERF_CONTEXT_USER)
		markers += stored.items[next++] >= (uint64_t)PERF_CONTEXT_MAX;
	next += 2; /* past the marker and the address where the thread stopped */
	if (next >= stored.count) {
		/* The copy was never meant to hold the whole stack, so its size is not at fault. */
		if (chain->cut == XP_CUT_COPY_FULL || chain->cut == XP_CUT_COPY_SHORT ||
		    chain->cut == XP_CUT_TOO_LARGE)
			chain->cut = XP_CUT_FRAME_POINTER;
		return;
	}

	const size_t limit = asked->event->attr.sample_max_stack ?: XP_KERNEL_DEPTH_LIMIT;
	size_t meeting = 1;

	while (meeting < chain->links.count &&
	       chain->links.items[meeting].address != stored.items[next])
		meeting++;
	if (meeting == chain->links.count && !chain->cut)
		return;
	chain->links.count = meeting;
	for (; next < stored.count; next++) {
		if (!add_link(asked, PERF_RECORD_MISC_USER, stored.items[next], true))
			return;
	}
	chain->cut = stored.count - markers - 1 == limit ? XP_CUT_KERNEL_LIMIT : XP_CUT_NONE;
}

/*
 * Go runs C code, the vdso and parts of its runtime on the thread's own stack, and only that one is
 * copied. Frame pointers lead back to the goroutine, and are believed if they reach its start.
 */
static void resume_goroutine(const struct question *asked)
{
	const struct xp_words stored = asked->sample->callchain;
	struct xp_chain *chain = asked->chain;
	const size_t unwound = chain->links.count;
	size_t next = 0;

	while (next < stored.count && stored.items[next] != PERF_CONTEXT_USER)
		next++;
	next += 2;
	if (next >= stored.count || chain->cut || !xp_chain_ends_within_go(chain))
		return;
	for (size_t i = 1; i < unwound && next < stored.count; i++)
		next += chain->links.items[i].address == stored.items[next];
	while (next < stored.count &&
	       add_link(asked, PERF_RECORD_MISC_USER, stored.items[next], true))
		next++;
	if (!xp_chain_end_go_stack(chain))
		chain->links.count = unwound;
	chain->cut = XP_CUT_NONE;
}

/* Without the PMU's capabilities, any of the sizes that Intel has made counts. */
static bool fills_lbr(const struct xp_env *env, uint64_t count)
{
	uint64_t size;

	XP_VEC_FOREACH(capability, &env->capabilities) {
		if (!strcmp(capability->name, "branches") && xp_parse_u64(capability->value, &size))
			return count >= size;
	}
	return count == 16 || count >= 32;
}

/* The hardware holds the calls that have not returned, newest first, and forgets the oldest. */
static void add_open_calls(const struct question *asked)
{
	const struct xp_sample *sample = asked->sample;

	for (size_t i = 0; i < sample->branch_count; i++) {
		if (!add_link(asked, PERF_RECORD_MISC_USER, sample->branches[i].from, false))
			return;
	}
	if (fills_lbr(&asked->chain->machine->objects.recording->env, sample->branch_count))
		asked->chain->cut = XP_CUT_LBR;
}

static bool in_one_function(struct xp_objects *objects, struct xp_frame a, struct xp_frame b,
			    uint64_t reach)
{
	if (a.object != b.object)
		return false;

	const struct xp_symbol *first = xp_objects_symbol(objects, a);

	if (first && b.offset - first->start < first->size)
		return true;

	const struct xp_symbol *second = xp_objects_symbol(objects, b);

	if (first || second)
		return first && second && first->start == second->start;
	return XP_MAX(a.offset, b.offset) - XP_MIN(a.offset, b.offset) < reach;
}

/* Whether the sample's own address lies in the same function as this one. */
static bool was_sampled_at(const struct question *asked, uint8_t cpumode, uint64_t address)
{
	struct xp_machine *machine = asked->chain->machine;

	return in_one_function(
		&machine->objects, asked->chain->links.items[0].frame,
		xp_machine_frame(machine, asked->state, cpumode, address, asked->time),
		FUNCTION_REACH);
}

bool xp_frame_hides_caller(struct xp_objects *objects, struct xp_frame frame)
{
	const enum xp_binary_kind kind = objects->all.items[frame.object].identity.kind;
	struct xp_binary *binary = kind == XP_BINARY_FILE || kind == XP_BINARY_VDSO
					   ? xp_objects_at_hand(objects, frame, XP_NEED_CODE)
					   : NULL;

	return binary && xp_binary_lacks_frame_record(binary, frame.offset);
}

/* PEBS and IBS note an address, and the kernel takes the chain in the interrupt that follows. */
static bool has_moved_on(const struct question *asked)
{
	const struct xp_attr *attr = &asked->event->attr;
	const struct xp_sample_head *head = &asked->sample->head;

	if (asked->start == head->ip || !asked->start_cpumode ||
	    head->cpumode > PERF_RECORD_MISC_USER ||
	    !(attr->precise_ip || attr->type >= PERF_TYPE_MAX || xp_attr_reads_group(attr)))
		return false;
	if (asked->start_cpumode != head->cpumode)
		return !attr->exclude_callchain_kernel && !attr->exclude_kernel;
	return !was_sampled_at(asked, head->cpumode, asked->start);
}

/* If the sampled function has since called another, it is further out, and has its callers there.
 */
static bool drop_callees(struct xp_chain *chain)
{
	struct xp_chain_link *links = chain->links.items;
	size_t at = 1;

	while (at < chain->links.count &&
	       !in_one_function(&chain->machine->objects, links[0].frame, links[at].frame, 0))
		at++;
	if (at == chain->links.count)
		return false;
	memmove(links + 1, links + at + 1, (chain->links.count - at - 1) * sizeof(*links));
	chain->links.count -= at;
	return true;
}

/* The instruction at a frame, if that is in the user binary that was sampled. */
static struct xp_code_place code_at(const struct question *asked, struct xp_frame frame)
{
	struct xp_binary *binary =
		asked->sample->head.cpumode == PERF_RECORD_MISC_USER &&
				frame.object == asked->chain->links.items[0].frame.object
			? xp_objects_at_hand(&asked->chain->machine->objects, frame, XP_NEED_CODE)
			: NULL;

	return binary ? xp_binary_instruction(binary, frame.offset) : (struct xp_code_place){ 0 };
}

static bool follows_call_of_sampled(const struct question *asked, struct xp_code_place place)
{
	if (!place.function || !place.index)
		return false;

	const struct xp_step *before = &place.function->steps.items[place.index - 1].step;
	const struct xp_function *sampled =
		code_at(asked, asked->chain->links.items[0].frame).function;

	return before->flow == XP_FLOW_CALL && sampled && sampled->entry != XP_NOT_FOUND &&
	       before->target == sampled->steps.items[sampled->entry].step.address;
}

/* It is missing from the chain after a tail call, and while its callee has no frame. */
static bool has_own_caller(const struct question *asked)
{
	const struct xp_chain *chain = asked->chain;

	if (chain->links.count < 2 || !chain->links.items[1].is_return)
		return false;

	struct xp_frame after_call = chain->links.items[1].frame;

	after_call.offset++;
	return follows_call_of_sampled(asked, code_at(asked, after_call));
}

/* If the code leads straight from a call of it to the chain's start, it has just returned. */
static bool restore_caller(const struct question *asked)
{
	struct xp_chain *chain = asked->chain;
	const struct xp_code_place start =
		code_at(asked, xp_machine_frame(chain->machine, asked->state, asked->start_cpumode,
						asked->start, asked->time));

	if (!start.function)
		return false;

	const struct xp_function_step *steps = start.function->steps.items;
	struct xp_code_place back = start;

	/* What follows a call has no predecessor. */
	for (int i = 0; i < RETURN_REACH && steps[back.index].predecessor != XP_NOT_FOUND; i++)
		back.index = steps[back.index].predecessor;
	if (!follows_call_of_sampled(asked, back))
		return false;

	const uint64_t address =
		asked->start - steps[start.index].step.address + steps[back.index].step.address;

	if (chain->links.count == chain->max_depth)
		chain->cut = XP_CUT_MAX_STACK;
	else
		xp_vec_resize(&chain->links, chain->links.count + 1);
	if (chain->links.count == 1)
		return true;

	struct xp_chain_link *links = chain->links.items;

	memmove(links + 2, links + 1, (chain->links.count - 2) * sizeof(*links));
	links[1] = (struct xp_chain_link){ address,
					   xp_machine_frame(chain->machine, asked->state,
							    PERF_RECORD_MISC_USER, address - 1,
							    asked->time),
					   true };
	return true;
}

static void keep_own_callers(const struct question *asked)
{
	if (drop_callees(asked->chain) || has_own_caller(asked) || restore_caller(asked))
		return;
	asked->chain->links.count = 1;
	asked->chain->cut = XP_CUT_RETURNED;
}

void xp_chain_resolve(struct xp_chain *chain, const struct xp_recorded_event *event,
		      const struct xp_sample *sample, const struct xp_thread_state *state,
		      uint64_t time)
{
	struct question asked = {
		.chain = chain, .event = event, .sample = sample, .state = state, .time = time
	};
	const enum xp_chain_source source = xp_event_chain_source(event);
	/* A kernel thread has no user registers, and its chain is whole without them. */
	const bool unwinds = source == XP_CHAINS_STACK_COPIES && sample->user_registers.abi &&
			     sample->head.cpumode <= PERF_RECORD_MISC_USER;
	/* Where the hardware kept no call, the frame pointers are all there is. */
	const bool has_calls = source == XP_CHAINS_LBR && sample->branch_count;

	chain->links.count = 0;
	chain->passes_gap = false;
	add_link(&asked, sample->head.cpumode, sample->head.ip, false);

	const size_t depth = add_stored(&asked, unwinds ? 0 : has_calls ? 1 : SIZE_MAX);

	if (chain->cut) {
		/* Nothing may follow a gap. */
	} else if (unwinds) {
		add_unwound(&asked);
		if (event->attr.exclude_callchain_user)
			resume_goroutine(&asked);
		else
			resume_frame_pointers(&asked);
	} else if (has_calls) {
		add_open_calls(&asked);
	} else if (source != XP_CHAINS_UNWOUND &&
		   depth == (size_t)(event->attr.sample_max_stack ?: XP_KERNEL_DEPTH_LIMIT)) {
		chain->cut = XP_CUT_KERNEL_LIMIT;
	}
	if (source == XP_CHAINS_FRAME_POINTERS)
		xp_chain_end_go_stack(chain);
	/* Newer CPUs note their open calls with the address; the last one then led to its function.
	 */
	if (has_moved_on(&asked) &&
	    !(has_calls && sample->head.cpumode == PERF_RECORD_MISC_USER &&
	      was_sampled_at(&asked, PERF_RECORD_MISC_USER, sample->branches[0].to)))
		keep_own_callers(&asked);
}
