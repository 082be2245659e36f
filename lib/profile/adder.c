#include "adder.h"

void xp_adder_init(struct xp_adder *adder, const struct xp_profile *profile)
{
	adder->tallies = profile->tallies.items;
	adder->width = XP_BASE_WORDS + profile->extras.count;
	adder->details = profile->options.facets & XP_FACETS_DETAILS;
	adder->by_weight = profile->options.by_weight;
	adder->share = (struct xp_adder_share){ 0 };
	adder->count = 0;
}

void xp_adder_add_sample(struct xp_adder *adder, uint32_t event, const uint64_t *key,
			 const struct xp_sample *sample, uint64_t period, uint64_t part)
{
	if (adder->by_weight)
		period = part = XP_MAX(sample->weight, 1);
	if (adder->details)
		adder->details_of[adder->count] = (struct xp_sample_details){
			{ sample->weight, sample->weight2, sample->weight3, sample->weight != 0 },
			period,
		};
	xp_adder_add(adder, event, key, adder->width, part);
}

void xp_adder_continue(const struct xp_adder *adder, uint32_t event, const uint64_t *key,
		       uint64_t period)
{
	struct xp_tally *tally = &adder->tallies[event];
	const uint32_t bucket = xp_tally_bucket(tally, key, adder->width, adder->details);

	xp_vec_resize(&tally->continued, tally->keys.count);
	tally->sums.items[bucket].period += period;
	tally->continued.items[bucket]++;
}

XP_ALWAYS_INLINE void flush(struct xp_adder *adder, size_t width)
{
	const size_t count = adder->count;
	struct xp_tally *const all_sums = adder->share.sums ?: adder->tallies;
	uint32_t guesses[XP_ADDER_RUN];

	for (size_t i = 0; i < count; i++) {
		const struct xp_addend *addend = &adder->addends[i];

		guesses[i] = xp_tally_guess(&adder->tallies[addend->event],
					    &all_sums[addend->event], addend->hash, width);
	}
	for (size_t i = 0; i < count; i++) {
		const struct xp_addend *addend = &adder->addends[i];
		const uint64_t *key = &adder->keys[i * width];
		struct xp_keyset *keys = &adder->tallies[addend->event].keys;
		struct xp_tally *sums = &all_sums[addend->event];
		uint32_t bucket = guesses[i];

		if (XP_UNLIKELY(bucket == XP_NOT_FOUND ||
				!xp_keyset_holds_at(keys, bucket, key, width)))
			bucket = xp_keyset_find_hashed(keys, key, width, addend->hash);
		if (XP_UNLIKELY(bucket == XP_NOT_FOUND) && adder->share.left) {
			xp_vec_push(adder->share.left, addend->offset);
			continue;
		}
		if (XP_UNLIKELY(bucket == XP_NOT_FOUND)) {
			bucket = xp_keyset_add(keys, key, width);
			xp_tally_resize(sums, keys->count, adder->details);
		}
		xp_sums_add(&sums->sums.items[bucket], &(struct xp_sums){ 1, addend->period });
		if (adder->details)
			xp_tally_add_details(sums, bucket, adder->details, &adder->details_of[i]);
	}
	adder->count = 0;
}

void xp_adder_flush(struct xp_adder *adder)
{
	if (adder->width == XP_BASE_WORDS)
		flush(adder, XP_BASE_WORDS);
	else
		flush(adder, adder->width);
}
