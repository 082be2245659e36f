#include "xperf/profile/aging.h"

#include "facets.h"
#include "survivors.h"

/* A bucket goes when this much of a sample is left. */
#define FADED (1.0 / 32)
/* Threads are moved when their table has grown by half of what is alive, and by this. */
#define LEAST_GROWTH 256

/* The tables that keys pointed into; only what a bucket still needs gets into the new ones. */
struct renewal {
	struct xp_profile *profile;
	struct xp_stacks stacks;
	XP_VEC(uint32_t) new_stacks; /* by former index, plus 1 */
	struct xp_keyset frames;
	bool moves_threads;
	struct xp_keyset task_keys;
	struct xp_survivors survivors;
};

static void renewal_deinit(struct renewal *renewal)
{
	xp_stacks_deinit(&renewal->stacks);
	xp_vec_deinit(&renewal->new_stacks);
	xp_keyset_deinit(&renewal->frames);
	xp_keyset_deinit(&renewal->task_keys);
	xp_survivors_deinit(&renewal->survivors);
}

static uint32_t renew_stack(struct renewal *renewal, uint32_t index)
{
	if (index == XP_NO_STACK)
		return index;
	if (!renewal->new_stacks.items[index]) {
		struct xp_stack stack = xp_stacks_get(&renewal->stacks, index);

		stack.caller = renew_stack(renewal, stack.caller);
		renewal->new_stacks.items[index] =
			xp_stacks_add(&renewal->profile->stacks, stack) + 1;
	}
	return renewal->new_stacks.items[index] - 1;
}

static uint32_t renew_task_key(struct renewal *renewal, uint32_t index)
{
	const uint64_t facets = renewal->profile->options.facets;
	const uint64_t *former = xp_keyset_key(&renewal->task_keys, index, XP_TASK_KEY_WORDS);
	struct xp_survivors *survivors = &renewal->survivors;
	uint32_t comm = 0, process = 0, thread = 0;

	if (facets & XP_FACET(COMM))
		comm = xp_survivors_comm(survivors, (uint32_t)former[0]);
	if (facets & XP_FACET(PROCESS))
		process = xp_survivors_thread(survivors, (uint32_t)(former[1] >> 32));
	if (facets & XP_FACET(THREAD))
		thread = xp_survivors_thread(survivors, (uint32_t)former[1]);
	return xp_keyset_intern(&renewal->profile->task_keys,
				(uint64_t[]){ comm, xp_pack32(process, thread) },
				XP_TASK_KEY_WORDS);
}

static void renew_key(struct renewal *renewal, uint64_t *key)
{
	struct xp_profile *profile = renewal->profile;
	uint64_t *word = key + XP_BASE_WORDS;

	if (renewal->moves_threads)
		key[1] = xp_pack32((uint32_t)(key[1] >> 32),
				   renew_task_key(renewal, (uint32_t)key[1]));
	XP_VEC_FOREACH(extra, &profile->extras) {
		if (extra->facet == XP_FACET_STACK)
			*word = renew_stack(renewal, (uint32_t)*word);
		else if (extra->facet == XP_FACET_BRANCH_FROM || extra->facet == XP_FACET_BRANCH_TO)
			*word = xp_keyset_intern(
				&profile->frames,
				xp_keyset_key(&renewal->frames, (uint32_t)*word, 2), 2);
		word++;
	}
}

/* Spread evenly over (0, 1). */
static double next_dither(struct xp_profile *profile)
{
	return ((double)(uint16_t)(++profile->dithers * 40503U) + 0.5) / 65536;
}

static void age_sums(struct xp_aged_sums *aged, struct xp_sums present, double kept)
{
	aged->samples = aged->samples * kept + (double)(present.samples - aged->rounded.samples);
	aged->period = aged->period * kept + (double)(present.period - aged->rounded.period);
	aged->rounded = (struct xp_sums){ (uint64_t)(aged->samples + aged->dither),
					  (uint64_t)XP_MIN(aged->period + aged->dither, 0x1p63) };
	if (aged->samples < FADED)
		aged->rounded = (struct xp_sums){ 0 };
}

static void age_tally(struct renewal *renewal, struct xp_tally *tally, double kept)
{
	struct xp_profile *profile = renewal->profile;
	const size_t width = XP_BASE_WORDS + profile->extras.count;
	XP_AUTO(xp_keyset_deinit) struct xp_keyset former = tally->keys;
	uint64_t key[XP_BASE_WORDS + XP_FACET_COUNT];

	tally->keys = (struct xp_keyset){ 0 };
	xp_vec_resize(&tally->aged, former.count);
	for (uint32_t i = 0; i < former.count; i++) {
		struct xp_aged_sums aged = tally->aged.items[i];

		if (aged.dither == 0)
			aged.dither = next_dither(profile);
		age_sums(&aged, tally->sums.items[i], kept);
		profile->aged_samples += tally->sums.items[i].samples - aged.rounded.samples;
		if (!aged.rounded.samples && !aged.rounded.period)
			continue;
		memcpy(key, xp_keyset_key(&former, i, width), width * sizeof(*key));
		renew_key(renewal, key);
		const uint32_t index = xp_keyset_add(&tally->keys, key, width);

		tally->aged.items[index] = aged;
		tally->sums.items[index] = aged.rounded;
	}
	tally->aged.count = tally->sums.count = tally->keys.count;
	tally->latencies.count = XP_MIN(tally->latencies.count, tally->keys.count);
}

static void forget_counters(struct xp_profile *profile)
{
	XP_AUTO(xp_keyset_deinit) struct xp_keyset tids = { 0 };

	XP_VEC_FOREACH(state, &profile->machine->threads.newest)
		xp_keyset_intern(&tids, &(uint64_t){ (*state)->thread->tid }, 1);
	xp_deltas_keep_threads(&profile->deltas, &tids);
}

void xp_profile_age(struct xp_profile *profile, double kept)
{
	struct xp_machine *machine = profile->machine;
	XP_AUTO(renewal_deinit)
	struct renewal renewal = {
		.profile = profile,
		.stacks = profile->stacks,
		.frames = profile->frames,
		.moves_threads = xp_threads_weight(&machine->threads) >
				 profile->allowed_weight + LEAST_GROWTH,
		.survivors.machine = machine,
	};

	profile->stacks = (struct xp_stacks){ 0 };
	profile->frames = (struct xp_keyset){ 0 };
	xp_vec_resize(&renewal.new_stacks, renewal.stacks.keys.count);
	if (renewal.moves_threads) {
		renewal.task_keys = profile->task_keys;
		profile->task_keys = (struct xp_keyset){ 0 };
		xp_survivors_move(&renewal.survivors);
		forget_counters(profile);
		profile->allowed_weight =
			xp_threads_weight(&machine->threads) + renewal.survivors.living_weight / 2;
	}
	XP_VEC_FOREACH(tally, &profile->tallies)
		age_tally(&renewal, tally, kept);
}
