/* The loop over samples. A key is the offset, the object with the task key, then the extras. */
#include "adder.h"
#include "wait_parts.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Threads that the query cannot tell apart share a task key. A state's tag is that key plus 1. */
static void tag_task_key(struct xp_profile *profile, struct xp_thread_state *state)
{
	const uint64_t facets = profile->options.facets;
	const uint64_t key[XP_TASK_KEY_WORDS] = {
		facets & XP_FACET(COMM) ? state->comm : 0,
		xp_pack32(facets & XP_FACET(PROCESS) ? state->thread->process->index : 0,
			  facets & XP_FACET(THREAD) ? state->thread->index : 0),
	};

	state->tag = xp_keyset_intern(&profile->task_keys, key, XP_TASK_KEY_WORDS) + 1;
}

/* What lasts for one batch. */
struct summing {
	struct xp_profile *profile;
	const struct xp_recorded_event *decoded; /* whose sample `sample` last held */
	struct xp_sample sample;
	uint64_t key[XP_WIDEST_KEY];
	struct xp_adder adder;
	struct xp_wait_parts wait_parts;
};

/* Fills the first words of the key and returns the sample's thread. */
ALWAYS_INLINE struct xp_thread_state *base_key(struct xp_profile *profile,
					       const struct xp_sample_head *head, uint64_t time,
					       uint64_t *key)
{
	struct xp_thread_state *state =
		xp_machine_thread(profile->machine, head->pid, head->tid, time);
	struct xp_frame frame = { 0 };

	if (XP_UNLIKELY(!state->tag))
		tag_task_key(profile, state);
	if (profile->options.facets & XP_FACETS_FRAME)
		frame = xp_machine_frame(profile->machine, state, head->cpumode, head->ip, time);
	key[0] = profile->options.facets & XP_FACET(OFFSET) ? frame.offset : 0;
	key[1] = xp_pack32(frame.object, state->tag - 1);
	return state;
}

/* The fast path: nothing but the base key and the period. False for a damaged record. */
ALWAYS_INLINE bool sum_plain(struct summing *summing, const struct xp_recorded_event *event,
			     const struct xp_record *record, size_t offset)
{
	struct xp_profile *profile = summing->profile;
	struct xp_sample_head head;
	uint64_t key[XP_BASE_WORDS];

	if (!xp_sample_decode_head(&event->plan, record, &head))
		return false;
	base_key(profile, &head, xp_replay_reach(&profile->replay, head.time, offset), key);
	xp_adder_add(&summing->adder, &profile->tallies.items[event->index], key, XP_BASE_WORDS,
		     head.period);
	return true;
}

static void fill_extras(const struct xp_facet_input *input, uint64_t *key)
{
	for (size_t i = 0; i < input->profile->extras.count; i++)
		key[XP_BASE_WORDS + i] = input->profile->extras.items[i].how->value(input);
}

static void add_sample(struct summing *summing, uint32_t event, const uint64_t *key,
		       uint64_t period)
{
	const struct xp_sample *sample = &summing->sample;
	struct xp_adder *adder = &summing->adder;

	if (summing->profile->options.by_weight)
		period = XP_MAX(sample->weight, 1);
	if (adder->sums_latencies)
		adder->latencies[adder->count] =
			(struct xp_latencies){ sample->weight, sample->weight2, sample->weight3,
					       sample->weight != 0 };
	xp_adder_add(adder, &summing->profile->tallies.items[event], key, adder->width, period);
}

static void sum_branches(struct summing *summing, struct xp_facet_input *input, uint64_t *key)
{
	for (uint64_t i = 0; i < input->sample->branch_count; i++) {
		input->branch = &input->sample->branches[i];
		/* The hardware leaves unused entries empty. */
		if (!input->branch->from && !input->branch->to)
			continue;
		fill_extras(input, key);
		add_sample(summing, input->event->index, key, 1);
	}
}

/* Every wait begins in the scheduler, so its own time goes to the innermost user code. */
static void key_on_user_frame(const struct xp_facet_input *input, uint64_t *key)
{
	const struct xp_profile *profile = input->profile;

	if (!(profile->options.facets & XP_FACET(STACK)))
		xp_resolve_stack(input);

	struct xp_frame frame = profile->chain.links.items[profile->chain.links.count > 1].frame;

	XP_VEC_FOREACH(link, &profile->chain.links) {
		if (profile->machine->objects.all.items[link->frame.object].level == '.') {
			frame = link->frame;
			break;
		}
	}
	key[0] = profile->options.facets & XP_FACET(OFFSET) ? frame.offset : 0;
	key[1] = xp_pack32(frame.object, (uint32_t)key[1]);
}

static void sum_wait(struct summing *summing, struct xp_facet_input *input,
		     const struct xp_record *record, uint64_t *key)
{
	struct xp_profile *profile = summing->profile;
	const uint64_t quantum = XP_MAX(profile->options.time_quantum_ns, 1);

	input->run_state =
		record->misc & XP_MISC_PREEMPTED ? XP_STATE_PREEMPTED : XP_STATE_SLEEPING;
	fill_extras(input, key);
	if (profile->options.wall && profile->options.facets & XP_FACETS_FRAME)
		key_on_user_frame(input, key);
	XP_VEC_FOREACH(part, &summing->wait_parts) {
		for (size_t i = 0; i < profile->extras.count; i++) {
			if (profile->extras.items[i].facet == XP_FACET_TIME)
				key[XP_BASE_WORDS + i] = part->start - part->start % quantum;
		}
		add_sample(summing, input->event->index, key, part->length);
	}
}

static void sum_running(struct summing *summing, const struct xp_facet_input *input, uint64_t *key)
{
	const struct xp_profile *profile = summing->profile;
	const struct xp_wall *wall = profile->options.wall;
	uint64_t ns = 0;

	if (!(input->event->plan.sample_type & PERF_SAMPLE_READ))
		ns = xp_wall_running_ns(wall, input->event, input->sample->head.period);
	else
		XP_VEC_FOREACH(delta, &profile->deltas.moved)
			ns += xp_wall_running_ns(wall, delta->event, delta->period);
	/* The idle task runs while the others wait, which has been counted. */
	if (!ns || !input->sample->head.tid)
		return;
	fill_extras(input, key);
	add_sample(summing, wall->event.index, key, ns);
}

static bool decode(struct summing *summing, const struct xp_recorded_event *event,
		   const struct xp_record *record)
{
	if (!summing->profile->decodes_all)
		return xp_sample_decode_head(&event->plan, record, &summing->sample.head);
	if (event == summing->decoded)
		return xp_sample_decode_again(&event->plan, record, &summing->sample);
	summing->decoded = event;
	return xp_sample_decode(&event->plan, record, &summing->sample);
}

/* False for a damaged record. */
static __attribute__((noinline)) bool sum_general(struct summing *summing,
						  const struct xp_recorded_event *event,
						  const struct xp_record *record, size_t offset)
{
	struct xp_profile *profile = summing->profile;
	const struct xp_sample_head *head = &summing->sample.head;
	const bool has_values = event->plan.sample_type & PERF_SAMPLE_READ;
	const bool is_wait = xp_event_is_off_cpu(event);
	struct xp_facet_input input = { .profile = profile,
					.event = event,
					.sample = &summing->sample };
	uint64_t *key = summing->key;

	if (!decode(summing, event, record) ||
	    (has_values && !xp_deltas_take(&profile->deltas, profile->recording, event, record)))
		return false;
	if (XP_UNLIKELY(is_wait))
		xp_wait_divide(profile, head, &summing->wait_parts);
	if (is_wait ? !summing->wait_parts.count
		    : profile->options.times &&
			      !xp_time_spans_contain(profile->options.times, head->time))
		return true;
	input.time = xp_replay_reach(&profile->replay, head->time, offset);
	input.state = base_key(profile, head, input.time, key);
	if (profile->options.facets & XP_FACETS_BRANCH) {
		sum_branches(summing, &input, key);
		return true;
	}
	if (XP_UNLIKELY(is_wait)) {
		sum_wait(summing, &input, record, key);
		return true;
	}
	if (XP_UNLIKELY(profile->options.wall)) {
		sum_running(summing, &input, key);
		return true;
	}
	fill_extras(&input, key);
	if (!has_values)
		add_sample(summing, event->index, key, head->period);
	else
		XP_VEC_FOREACH(delta, &profile->deltas.moved)
			add_sample(summing, delta->event->index, key, delta->period);
	return true;
}

static void sum_batch(struct xp_profile *profile, const struct xp_batch *batch)
{
	const bool general =
		profile->extras.count || profile->decodes_all || profile->options.times;
	struct xp_losses *losses = &profile->machine->losses;
	struct summing summing = {
		.profile = profile,
		.adder = { .width = XP_BASE_WORDS + profile->extras.count,
			   .sums_latencies = profile->options.facets & XP_FACET(LATENCIES) },
	};
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (XP_UNLIKELY(record->type != PERF_RECORD_SAMPLE))
			continue;
		const struct xp_recorded_event *event = xp_sample_event(profile->recording, record);

		if (XP_UNLIKELY(!event))
			losses->unknown_ids++;
		else if (general || event->plan.sample_type & PERF_SAMPLE_READ)
			losses->damaged += !sum_general(&summing, event, record, at);
		else if (XP_UNLIKELY(!sum_plain(&summing, event, record, at)))
			losses->damaged++;
	}
	xp_adder_flush(&summing.adder);
	xp_vec_deinit(&summing.wait_parts);
}

struct xp_error *xp_profile_step(struct xp_profile *profile, bool *more)
{
	const struct xp_batch *batch = NULL;

	XP_TRY(xp_replay_next(&profile->replay, &batch));
	xp_vec_resize(&profile->tallies, profile->recording->events.count);
	if (batch && batch->sample_count)
		sum_batch(profile, batch);
	*more = batch != NULL;
	return NULL;
}

struct xp_frame xp_profile_bucket_frame(const struct xp_profile *profile, uint32_t event,
					uint32_t index)
{
	const uint64_t *key = xp_keyset_key(&profile->tallies.items[event].keys, index,
					    XP_BASE_WORDS + profile->extras.count);

	return (struct xp_frame){ .object = (uint32_t)(key[1] >> 32), .offset = key[0] };
}

void xp_profile_expect_bucket(const struct xp_profile *profile, uint32_t event, uint32_t index)
{
	const struct xp_tally *tally = &profile->tallies.items[event];

	__builtin_prefetch(
		xp_keyset_key(&tally->keys, index, XP_BASE_WORDS + profile->extras.count));
	__builtin_prefetch(&tally->sums.items[index]);
	if (tally->latencies.count)
		__builtin_prefetch(&tally->latencies.items[index]);
}

void xp_profile_bucket_again(const struct xp_profile *profile, uint32_t event, uint32_t index,
			     struct xp_bucket *out)
{
	const struct xp_tally *tally = &profile->tallies.items[event];
	const uint64_t *key =
		xp_keyset_key(&tally->keys, index, XP_BASE_WORDS + profile->extras.count);
	const uint64_t *task_key =
		xp_keyset_key(&profile->task_keys, (uint32_t)key[1], XP_TASK_KEY_WORDS);

	out->comm = (uint32_t)task_key[0];
	out->process = (uint32_t)(task_key[1] >> 32);
	out->thread = (uint32_t)task_key[1];
	out->frame = xp_profile_bucket_frame(profile, event, index);
	out->sums = tally->sums.items[index];
	if (tally->latencies.count)
		out->latencies = tally->latencies.items[index];
	for (size_t i = 0; i < profile->extras.count; i++)
		out->extra[profile->extras.items[i].facet] = key[XP_BASE_WORDS + i];
}

void xp_profile_bucket(const struct xp_profile *profile, uint32_t event, uint32_t index,
		       struct xp_bucket *out)
{
	*out = (struct xp_bucket){ 0 };
	xp_profile_bucket_again(profile, event, index, out);
}
