#include "xperf/profile/aging.h"

#include "facets.h"
#include "xperf/base/io.h"
#include "xperf/profile/forgetting.h"

/* A bucket goes when this much of a sample is left. */
#define FADED (1.0 / 32)

/* The tables that keys pointed into; only what a bucket still needs gets into the new ones. */
struct renewal {
	struct xp_profile *profile;
	struct xp_stacks stacks;
	XP_VEC(uint32_t) new_stacks; /* by former index, plus 1 */
	struct xp_keyset frames;
	bool compacts;
	struct xp_keyset task_keys;
	struct xp_compaction compaction;
};

static void renewal_deinit(struct renewal *renewal)
{
	xp_stacks_deinit(&renewal->stacks);
	xp_vec_deinit(&renewal->new_stacks);
	xp_keyset_deinit(&renewal->frames);
	xp_keyset_deinit(&renewal->task_keys);
	if (!renewal->compacts)
		return;
	xp_compaction_end(&renewal->compaction);
	xp_machine_forget(renewal->profile->machine, renewal->compaction.now);
	xp_chain_forget(&renewal->profile->chain);
}

static void keep_object(const struct renewal *renewal, uint64_t object)
{
	if (renewal->compacts)
		xp_objects_keep(&renewal->profile->machine->objects, (uint32_t)object);
}

static uint32_t renew_stack(struct renewal *renewal, uint32_t index)
{
	if (index == XP_NO_STACK)
		return index;
	if (!renewal->new_stacks.items[index]) {
		struct xp_stack stack = xp_stacks_get(&renewal->stacks, index);

		keep_object(renewal, stack.frame.object);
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
	struct xp_compaction *compaction = &renewal->compaction;
	uint32_t comm = 0, process = 0, thread = 0;

	if (facets & XP_FACET(COMM))
		comm = xp_compaction_comm(compaction, (uint32_t)former[0]);
	if (facets & XP_FACET(PROCESS))
		process = xp_compaction_thread(compaction, (uint32_t)(former[1] >> 32));
	if (facets & XP_FACET(THREAD))
		thread = xp_compaction_thread(compaction, (uint32_t)former[1]);
	return xp_keyset_intern(&renewal->profile->task_keys,
				(uint64_t[]){ comm, xp_pack32(process, thread) },
				XP_TASK_KEY_WORDS);
}

static uint32_t renew_frame(struct renewal *renewal, uint32_t index)
{
	const uint64_t *frame = xp_keyset_key(&renewal->frames, index, 2);

	keep_object(renewal, frame[0]);
	return xp_keyset_intern(&renewal->profile->frames, frame, 2);
}

static void renew_key(struct renewal *renewal, uint64_t *key)
{
	struct xp_profile *profile = renewal->profile;
	uint64_t *word = key + XP_BASE_WORDS;

	keep_object(renewal, key[1] >> 32);
	if (renewal->compacts)
		key[1] = xp_pack32((uint32_t)(key[1] >> 32),
				   renew_task_key(renewal, (uint32_t)key[1]));
	XP_VEC_FOREACH(extra, &profile->extras) {
		if (extra->facet == XP_FACET_STACK)
			*word = renew_stack(renewal, (uint32_t)*word);
		else if (extra->facet == XP_FACET_CMDLINE && renewal->compacts)
			*word = xp_compaction_space(&renewal->compaction,
						    renewal->compaction.former.spaces.items[*word])
					->index;
		else if (extra->facet == XP_FACET_BRANCH_FROM || extra->facet == XP_FACET_BRANCH_TO)
			*word = renew_frame(renewal, (uint32_t)*word);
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
		if (!aged.rounded.samples && !aged.rounded.period)
			continue;
		memcpy(key, xp_keyset_key(&former, i, width), width * sizeof(*key));
		renew_key(renewal, key);
		const uint32_t index = xp_keyset_add(&tally->keys, key, width);

		tally->aged.items[index] = aged;
		tally->sums.items[index] = aged.rounded;
		if (tally->latencies.count)
			tally->latencies.items[index] = tally->latencies.items[i];
		if (tally->distributions.count) {
			const struct xp_distribution faded = tally->distributions.items[index];

			tally->distributions.items[index] = tally->distributions.items[i];
			tally->distributions.items[i] = faded;
		}
	}
	while (tally->distributions.count > tally->keys.count)
		xp_distribution_deinit(&tally->distributions.items[--tally->distributions.count]);
	tally->aged.count = tally->sums.count = tally->keys.count;
	tally->latencies.count = XP_MIN(tally->latencies.count, tally->keys.count);
}

void xp_profile_age(struct xp_profile *profile, double kept)
{
	struct xp_machine *machine = profile->machine;
	XP_AUTO(renewal_deinit)
	struct renewal renewal = {
		.profile = profile,
		.stacks = profile->stacks,
		.frames = profile->frames,
		.compacts = xp_forgetting_is_due(machine, xp_now_ns(), XP_CAUGHT_UP),
	};

	profile->stacks = (struct xp_stacks){ 0 };
	profile->frames = (struct xp_keyset){ 0 };
	xp_vec_resize(&renewal.new_stacks, renewal.stacks.keys.count);
	if (renewal.compacts) {
		renewal.task_keys = profile->task_keys;
		profile->task_keys = (struct xp_keyset){ 0 };
		xp_machine_begin_compaction(machine, &renewal.compaction, xp_now_ns(),
					    XP_CAUGHT_UP);
	}
	xp_deltas_drop_ended(&profile->deltas);
	XP_VEC_FOREACH(tally, &profile->tallies)
		age_tally(&renewal, tally, kept);
}
