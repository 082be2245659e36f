#include "facets.h"

#include "observer.h"
#include "slices.h"
#include "wait_causes.h"
#include "xperf/profile/access.h"

enum {
	CACHE_LINE_SIZE = 64,
	MOST_KNOWN_STACKS = 1 << 19,
};

#define FIELD_READER(name, member)                               \
	static uint64_t name(const struct xp_facet_input *input) \
	{                                                        \
		return input->sample->member;                    \
	}
FIELD_READER(cpu_of, head.cpu)
FIELD_READER(cgroup_of, cgroup)
FIELD_READER(data_source_of, data_src)
FIELD_READER(weight_of, weight)
FIELD_READER(instruction_latency_of, weight2)
FIELD_READER(retire_latency_of, weight3)
FIELD_READER(physical_address_of, phys_addr)
FIELD_READER(data_page_size_of, data_page_size)
FIELD_READER(code_page_size_of, code_page_size)

static uint64_t time_of(const struct xp_facet_input *input)
{
	const uint64_t time = input->sample->head.time;

	return time - xp_into_step(input->profile, time, input->profile->options.time_quantum_ns);
}

static uint64_t state_of(const struct xp_facet_input *input)
{
	return input->run_state;
}

static uint64_t cmdline_of(const struct xp_facet_input *input)
{
	return input->state->space->index;
}

/* A thread is sampled, and so runs, a little outside its switch records. */
static uint64_t parallelism_of(const struct xp_facet_input *input)
{
	const struct xp_parallelism *parallelism = input->profile->options.parallelism;
	const struct xp_sample_head *head = &input->sample->head;

	if (!parallelism || !head->tid || xp_event_is_interval(input->event))
		return 0;
	return xp_parallelism_at(parallelism, head->time) ?: 1;
}

static uint64_t access_of(const struct xp_facet_input *input)
{
	return input->run_state == XP_STATE_RUNNING
		       ? xp_sample_access(input->event, input->sample,
					  input->record->misc & PERF_RECORD_MISC_EXACT_IP)
		       : XP_POSITION_NO_ACCESS;
}

void xp_resolve_stack(const struct xp_facet_input *input)
{
	struct xp_profile *profile = input->profile;

	xp_chain_resolve(&profile->chain, input->event, input->sample, input->state, input->time);
	if (XP_UNLIKELY(input->run_state != XP_STATE_RUNNING) && profile->options.wall)
		xp_wall_mark_stack(&profile->chain, input->run_state);
}

static uint32_t intern_stack(const struct xp_facet_input *input)
{
	struct xp_profile *profile = input->profile;

	xp_resolve_stack(input);

	const uint32_t stack = xp_stacks_intern(&profile->stacks, &profile->chain);

	return XP_UNLIKELY(profile->causes.waker_event) ? xp_add_waker_stack(input, stack) : stack;
}

/* Most chains have come before, and their digest is all that it takes to find their stack. */
static uint64_t stack_of(const struct xp_facet_input *input)
{
	struct xp_profile *profile = input->profile;
	struct xp_chain_digest digest;

	if (!profile->slices || profile->causes.waker_event ||
	    !xp_observer_digest(input->worker ?: xp_slices_observer(profile->slices), input->event,
				input->sample, input->state, input->time, &digest))
		return input->worker ? XP_NO_STACK : intern_stack(input);

	const uint32_t *known = xp_map_find(&profile->known_stacks, digest);

	if (known || input->worker)
		return known ? *known : XP_NO_STACK;
	if (profile->known_stacks.count == MOST_KNOWN_STACKS)
		xp_map_clear(&profile->known_stacks);

	const uint32_t stack = intern_stack(input);

	if (!profile->chain.passes_gap)
		*xp_map_get(&profile->known_stacks, digest) = stack;
	return stack;
}

static uint64_t intern_frame(const struct xp_facet_input *input, uint64_t address)
{
	const struct xp_frame frame =
		xp_machine_frame(input->profile->machine, input->state, xp_address_cpumode(address),
				 address, input->time);

	return xp_keyset_intern(&input->profile->frames, (uint64_t[]){ frame.object, frame.offset },
				2);
}

struct xp_frame xp_profile_frame(const struct xp_profile *profile, uint64_t index)
{
	const uint64_t *key = xp_keyset_key(&profile->frames, (uint32_t)index, 2);

	return (struct xp_frame){ .object = (uint32_t)key[0], .offset = key[1] };
}

static uint64_t branch_from_of(const struct xp_facet_input *input)
{
	return intern_frame(input, input->branch->from);
}

static uint64_t branch_to_of(const struct xp_facet_input *input)
{
	return intern_frame(input, input->branch->to);
}

static uint64_t branch_prediction_of(const struct xp_facet_input *input)
{
	return input->branch->flags & 3;
}

static uint64_t branch_cycles_of(const struct xp_facet_input *input)
{
	return input->branch->flags >> 4 & UINT16_MAX;
}

static uint64_t has_address_of(const struct xp_facet_input *input)
{
	return input->sample->head.addr != 0;
}

static uint64_t data_object_of(const struct xp_facet_input *input)
{
	return xp_data_object(input->profile->machine, input->state, input->sample->head.addr,
			      input->time);
}

static uint64_t data_symbol_of(const struct xp_facet_input *input)
{
	struct xp_data_location location =
		xp_data_location_at(&input->profile->data_locations, input->state,
				    input->sample->head.addr, input->time);

	if (location.symbol)
		location.offset = 0;
	return xp_data_locations_intern(&input->profile->data_locations, location);
}

static uint64_t data_owner_of(const struct xp_facet_input *input)
{
	struct xp_data_location location =
		xp_data_location_at(&input->profile->data_locations, input->state,
				    input->sample->head.addr, input->time);

	location.offset = 0;
	return xp_data_locations_intern(&input->profile->data_locations, location);
}

/* The line's start, from the variable's if it lies in it. */
static uint64_t data_line_of(const struct xp_facet_input *input)
{
	const uint64_t address = input->sample->head.addr, within = address % CACHE_LINE_SIZE;
	const struct xp_data_location location = xp_data_location_at(
		&input->profile->data_locations, input->state, address - within, input->time);

	return xp_data_locations_intern(&input->profile->data_locations, location);
}

/* 0 stands for the profile's own recording, and any other value for an origin plus 1. */
static uint64_t own_origin(const struct xp_facet_input *input)
{
	(void)input;
	return 0;
}

static const char *origin_text(const struct xp_profile *profile, uint64_t value, const char *own)
{
	const char *text = value ? xp_strpool_text(&profile->origins, (uint32_t)value - 1) : own;

	return text && *text ? text : NULL;
}

const char *xp_profile_file(const struct xp_profile *profile, const struct xp_bucket *bucket)
{
	return origin_text(profile, bucket->extra[XP_FACET_FILE], profile->recording->file.path);
}

const char *xp_profile_host(const struct xp_profile *profile, const struct xp_bucket *bucket)
{
	return origin_text(profile, bucket->extra[XP_FACET_HOST], profile->recording->env.hostname);
}

#define WEIGHTS (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)

/* clang-format off */
static const struct xp_extra_facet extra_facets[XP_FACET_COUNT] = {
	[XP_FACET_CPU] = { cpu_of, PERF_SAMPLE_CPU, "CPU", "--sample-cpu or -a", xp_translate_cpu },
	[XP_FACET_CGROUP] =
		{ cgroup_of, PERF_SAMPLE_CGROUP, "cgroup", "--all-cgroups", xp_translate_cgroup },
	[XP_FACET_TIME] = { time_of, PERF_SAMPLE_TIME, "time", "-T", xp_translate_time },
	[XP_FACET_STACK] =
		{ stack_of, PERF_SAMPLE_CALLCHAIN, "call chain", "-g or --call-graph", xp_translate_stack },
	[XP_FACET_BRANCH_FROM] =
		{ branch_from_of, PERF_SAMPLE_BRANCH_STACK, "branches", "-b", xp_translate_frame },
	[XP_FACET_BRANCH_TO] =
		{ branch_to_of, PERF_SAMPLE_BRANCH_STACK, "branches", "-b", xp_translate_frame },
	[XP_FACET_BRANCH_PREDICTION] =
		{ branch_prediction_of, PERF_SAMPLE_BRANCH_STACK, "branches", "-b", NULL },
	[XP_FACET_BRANCH_CYCLES] = { branch_cycles_of, PERF_SAMPLE_BRANCH_STACK, "branches", "-b", NULL },
	[XP_FACET_DATA_SOURCE] =
		{ data_source_of, PERF_SAMPLE_DATA_SRC, "data source", "'xperf mem record'", NULL },
	[XP_FACET_WEIGHT] = { weight_of, WEIGHTS, "weight", "-W", NULL },
	[XP_FACET_INSTRUCTION_LATENCY] =
		{ instruction_latency_of, PERF_SAMPLE_WEIGHT_STRUCT, "instruction latency", "-W", NULL },
	[XP_FACET_RETIRE_LATENCY] =
		{ retire_latency_of, PERF_SAMPLE_WEIGHT_STRUCT, "retire latency", "-W", NULL },
	[XP_FACET_HAS_ADDRESS] = { has_address_of, PERF_SAMPLE_ADDR, "data address", "-d", NULL },
	[XP_FACET_DATA_OBJECT] =
		{ data_object_of, PERF_SAMPLE_ADDR, "data address", "-d", xp_translate_object },
	[XP_FACET_DATA_SYMBOL] =
		{ data_symbol_of, PERF_SAMPLE_ADDR, "data address", "-d", xp_translate_data },
	[XP_FACET_DATA_LINE] =
		{ data_line_of, PERF_SAMPLE_ADDR, "data address", "-d", xp_translate_data },
	[XP_FACET_DATA_OWNER] =
		{ data_owner_of, PERF_SAMPLE_ADDR, "data address", "-d", xp_translate_data },
	[XP_FACET_PHYSICAL_ADDRESS] =
		{ physical_address_of, PERF_SAMPLE_PHYS_ADDR, "physical address", "--phys-data", NULL },
	[XP_FACET_DATA_PAGE_SIZE] =
		{ data_page_size_of, PERF_SAMPLE_DATA_PAGE_SIZE, "data page size", "--data-page-size", NULL },
	[XP_FACET_CODE_PAGE_SIZE] =
		{ code_page_size_of, PERF_SAMPLE_CODE_PAGE_SIZE, "code page size", "--code-page-size", NULL },
	[XP_FACET_STATE] = { state_of, PERF_SAMPLE_TIME, "state", "--off-cpu", NULL },
	[XP_FACET_WAKER] =
		{ xp_waker_of, PERF_SAMPLE_AUX, "waker", "--off-cpu, as root", xp_translate_waker },
	[XP_FACET_BLOCKER] =
		{ xp_blocker_of, PERF_SAMPLE_AUX, "blocker", "--off-cpu, as root", xp_translate_blocker },
	[XP_FACET_CMDLINE] =
		{ cmdline_of, PERF_SAMPLE_TID, "process", "'xperf record'", xp_translate_cmdline },
	[XP_FACET_PARALLELISM] = { parallelism_of, PERF_SAMPLE_TIME, "time", "--latency", NULL },
	[XP_FACET_ACCESS] = { access_of, PERF_SAMPLE_IP, "instruction's address", "'xperf mem record'", NULL },
	[XP_FACET_FILE] = { own_origin, UINT64_MAX, "file", "'xperf record'", xp_translate_file },
	[XP_FACET_HOST] = { own_origin, UINT64_MAX, "host", "'xperf record'", xp_translate_host },
};
/* clang-format on */

const struct xp_extra_facet *xp_extra_facet(enum xp_facet facet)
{
	return &extra_facets[facet];
}

struct xp_error *xp_facets_check(const struct xp_recording *recording, uint64_t facets)
{
	uint64_t recorded = 0;

	XP_VEC_FOREACH(event, &recording->events) {
		const enum xp_chain_source source = xp_event_chain_source(*event);

		/* The branches of an LBR call stack are its open calls, not what ran last. */
		recorded |= (*event)->attr.sample_type &
			    ~(uint64_t)(source == XP_CHAINS_LBR ? PERF_SAMPLE_BRANCH_STACK : 0);
		recorded |= source == XP_CHAINS_NONE ? 0 : PERF_SAMPLE_CALLCHAIN;
	}
	for (int index = XP_FACET_FIRST_EXTRA; index < XP_FACET_COUNT; index++) {
		const struct xp_extra_facet *facet = &extra_facets[index];

		if (facets >> index & 1 && !(recorded & facet->sample_type))
			return xp_error_remedy(
				xp_error_new("the samples do not hold their %s", facet->what),
				"record with %s", facet->record_option);
	}
	return NULL;
}
