/* The loop over samples. facets.h has the layout of the keys. */
#include "interval_parts.h"
#include "path_sums.h"
#include "slices.h"
#include "wait_causes.h"
#include "xperf/profile/samples.h"

/* Prefetching the samples that workers have left saves 2% of the benchmark's `report`. */
enum {
	LEFT_AHEAD = 8
};

static uint32_t task_key(struct xp_profile *profile, uint32_t comm, uint32_t process,
			 uint32_t thread)
{
	uint64_t key[XP_TASK_KEY_WORDS];

	xp_task_key(profile, comm, process, thread, key);
	return xp_keyset_intern(&profile->task_keys, key, XP_TASK_KEY_WORDS);
}

/* A state's tag is its task key plus 1. */
static void tag_task_key(struct xp_profile *profile, struct xp_thread_state *state)
{
	const struct xp_thread *thread = state->thread;

	state->tag = task_key(profile, state->comm, thread->process->index, thread->index) + 1;
}

/* What lasts for one batch. */
struct summing {
	struct xp_profile *profile;
	struct xp_resolved_record current;
	uint64_t key[XP_WIDEST_KEY];
	struct xp_adder adder;
	struct xp_interval_parts parts;
};

/* Fills the first words of the key. */
XP_ALWAYS_INLINE void base_key(struct xp_profile *profile, const struct xp_resolved_record *sample,
			       uint64_t *key)
{
	const struct xp_sample_head *head = &sample->sample.head;
	struct xp_frame frame = { 0 };

	if (XP_UNLIKELY(!sample->state->tag))
		tag_task_key(profile, sample->state);
	if (profile->options.facets & XP_FACETS_FRAME)
		frame = xp_machine_frame(profile->machine, sample->state, head->cpumode, head->ip,
					 sample->time);
	xp_base_key(profile, frame, sample->state->tag - 1, key);
}

/* The next sample of the batch, or of those that workers have left. */
XP_ALWAYS_INLINE bool decode_next(struct xp_sample_iterator *samples, const struct xp_offsets *left,
				  size_t *next, enum xp_decoding decoding,
				  struct xp_resolved_record *out)
{
	if (!left)
		return xp_samples_decode_next(samples, decoding, out);
	while (*next < left->count) {
		const struct xp_record *record =
			xp_batch_record(samples->batch, left->items[(*next)++]);

		if (*next + LEFT_AHEAD < left->count)
			__builtin_prefetch(samples->batch->bytes + left->items[*next + LEFT_AHEAD]);
		if (record && xp_resolve_fields(samples->machine, record, decoding, out))
			return true;
	}
	return false;
}

/*
 * For nothing but the base key and the period, so that the sample stays in registers. Without it,
 * the benchmark's `report` takes 7% longer.
 */
static void sum_plain(struct xp_profile *profile, struct xp_adder *adder,
		      const struct xp_offsets *left)
{
	struct xp_sample_iterator samples = xp_replay_samples(&profile->replay);
	struct xp_resolved_record sample = { 0 };
	uint64_t key[XP_BASE_WORDS];

	for (size_t next = 0; decode_next(&samples, left, &next, XP_DECODE_HEAD, &sample);) {
		xp_samples_resolve(&samples, &sample);
		base_key(profile, &sample, key);
		xp_adder_add(adder, sample.event->index, key, XP_BASE_WORDS,
			     sample.sample.head.period);
	}
}

static void add_sample(struct summing *summing, uint32_t event, const uint64_t *key,
		       uint64_t period)
{
	xp_adder_add_sample(&summing->adder, event, key, &summing->current.sample, period, period);
}

static void sum_branches(struct summing *summing, struct xp_facet_input *input, uint64_t *key)
{
	for (uint64_t i = 0; i < input->sample->branch_count; i++) {
		input->branch = &input->sample->branches[i];
		/* The hardware leaves unused entries empty. */
		if (!input->branch->from && !input->branch->to)
			continue;
		xp_fill_extras(input, key);
		add_sample(summing, input->event->index, key, 1);
	}
}

static void sum_interval(struct summing *summing, const struct xp_facet_input *input, uint64_t *key)
{
	struct xp_profile *profile = summing->profile;
	const uint64_t facets = profile->options.facets;
	const uint64_t quantum = XP_MAX(profile->options.time_quantum_ns, 1);

	xp_fill_extras(input, key);
	if (profile->options.wall && facets & XP_FACETS_FRAME) {
		if (!(facets & XP_FACET(STACK)))
			xp_resolve_stack(input);
		xp_base_key(profile, xp_wall_charged_frame(&profile->chain), (uint32_t)key[1], key);
	}
	XP_VEC_FOREACH(part, &summing->parts) {
		for (size_t i = 0; i < profile->extras.count; i++) {
			if (profile->extras.items[i].facet == XP_FACET_TIME)
				key[XP_BASE_WORDS + i] =
					part->start - xp_into_step(profile, part->start, quantum);
		}
		if (part->continues && profile->options.counts_waits_once)
			xp_adder_continue(&summing->adder, input->event->index, key, part->length);
		else
			xp_adder_add_sample(&summing->adder, input->event->index, key,
					    input->sample, input->sample->head.period,
					    part->length);
	}
}

static void sum_running(struct summing *summing, const struct xp_facet_input *input, uint64_t *key)
{
	struct xp_profile *profile = summing->profile;
	const struct xp_wall *wall = profile->options.wall;
	uint64_t ns =
		xp_wall_running_ns(wall, input->event, &input->sample->head, &profile->deltas);

	if (profile->options.path)
		ns = xp_path_take_running(profile, &input->sample->head, ns);
	if (!ns)
		return;
	xp_fill_extras(input, key);
	add_sample(summing, wall->event.index, key, ns);
}

static void sum_sample(struct summing *summing, const struct xp_sample_iterator *samples)
{
	struct xp_profile *profile = summing->profile;
	struct xp_resolved_record *current = &summing->current;
	const struct xp_recorded_event *event = current->event;
	const struct xp_record *record = current->record;
	const struct xp_sample_head *head = &current->sample.head;
	const bool has_values = event->plan.sample_type & PERF_SAMPLE_READ;
	const bool is_interval = xp_event_is_interval(event);
	uint64_t *key = summing->key;

	if (has_values && !xp_deltas_take(&profile->deltas, profile->recording, event, record)) {
		profile->machine->losses.damaged++;
		return;
	}
	/* The sleep that it ended may reach into the chosen times. */
	if (XP_UNLIKELY(event == profile->causes.waker_event)) {
		xp_samples_resolve(samples, current);
		xp_keep_waker_stack(profile, current);
	}
	if (XP_UNLIKELY(is_interval))
		xp_interval_divide(profile, head, &summing->parts);
	if (is_interval ? !summing->parts.count
			: profile->options.times &&
				  !xp_time_spans_contain(profile->options.times, head->time))
		return;
	xp_samples_resolve(samples, current);
	base_key(profile, current, key);

	struct xp_facet_input input = { .profile = profile,
					.event = event,
					.record = record,
					.sample = &current->sample,
					.state = current->state,
					.time = current->time };

	if (XP_UNLIKELY(is_interval))
		input.run_state = xp_interval_run_state(event, record);
	if (profile->options.facets & XP_FACETS_BRANCH) {
		sum_branches(summing, &input, key);
	} else if (XP_UNLIKELY(profile->options.wall) && input.run_state == XP_STATE_RUNNING) {
		sum_running(summing, &input, key);
	} else if (XP_UNLIKELY(is_interval)) {
		sum_interval(summing, &input, key);
	} else {
		xp_fill_extras(&input, key);
		if (!has_values)
			add_sample(summing, event->index, key, head->period);
		else
			XP_VEC_FOREACH(delta, &profile->deltas.moved)
				add_sample(summing, delta->event->index, key, delta->period);
	}
}

/* Not inlined, so that it takes no registers from the fast path. */
static __attribute__((noinline)) void sum_general(struct summing *summing,
						  const struct xp_offsets *left)
{
	struct xp_profile *profile = summing->profile;
	const enum xp_decoding decoding = profile->decodes_all ? XP_DECODE_ALL : XP_DECODE_HEAD;
	struct xp_sample_iterator samples = xp_replay_samples(&profile->replay);

	for (size_t next = 0; decode_next(&samples, left, &next, decoding, &summing->current);)
		sum_sample(summing, &samples);
}

bool xp_profile_is_plain(const struct xp_profile *profile)
{
	XP_VEC_FOREACH(event, &profile->recording->events)
		if ((*event)->plan.sample_type & PERF_SAMPLE_READ)
			return false;
	return !profile->extras.count && !profile->decodes_all && !profile->options.times &&
	       !(profile->options.facets & XP_FACETS_DETAILS);
}

static void sum_batch(struct xp_profile *profile, const struct xp_offsets *left)
{
	struct summing summing = { .profile = profile };

	xp_adder_init(&summing.adder, profile);
	if (xp_profile_is_plain(profile))
		sum_plain(profile, &summing.adder, left);
	else
		sum_general(&summing, left);
	xp_adder_flush(&summing.adder);
	xp_vec_deinit(&summing.parts);
}

struct xp_error *xp_profile_step(struct xp_profile *profile, bool *more)
{
	const struct xp_batch *batch = NULL;
	const struct xp_offsets *left = NULL;

	XP_TRY(profile->slices ? xp_slices_next(profile->slices, &batch, &left)
			       : xp_replay_next(&profile->replay, &batch));
	xp_vec_resize(&profile->tallies, profile->recording->events.count);
	if (batch && batch->sample_count)
		sum_batch(profile, left);
	if (!batch && profile->options.path)
		xp_path_add_unsampled(profile);
	*more = batch != NULL;
	return NULL;
}

void xp_profile_add_interval(struct xp_profile *profile, uint32_t event,
			     const struct xp_bucket *facets, uint64_t length)
{
	struct xp_tally *tally = &profile->tallies.items[event];
	uint64_t key[XP_WIDEST_KEY];
	size_t width = 0;

	key[width++] = facets->frame.offset;
	key[width++] = xp_pack32(facets->frame.object,
				 task_key(profile, facets->comm, facets->process, facets->thread));
	XP_VEC_FOREACH(extra, &profile->extras)
		key[width++] = facets->extra[extra->facet];

	const uint32_t index = xp_tally_bucket(tally, key, width, profile->options.facets);

	xp_sums_add(&tally->sums.items[index], &(struct xp_sums){ 1, length });
	xp_tally_add_details(tally, index, profile->options.facets,
			     &(struct xp_sample_details){ .whole_period = length });
}
