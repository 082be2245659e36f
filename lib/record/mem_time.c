#include "xperf/record/mem_time.h"

#include <inttypes.h>

#include "rewriter.h"
#include "xperf/event/mem_time.h"
#include "xperf/symbol/code.h"
#include "xperf/symbol/function.h"

#define LARGEST_BACKLOG ((size_t)128 << 20)

/* What the kernel gives an event that knows nothing of memory, less the operation and the lock. */
#define NOTHING_MEASURED \
	(PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA))
/* The kernel would fill these in for the address 0. */
#define UNKNOWABLE_FIELDS (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE)

/* What the samples at one place in the code waited for. */
struct stall {
	bool decoded;
	int32_t distance;		    /* back to the instruction */
	struct xp_instruction *instruction; /* NULL unless it is known, and accesses memory */
};

struct stall_key {
	uint64_t object, offset;
};

struct mem_time {
	struct xp_rewriter rewriter;
	XP_MAP(struct stall_key, struct stall) stalls;
	uint64_t in_user, undecoded;
};

static bool takes(struct xp_recorded_event *event)
{
	struct xp_attr *attr = &event->attr;

	if (!xp_attr_asks_mem_time(attr))
		return false;
	attr->config1 = XP_MEM_TIME_DECODED;
	attr->sample_type &= ~(uint64_t)UNKNOWABLE_FIELDS;
	/* A member of a :S group has come with its sampler's fields. */
	attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	/* Copies of the stack are of no use without them. */
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER) && !event->keeps_registers)
		xp_attr_drop_user_registers(attr);
	return true;
}

struct xp_register_values xp_sampled_registers(const struct xp_attr *attr,
					       const struct xp_sample *sample)
{
	const struct xp_register_layout *layout = xp_arch_host()->registers;
	const xp_word *value = sample->user_registers.values.items;
	struct xp_register_values registers = { 0 };

	if (!layout || sample->user_registers.abi != PERF_SAMPLE_REGS_ABI_64)
		return registers;
	for (uint64_t bits = attr->sample_regs_user; bits; bits &= bits - 1, value++) {
		const int bit = __builtin_ctzll(bits);

		if (bit >= layout->count || layout->dwarf_numbers[bit] < 0)
			continue;
		registers.values[layout->dwarf_numbers[bit]] = *value;
		registers.known |= UINT64_C(1) << layout->dwarf_numbers[bit];
	}
	return registers;
}

static struct stall find_stall(struct xp_binary *binary, uint64_t offset)
{
	const struct xp_code_place place = xp_binary_instruction(binary, offset);
	const uint32_t index =
		place.function ? xp_function_stalled(place.function, place.index) : XP_NOT_FOUND;
	struct stall stall = { .decoded = place.function };
	struct xp_instruction instruction;

	if (index == XP_NOT_FOUND)
		return stall;
	xp_function_instruction(place.function, index, &instruction);
	if (instruction.access_count) {
		stall.distance =
			(int32_t)(xp_binary_address(binary, offset) - instruction.step.address);
		stall.instruction = xp_memdup(&instruction, sizeof(instruction));
	}
	return stall;
}

static struct stall stall_of(struct mem_time *timing, const struct xp_resolved_record *sample)
{
	struct xp_machine *machine = timing->rewriter.replay.machine;
	const struct xp_frame frame =
		xp_machine_frame(machine, sample->state, PERF_RECORD_MISC_USER,
				 sample->sample.head.ip, sample->time);
	const struct stall_key key = { frame.object, frame.offset };
	const struct xp_object *object = &machine->objects.all.items[frame.object];

	if (!object->has_symbols ||
	    (object->identity.kind != XP_BINARY_FILE && object->identity.kind != XP_BINARY_VDSO))
		return (struct stall){ 0 };
	return *xp_map_get_or_add(
		&timing->stalls, key,
		find_stall(xp_objects_binary(&machine->objects, frame.object), frame.offset));
}

static uint64_t data_source_of(const struct xp_instruction *instruction)
{
	const uint8_t operation = instruction->accesses->operation;

	return NOTHING_MEASURED | (operation & XP_LOAD ? PERF_MEM_S(OP, LOAD) : 0) |
	       (operation & XP_STORE ? PERF_MEM_S(OP, STORE) : 0) |
	       (operation & XP_PREFETCH ? PERF_MEM_S(OP, PFETCH) : 0) |
	       (instruction->locked ? PERF_MEM_S(LOCK, LOCKED) : 0);
}

static void rewrite(struct xp_rewriter *rewriter, const struct xp_resolved_record *original,
		    struct xp_rewritten_sample *out)
{
	struct mem_time *timing = (struct mem_time *)rewriter;
	struct xp_sample_head *head = &out->sample.head;

	head->addr = 0;
	out->sample.data_src = NOTHING_MEASURED | PERF_MEM_S(OP, NA) | PERF_MEM_S(LOCK, NA);
	if (head->cpumode != PERF_RECORD_MISC_USER)
		return;
	const struct stall stall = stall_of(timing, original);

	timing->in_user++;
	timing->undecoded += !stall.decoded;
	if (!stall.instruction)
		return;
	struct xp_register_values registers =
		xp_sampled_registers(&original->event->attr, &original->sample);
	uint64_t address;

	head->ip -= (uint64_t)(int64_t)stall.distance;
	registers.bias = head->ip - stall.instruction->step.address;
	registers.afterwards = stall.distance;
	if (xp_access_address(stall.instruction, stall.instruction->accesses, &registers, &address))
		head->addr = address;
	out->sample.data_src = data_source_of(stall.instruction);
	out->misc |= PERF_RECORD_MISC_EXACT_IP;
}

static void report(struct xp_rewriter *rewriter, uint64_t dropped)
{
	const struct mem_time *timing = (struct mem_time *)rewriter;

	if (dropped)
		xp_notice(rewriter->notices,
			  "decoding for mem-time fell behind, and dropped %" PRIu64
			  " samples; sample less often",
			  dropped);
	if (timing->undecoded * 20 > timing->in_user)
		xp_notice(
			rewriter->notices,
			"%.0f%% of mem-time's samples in user space count as Other since their "
			"code "
			"could not be decoded: it is generated, 32-bit, or has neither symbols nor "
			".eh_frame, or its file has gone",
			100.0 * (double)timing->undecoded / (double)timing->in_user);
}

static void forget(struct xp_rewriter *rewriter)
{
	struct mem_time *timing = (struct mem_time *)rewriter;

	XP_MAP_FOREACH_REVERSE(stall, &timing->stalls) {
		if (!xp_object_is_forgotten(&rewriter->replay.machine->objects,
					    xp_map_key(&timing->stalls, stall).object))
			continue;
		free(stall->instruction);
		xp_map_remove(&timing->stalls, stall);
	}
}

static void deinit(struct xp_rewriter *rewriter)
{
	struct mem_time *timing = (struct mem_time *)rewriter;

	XP_VEC_FOREACH(stall, &timing->stalls)
		free(stall->instruction);
	xp_map_deinit(&timing->stalls);
}

struct xp_error *xp_mem_time_stage_create(struct xp_recording *recording,
					  struct xp_symbolizer *shared, struct xp_notices *notices,
					  struct xp_stage **out)
{
	static const struct xp_rewriter_kind kind = { takes,  NULL,   rewrite,
						      report, deinit, { .for_recorder = true },
						      true,   forget };
	bool needed = false;

	*out = NULL;
	XP_VEC_FOREACH(event, &recording->events)
		needed |= xp_attr_asks_mem_time(&(*event)->attr);
	if (!needed)
		return NULL;
	struct mem_time *timing = XP_NEW(struct mem_time);

	timing->rewriter = (struct xp_rewriter){ .kind = &kind,
						 .notices = notices,
						 .shared = shared,
						 .backlog_limit = LARGEST_BACKLOG };
	return xp_error_context(xp_rewriter_start(&timing->rewriter, recording, out),
				XP_MEM_TIME_EVENT);
}
