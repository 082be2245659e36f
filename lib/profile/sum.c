/* The loop over samples. A key is the offset, the object with the task key, then the extras. */
#include "adder.h"
#include "wait_parts.h"
#include "xperf/profile/samples.h"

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
	struct xp_resolved_record current;
	uint64_t key[XP_WIDEST_KEY];
	struct xp_adder adder;
	struct xp_wait_parts wait_parts;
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
	key[0] = profile->options.facets & XP_FACET(OFFSET) ? frame.offset : 0;
	key[1] = xp_pack32(frame.object, sample->state->tag - 1);
}

/* The fast path: nothing but the base key and the period, so the sample stays in registers. */
static void sum_plain(struct xp_profile *profile, struct xp_adder *adder)
{
	struct xp_sample_iterator samples = xp_replay_samples(&profile->replay);
	struct xp_resolved_record sample = { 0 };
	uint64_t key[XP_BASE_WORDS];

	while (xp_samples_next(&samples, XP_DECODE_HEAD, &sample)) {
		base_key(profile, &sample, key);
		xp_adder_add(adder, &profile->tallies.items[sample.event->index], key,
			     XP_BASE_WORDS, sample.sample.head.period);
	}
}

static void fill_extras(const struct xp_facet_input *input, uint64_t *key)
{
	for (size_t i = 0; i < input->profile->extras.count; i++)
		key[XP_BASE_WORDS + i] = input->profile->extras.items[i].how->value(input);
}

static void add_sample(struct summing *summing, uint32_t event, const uint64_t *key,
		       uint64_t period)
{
	const struct xp_sample *sample = &summing->current.sample;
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

static void sum_sample(struct summing *summing, const struct xp_sample_iterator *samples)
{
	struct xp_profile *profile = summing->profile;
	struct xp_resolved_record *current = &summing->current;
	const struct xp_recorded_event *event = current->event;
	const struct xp_record *record = current->record;
	const struct xp_sample_head *head = &current->sample.head;
	const bool has_values = event->plan.sample_type & PERF_SAMPLE_READ;
	const bool is_wait = xp_event_is_off_cpu(event);
	uint64_t *key = summing->key;

	if (has_values && !xp_deltas_take(&profile->deltas, profile->recording, event, record)) {
		profile->machine->losses.damaged++;
		return;
	}
	if (XP_UNLIKELY(is_wait))
		xp_wait_divide(profile, head, &summing->wait_parts);
	if (is_wait ? !summing->wait_parts.count
		    : profile->options.times &&
			      !xp_time_spans_contain(profile->options.times, head->time))
		return;
	xp_samples_resolve(samples, current);
	base_key(profile, current, key);

	struct xp_facet_input input = { .profile = profile,
					.event = event,
					.sample = &current->sample,
					.state = current->state,
					.time = current->time };

	if (profile->options.facets & XP_FACETS_BRANCH) {
		sum_branches(summing, &input, key);
	} else if (XP_UNLIKELY(is_wait)) {
		sum_wait(summing, &input, record, key);
	} else if (XP_UNLIKELY(profile->options.wall)) {
		sum_running(summing, &input, key);
	} else {
		fill_extras(&input, key);
		if (!has_values)
			add_sample(summing, event->index, key, head->period);
		else
			XP_VEC_FOREACH(delta, &profile->deltas.moved)
				add_sample(summing, delta->event->index, key, delta->period);
	}
}

/* Not inlined, so that it takes no registers from the fast path. */
static __attribute__((noinline)) void sum_general(struct summing *summing)
{
	struct xp_profile *profile = summing->profile;
	const enum xp_decoding decoding = profile->decodes_all ? XP_DECODE_ALL : XP_DECODE_HEAD;
	struct xp_sample_iterator samples = xp_replay_samples(&profile->replay);

	while (xp_samples_decode_next(&samples, decoding, &summing->current))
		sum_sample(summing, &samples);
}

static bool is_plain(const struct xp_profile *profile)
{
	XP_VEC_FOREACH(event, &profile->recording->events)
		if ((*event)->plan.sample_type & PERF_SAMPLE_READ)
			return false;
	return !profile->extras.count && !profile->decodes_all && !profile->options.times;
}

static void sum_batch(struct xp_profile *profile)
{
	struct summing summing = {
		.profile = profile,
		.adder = { .width = XP_BASE_WORDS + profile->extras.count,
			   .sums_latencies = profile->options.facets & XP_FACET(LATENCIES) },
	};

	if (is_plain(profile))
		sum_plain(profile, &summing.adder);
	else
		sum_general(&summing);
	xp_adder_flush(&summing.adder);
	xp_vec_deinit(&summing.wait_parts);
}

struct xp_error *xp_profile_step(struct xp_profile *profile, bool *more)
{
	const struct xp_batch *batch = NULL;

	XP_TRY(xp_replay_next(&profile->replay, &batch));
	xp_vec_resize(&profile->tallies, profile->recording->events.count);
	if (batch && batch->sample_count)
		sum_batch(profile);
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
