#include "adder.h"

void xp_adder_init(struct xp_adder *adder, const struct xp_profile *profile)
{
	adder->width = XP_BASE_WORDS + profile->extras.count;
	adder->details = profile->options.facets & XP_FACETS_DETAILS;
	adder->count = 0;
}

inline void xp_tally_add_details(struct xp_tally *tally, uint32_t index, uint64_t facets,
				 const struct xp_sample_details *details)
{
	if (facets & XP_FACET(LATENCIES)) {
		if (XP_UNLIKELY(index == tally->latencies.count))
			xp_vec_push(&tally->latencies, { 0 });
		xp_latencies_add(&tally->latencies.items[index], &details->latencies);
	}
	if (facets & XP_FACETS_DISTRIBUTION) {
		if (XP_UNLIKELY(index == tally->distributions.count))
			xp_vec_push(&tally->distributions, { 0 });
		xp_distribution_add(&tally->distributions.items[index], details->whole_period);
	}
	if (facets & XP_FACET(PERCENTILES))
		xp_distribution_bin(&tally->distributions.items[index], details->whole_period);
}

void xp_adder_continue(const struct xp_adder *adder, struct xp_tally *tally, const uint64_t *key,
		       uint64_t period)
{
	const uint32_t index = xp_keyset_intern(&tally->keys, key, adder->width);

	xp_vec_resize(&tally->sums, tally->keys.count);
	xp_vec_resize(&tally->continued, tally->keys.count);
	if (adder->details & XP_FACET(LATENCIES))
		xp_vec_resize(&tally->latencies, tally->keys.count);
	if (adder->details & XP_FACETS_DISTRIBUTION)
		xp_vec_resize(&tally->distributions, tally->keys.count);
	tally->sums.items[index].period += period;
	tally->continued.items[index]++;
}

void xp_adder_flush(struct xp_adder *adder)
{
	const size_t count = adder->count, width = adder->width;
	uint32_t guesses[XP_ADDER_RUN];

	for (size_t i = 0; i < count; i++) {
		const struct xp_tally *tally = adder->addends[i].tally;
		uint32_t slot = adder->addends[i].hash;
		const uint32_t likely =
			xp_keyset_probe(&tally->keys, adder->addends[i].hash, &slot);

		guesses[i] = likely;
		if (likely == XP_NOT_FOUND)
			continue;
		__builtin_prefetch(xp_keyset_key(&tally->keys, likely, width));
		__builtin_prefetch(&tally->sums.items[likely], 1);
	}
	for (size_t i = 0; i < count; i++) {
		const struct xp_addend *addend = &adder->addends[i];
		const uint64_t *key = &adder->keys[i * width];
		struct xp_tally *tally = addend->tally;
		uint32_t index = guesses[i];

		if (XP_UNLIKELY(index == XP_NOT_FOUND ||
				!xp_keyset_holds_at(&tally->keys, index, key, width)))
			index = xp_keyset_find_hashed(&tally->keys, key, width, addend->hash);
		if (XP_UNLIKELY(index == XP_NOT_FOUND)) {
			index = xp_keyset_add(&tally->keys, key, width);
			xp_vec_push(&tally->sums, (struct xp_sums){ 0 });
		}
		xp_sums_add(&tally->sums.items[index], &(struct xp_sums){ 1, addend->period });
		if (adder->details)
			xp_tally_add_details(tally, index, adder->details, &adder->details_of[i]);
	}
	adder->count = 0;
}
