/* Reduces the samples of a stream, in time order, to begins and ends for pairs.c. */
#include <inttypes.h>

#include "pairs.h"
#include "xperf/data/event_name.h"
#include "xperf/data/payload.h"
#include "xperf/data/pipeline.h"
#include "xperf/profile/sequence.h"

#define RECORD_REMEDY "record with 'xperf lock record -- COMMAND'"

enum {
	/* What every tracepoint's data starts with. */
	COMMON_FLAGS = 2,
	COMMON_PID = 4,
	COMMON_SIZE = 8,
	IN_INTERRUPT = 0x08 | 0x10 | 0x40, /* of those flags: hard, soft, non-maskable */
};

/* A short call chain as it was sampled, and its stack. */
struct known_chain {
	uint64_t kernel_changes; /* a module that is loaded gives addresses another meaning */
	uint32_t stack, count;
	uint64_t entries[14];
};

struct xp_lock_reader {
	struct xp_gaps gaps;
	struct xp_pipeline *pipeline;
	struct xp_sequence sequence;
	struct xp_lock_pairs pairs;
	const struct xp_recorded_event *begin, *end;
	size_t lock_offset, flags_offset;
	struct known_chain chains[1024]; /* by a hash of their entries */
};

static struct xp_error *check_recording(const struct xp_lock_reader *reader,
					const struct xp_lock_options *options)
{
	XP_TRY(xp_check_pairable(reader->begin, XP_LOCK_BEGIN_EVENT));
	XP_TRY(xp_check_pairable(reader->end, XP_LOCK_END_EVENT));
	if (options->facets & XP_FACET(CGROUP) &&
	    !(reader->end->attr.sample_type & PERF_SAMPLE_CGROUP))
		return xp_error_new("the recording has no cgroups (perf needs --all-cgroups)");
	if (options->facets & XP_FACET(STACK) &&
	    !(reader->begin->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
		return xp_error_new("the recording has no call chains, so only -t and -l work");
	if (options->cpus && !(reader->begin->attr.sample_type & PERF_SAMPLE_CPU))
		return xp_error_new("the recording has no CPUs");
	return NULL;
}

/* Some vendors' kernels have a further common field. Without formats, take mainline's layout. */
static void find_fields(struct xp_lock_reader *reader, const struct xp_recording *recording)
{
	struct xp_payloads *payloads = xp_payloads_create(recording, NULL, NULL);
	const struct xp_payload_field *lock = NULL, *flags = NULL;
	struct xp_payload_format *format;

	if (xp_succeeded(xp_payloads_format(payloads, reader->begin, &format))) {
		lock = xp_payload_field(format, "lock_addr");
		flags = xp_payload_field(format, "flags");
	}
	reader->lock_offset = lock ? XP_MAX(lock->offset, COMMON_SIZE) : COMMON_SIZE;
	reader->flags_offset = flags ? flags->offset : reader->lock_offset + sizeof(uint64_t);
	xp_payloads_destroy(payloads);
}

struct xp_error *xp_lock_waits_init(struct xp_lock_waits *waits,
				    const struct xp_lock_options *options, struct xp_stream *stream,
				    struct xp_symbolizer *symbolizer)
{
	const struct xp_profile_options sums = { .facets = options->facets,
						 .max_stack = options->max_stack };
	struct xp_lock_reader *reader = XP_NEW(struct xp_lock_reader);

	*waits = (struct xp_lock_waits){ .options = *options, .reader = reader };
	reader->begin = xp_find_tracepoint(stream->recording, XP_LOCK_BEGIN_EVENT);
	reader->end = xp_find_tracepoint(stream->recording, XP_LOCK_END_EVENT);
	XP_TRY(xp_error_remedy(check_recording(reader, options), RECORD_REMEDY));
	find_fields(reader, stream->recording);
	waits->event = reader->begin->index;
	waits->profile = xp_profile_create(stream, symbolizer, &sums);
	waits->profile->machine->wants_lines = false;
	xp_gaps_init(&reader->gaps, stream->recording);
	reader->pipeline = xp_pipeline_create(stream);
	xp_pipeline_add_stage(reader->pipeline, &reader->gaps.stage);
	xp_sequence_init(&reader->sequence, waits->profile->machine,
			 xp_pipeline_stream(reader->pipeline));
	xp_lock_pairs_init(&reader->pairs, waits, &reader->gaps);
	return NULL;
}

void xp_lock_waits_deinit(struct xp_lock_waits *waits)
{
	struct xp_lock_reader *reader = XP_TAKE(waits->reader);

	if (!reader)
		return;
	xp_sequence_deinit(&reader->sequence);
	xp_pipeline_destroy(reader->pipeline);
	xp_gaps_deinit(&reader->gaps);
	xp_lock_pairs_deinit(&reader->pairs);
	free(reader);
	xp_profile_destroy(waits->profile);
}

/*
 * The tracepoint's own pid also tells apart tasks that are exiting or outside the recorder's PID
 * namespace. The idle tasks all have 0, but never leave their CPUs.
 */
static uint64_t waiter_of(const struct xp_sample *sample)
{
	return xp_load_u32(sample->raw.bytes + COMMON_PID) ?: xp_pack32(1, sample->head.cpu);
}

static uint32_t resolve_stack(struct xp_profile *profile, struct xp_resolved_record *current)
{
	struct xp_sample *sample = &current->sample;

	sample->user_registers.abi = PERF_SAMPLE_REGS_ABI_NONE;
	sample->branch_count = 0;
	xp_chain_resolve(&profile->chain, current->event, sample, current->state, current->time);
	profile->chain.cut = XP_CUT_NONE;
	return xp_stacks_intern(&profile->stacks, &profile->chain);
}

/*
 * The sample loses its user frames. Few chains contend, so their stacks are remembered. Without
 * that, the benchmark's `lock` takes 44% longer.
 */
static uint32_t kernel_stack(struct xp_lock_waits *waits, struct xp_resolved_record *current)
{
	struct xp_lock_reader *reader = waits->reader;
	const uint64_t changes = waits->profile->machine->kernel.changes;
	struct xp_words *chain = &current->sample.callchain;
	uint64_t hash = 0;

	for (size_t i = 1; i < chain->count; i++) {
		if (chain->items[i] >= (uint64_t)PERF_CONTEXT_MAX)
			chain->count = i;
		else
			hash = (hash << 7 | hash >> 57) ^ chain->items[i];
	}

	struct known_chain *known =
		&reader->chains[xp_hash_mix(0, hash) % XP_ARRAY_SIZE(reader->chains)];
	const size_t size = chain->count * sizeof(*chain->items);

	if (chain->count < 2 || size > sizeof(known->entries) ||
	    chain->items[0] != (uint64_t)PERF_CONTEXT_KERNEL)
		return resolve_stack(waits->profile, current);
	if (known->count != chain->count || known->kernel_changes != changes ||
	    memcmp(known->entries, chain->items, size) != 0) {
		memcpy(known->entries, chain->items, size);
		known->count = (uint32_t)chain->count;
		known->kernel_changes = changes;
		known->stack = resolve_stack(waits->profile, current);
	}
	return known->stack;
}

static void take_sample(struct xp_lock_waits *waits, struct xp_resolved_record *current)
{
	const struct xp_lock_options *options = &waits->options;
	struct xp_lock_reader *reader = waits->reader;
	const struct xp_sample *sample = &current->sample;
	const bool begins = current->event == reader->begin;

	if (sample->raw.size < reader->lock_offset + sizeof(uint64_t) ||
	    (begins && sample->raw.size < reader->flags_offset + sizeof(uint32_t))) {
		waits->profile->machine->losses.damaged++;
		return;
	}

	struct xp_lock_event event = {
		.time = sample->head.time,
		.lock = xp_load_u64(sample->raw.bytes + reader->lock_offset),
		.cgroup = sample->cgroup,
		.thread = current->state->thread->index,
		.cpu = sample->head.cpu,
		.context = sample->raw.bytes[COMMON_FLAGS] & IN_INTERRUPT,
	};

	if (!begins) {
		xp_lock_pairs_end(&reader->pairs, waiter_of(sample), &event);
		return;
	}
	event.flags = xp_load_u32(sample->raw.bytes + reader->flags_offset);
	event.wanted = (!options->times || xp_time_spans_contain(options->times, event.time)) &&
		       (!options->cpus || xp_cpus_contain(options->cpus, (int)event.cpu));
	if (options->facets & XP_FACET(STACK) && event.wanted)
		event.stack = kernel_stack(waits, current);
	xp_lock_pairs_begin(&reader->pairs, waiter_of(sample), &event);
}

static void take_ordered(struct xp_lock_waits *waits)
{
	struct xp_lock_reader *reader = waits->reader;
	struct xp_resolved_record current = { 0 };

	while (xp_sequence_take(&reader->sequence, &current))
		if (current.record->type == PERF_RECORD_SAMPLE &&
		    (current.event == reader->begin || current.event == reader->end))
			take_sample(waits, &current);
}

struct xp_error *xp_lock_waits_step(struct xp_lock_waits *waits, bool *more)
{
	XP_TRY(xp_sequence_read(&waits->reader->sequence, more));
	take_ordered(waits);
	return NULL;
}

static void notice_unpaired(const struct xp_lock_waits *waits, struct xp_notices *notices)
{
	if (waits->pairing.no_begin || waits->pairing.no_end)
		xp_notice(notices,
			  "waits that were not recorded whole are left out: %" PRIu64
			  " without a begin, %" PRIu64 " without an end",
			  waits->pairing.no_begin, waits->pairing.no_end);
	if (waits->across_loss)
		xp_notice(notices,
			  "%" PRIu64 " waits are left out, as records were lost while they lasted "
			  "and their ends may be those of later waits",
			  waits->across_loss);
}

static void notice_doubts(const struct xp_lock_reader *reader, struct xp_notices *notices)
{
	const size_t rings = reader->end->ids.count;
	const bool has_sleepers = reader->pairs.unconfirmed.count;

	if (reader->gaps.came_late)
		xp_notice(notices, "the recording tells of a loss too late, so two waits for a "
				   "sleeping lock may have been taken for one");
	if (has_sleepers && rings > 0 && rings < reader->gaps.recording->env.cpus_online)
		xp_notice(
			notices,
			"if only some CPUs were recorded, two waits of a thread that "
			"moved may have been taken for one; record all, and give -C with -i here");
}

void xp_lock_waits_finish(struct xp_lock_waits *waits, struct xp_notices *notices)
{
	struct xp_lock_reader *reader = waits->reader;

	xp_sequence_finish(&reader->sequence);
	take_ordered(waits);
	xp_gaps_finish(&reader->gaps, xp_losses_total(&waits->profile->machine->losses));
	xp_sequence_notices(&reader->sequence, notices);
	notice_doubts(reader, notices);
	xp_lock_pairs_finish(&reader->pairs);
	notice_unpaired(waits, notices);
}
