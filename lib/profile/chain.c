#include "xperf/profile/chain.h"

#include "xperf/base/text.h"
#include "xperf/data/deferred.h"
#include "xperf/unwind/unwind.h"

enum {
	KERNEL_DEPTH_LIMIT = 127, /* the default of kernel.perf_event_max_stack */
	UNWOUND_DEPTH_LIMIT = 2048,
};

struct question {
	struct xp_chain *chain;
	const struct xp_recorded_event *event;
	const struct xp_sample *sample;
	const struct xp_thread_state *state;
	uint64_t time;
};

void xp_chain_init(struct xp_chain *chain, struct xp_machine *machine, size_t max_depth)
{
	*chain = (struct xp_chain){ .machine = machine, .max_depth = max_depth };
}

void xp_chain_deinit(struct xp_chain *chain)
{
	xp_vec_deinit(&chain->links);
	xp_unwinder_destroy(chain->unwinder);
	free(chain->unwound);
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

static uint8_t cpumode_after(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_HYPERVISOR;
	}
}

/* False once the chain has ended. Past an unmapped user address, the rest is garbage. */
static inline bool push_link(struct xp_chain *chain, struct xp_chain_link link)
{
	chain->cut = chain->links.count && (link.frame.object == XP_OBJECT_UNKNOWN_USER ||
					    chain->links.count == chain->max_depth);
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

/* The stored chain, up to so many of its user addresses. Returns how many addresses it took. */
static size_t add_stored(const struct question *asked, size_t user_addresses)
{
	const struct xp_sample *sample = asked->sample;
	uint8_t cpumode = sample->head.cpumode;
	bool is_return = false;
	size_t depth = 0;

	for (size_t i = 0; i < sample->callchain.count; i++) {
		const uint64_t entry = sample->callchain.items[i];

		if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			asked->chain->cut = entry == XP_CONTEXT_USER_DEFERRED && user_addresses;
			if (entry == XP_CONTEXT_USER_DEFERRED)
				break;
			cpumode = cpumode_after(entry);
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

		if (!repeats_head && !add_link(asked, cpumode, entry, is_return))
			break;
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
	out->binary = machine->objects.all.items[out->object].binary
			      ?: xp_objects_binary(&machine->objects, out->object);
	return true;
}

/* False for a CPU whose registers are not known. */
static bool prepare_unwinder(struct xp_chain *chain)
{
	if (chain->unwinder)
		return true;

	const char *arch = chain->machine->objects.recording->env.arch;
	/* Only a recorder that was killed names none, and its file has hardly moved. */
	const struct xp_register_layout *layout =
		(arch ? xp_arch_of_uname(arch) : xp_arch_host())->registers;

	if (!layout)
		return false;
	chain->unwinder = xp_unwinder_create(layout);
	chain->unwound = XP_NEW_ARRAY(struct xp_unwound_frame, UNWOUND_DEPTH_LIMIT);
	return true;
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

	if (sample->user_registers.abi != PERF_SAMPLE_REGS_ABI_64 || !prepare_unwinder(chain)) {
		chain->cut = true;
		return;
	}

	const struct xp_unwind_result result =
		xp_unwind(chain->unwinder, &input, chain->unwound, UNWOUND_DEPTH_LIMIT);

	/* A sample in user code has the first frame as its own address. */
	for (size_t i = sample->head.cpumode == PERF_RECORD_MISC_USER; i < result.count; i++) {
		const struct xp_unwound_frame *found = &chain->unwound[i];
		const struct xp_frame frame = { found->location.object, found->location.offset };

		if (!push_link(chain,
			       (struct xp_chain_link){ found->address, frame, found->is_return }))
			return;
	}
	chain->cut = result.end != XP_UNWIND_WHOLE;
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
	if (next >= stored.count)
		return;

	const size_t limit = asked->event->attr.sample_max_stack ?: KERNEL_DEPTH_LIMIT;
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
	chain->cut = stored.count - markers - 1 == limit;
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
	asked->chain->cut =
		fills_lbr(&asked->chain->machine->objects.recording->env, sample->branch_count);
}

void xp_chain_resolve(struct xp_chain *chain, const struct xp_recorded_event *event,
		      const struct xp_sample *sample, const struct xp_thread_state *state,
		      uint64_t time)
{
	struct question asked = { chain, event, sample, state, time };
	const enum xp_chain_source source = xp_event_chain_source(event);
	/* A kernel thread has no user registers, and its chain is whole without them. */
	const bool unwinds = source == XP_CHAINS_STACK_COPIES && sample->user_registers.abi &&
			     sample->head.cpumode <= PERF_RECORD_MISC_USER;
	/* Where the hardware kept no call, the frame pointers are all there is. */
	const bool has_calls = source == XP_CHAINS_LBR && sample->branch_count;

	chain->links.count = 0;
	add_link(&asked, sample->head.cpumode, sample->head.ip, false);

	const size_t depth = add_stored(&asked, unwinds ? 0 : has_calls ? 1 : SIZE_MAX);

	if (chain->cut)
		return;
	if (unwinds) {
		add_unwound(&asked);
		resume_frame_pointers(&asked);
	} else if (has_calls) {
		add_open_calls(&asked);
	} else if (source != XP_CHAINS_UNWOUND) {
		chain->cut = depth == (size_t)(event->attr.sample_max_stack ?: KERNEL_DEPTH_LIMIT);
	}
}
