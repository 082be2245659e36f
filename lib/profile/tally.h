/* The sums of a tally's buckets, with the details that the profile's facets ask for. */
#pragma once

#include "xperf/profile/profile.h"

#define XP_FACETS_DETAILS (XP_FACET(LATENCIES) | XP_FACETS_DISTRIBUTION)

struct xp_sample_details {
	struct xp_latencies latencies;
	uint64_t whole_period; /* of the sample, even where just a part of an interval counts */
};

void xp_tally_deinit(struct xp_tally *tally);

/* Gives it empty sums for so many buckets. */
static inline void xp_tally_resize(struct xp_tally *tally, size_t buckets, uint64_t facets)
{
	xp_vec_resize(&tally->sums, buckets);
	if (facets & XP_FACET(LATENCIES))
		xp_vec_resize(&tally->latencies, buckets);
	if (facets & XP_FACETS_DISTRIBUTION)
		xp_vec_resize(&tally->distributions, buckets);
}

/* The bucket that likely has the hash, or XP_NOT_FOUND. Prefetches its key, and its `sums`. */
XP_ALWAYS_INLINE uint32_t xp_tally_guess(const struct xp_tally *tally, const struct xp_tally *sums,
					 uint32_t hash, size_t width)
{
	const uint32_t likely = xp_keyset_guess(&tally->keys, hash, width);

	if (likely != XP_NOT_FOUND)
		__builtin_prefetch(&sums->sums.items[likely], 1);
	return likely;
}

/* The key's bucket, which is added if there is none. */
uint32_t xp_tally_bucket(struct xp_tally *tally, const uint64_t *key, size_t width,
			 uint64_t facets);

static inline void xp_tally_add_details(struct xp_tally *tally, uint32_t bucket, uint64_t facets,
					const struct xp_sample_details *details)
{
	if (facets & XP_FACET(LATENCIES))
		xp_latencies_add(&tally->latencies.items[bucket], &details->latencies);
	if (facets & XP_FACETS_DISTRIBUTION)
		xp_distribution_add(&tally->distributions.items[bucket], details->whole_period);
	if (facets & XP_FACET(PERCENTILES))
		xp_distribution_bin(&tally->distributions.items[bucket], details->whole_period);
}

/* Adds a bucket of another tally with the same facets. */
void xp_tally_merge(struct xp_tally *tally, uint32_t bucket, const struct xp_tally *other,
		    uint32_t its_bucket);
