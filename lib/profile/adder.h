/*
 * Samples wait here between being keyed and being added to their buckets. With many buckets each
 * addition would stall on memory twice; this way the loads of a whole run overlap. Without it,
 * the benchmark's `report` takes 50% longer.
 */
#pragma once

#include "facets.h"

#define XP_ADDER_RUN 64
#define XP_WIDEST_KEY (XP_BASE_WORDS + XP_FACET_COUNT)

#define XP_FACETS_DETAILS (XP_FACET(LATENCIES) | XP_FACETS_DISTRIBUTION)

struct xp_sample_details {
	struct xp_latencies latencies;
	uint64_t whole_period; /* of the sample, even where just a part of an interval counts */
};

struct xp_addend {
	struct xp_tally *tally;
	uint64_t period;
	uint32_t hash;
};

struct xp_adder {
	size_t width;
	uint64_t details; /* the profile's facets that split nothing */
	size_t count;
	struct xp_addend addends[XP_ADDER_RUN];
	struct xp_sample_details details_of[XP_ADDER_RUN]; /* set only if there are any */
	uint64_t keys[XP_ADDER_RUN * XP_WIDEST_KEY];
};

void xp_adder_init(struct xp_adder *adder, const struct xp_profile *profile);
void xp_adder_flush(struct xp_adder *adder);
/* For a bucket that the tally has, or has just been given. */
void xp_tally_add_details(struct xp_tally *tally, uint32_t index, uint64_t facets,
			  const struct xp_sample_details *details);

/* Adds to a bucket's period, for a sample that has been counted in another. */
void xp_adder_continue(const struct xp_adder *adder, struct xp_tally *tally, const uint64_t *key,
		       uint64_t period);

/* `width` is the adder's; as a constant it lets the compiler unroll. Set the details before. */
XP_ALWAYS_INLINE void xp_adder_add(struct xp_adder *adder, struct xp_tally *tally,
				   const uint64_t *key, size_t width, uint64_t period)
{
	const uint32_t hash = xp_hash_words(key, width);

	for (size_t i = 0; i < width; i++)
		adder->keys[adder->count * width + i] = key[i];
	adder->addends[adder->count] = (struct xp_addend){ tally, period, hash };
	if (XP_LIKELY(tally->keys.slots))
		__builtin_prefetch(&tally->keys.slots[hash & tally->keys.mask]);
	if (++adder->count == XP_ADDER_RUN)
		xp_adder_flush(adder);
}
