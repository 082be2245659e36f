#include "tally.h"

void xp_tally_deinit(struct xp_tally *tally)
{
	xp_keyset_deinit(&tally->keys);
	xp_vec_deinit(&tally->sums);
	xp_vec_deinit(&tally->latencies);
	XP_VEC_FOREACH(distribution, &tally->distributions)
		xp_distribution_deinit(distribution);
	xp_vec_deinit(&tally->distributions);
	xp_vec_deinit(&tally->continued);
	xp_vec_deinit(&tally->aged);
}

uint32_t xp_tally_bucket(struct xp_tally *tally, const uint64_t *key, size_t width, uint64_t facets)
{
	const uint32_t bucket = xp_keyset_intern(&tally->keys, key, width);

	xp_tally_resize(tally, tally->keys.count, facets);
	return bucket;
}

void xp_tally_merge(struct xp_tally *tally, uint32_t bucket, const struct xp_tally *other,
		    uint32_t its_bucket)
{
	xp_sums_add(&tally->sums.items[bucket], &other->sums.items[its_bucket]);
	if (other->latencies.count)
		xp_latencies_add(&tally->latencies.items[bucket],
				 &other->latencies.items[its_bucket]);
	if (other->distributions.count)
		xp_distribution_merge(&tally->distributions.items[bucket],
				      &other->distributions.items[its_bucket]);
	if (its_bucket >= other->continued.count)
		return;
	xp_vec_resize(&tally->continued, tally->keys.count);
	tally->continued.items[bucket] += other->continued.items[its_bucket];
}
