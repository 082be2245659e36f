/*
 * Samples wait here between being keyed and being added to their buckets. With many buckets each
 * addition would stall on memory twice; this way the loads of a whole run overlap. Without it,
 * the benchmark's `report` takes 50% longer.
 */
#pragma once

#include "facets.h"
#include "tally.h"

#define XP_ADDER_RUN 64
#define XP_WIDEST_KEY (XP_BASE_WORDS + XP_FACET_COUNT)

struct xp_addend {
	uint64_t period;
	uint32_t event;
	uint32_t hash;
	uint32_t offset; /* of the sample in its batch; only a worker sets it */
};

XP_VEC_TYPE(xp_offsets, uint32_t);

/* A worker makes no bucket: see slices.h. */
struct xp_adder_share {
	struct xp_tally *sums;	 /* by event; their buckets are those of the profile's tallies */
	struct xp_offsets *left; /* gets the samples that have none */
};

struct xp_adder {
	struct xp_tally *tallies; /* by event */
	size_t width;
	uint64_t details; /* the profile's facets that split nothing */
	bool by_weight;
	struct xp_adder_share share; /* zeroed, but for a worker */
	size_t count;
	struct xp_addend addends[XP_ADDER_RUN];
	struct xp_sample_details details_of[XP_ADDER_RUN]; /* set only if there are any */
	uint64_t keys[XP_ADDER_RUN * XP_WIDEST_KEY];
};

void xp_adder_init(struct xp_adder *adder, const struct xp_profile *profile);
void xp_adder_flush(struct xp_adder *adder);

/* Adds to a bucket's period, for a sample that has been counted in another. */
void xp_adder_continue(const struct xp_adder *adder, uint32_t event, const uint64_t *key,
		       uint64_t period);

/* `width` is the adder's; as a constant it lets the compiler unroll. Set the details before. */
XP_ALWAYS_INLINE void xp_adder_add(struct xp_adder *adder, uint32_t event, const uint64_t *key,
				   size_t width, uint64_t period)
{
	const size_t count = adder->count;
	const uint32_t hash = xp_hash_words(key, width);
	struct xp_addend *addend = &adder->addends[count];

	for (size_t i = 0; i < width; i++)
		adder->keys[count * width + i] = key[i];
	addend->period = period;
	addend->event = event;
	addend->hash = hash;
	xp_keyset_prefetch(&adder->tallies[event].keys, hash);
	adder->count = count + 1;
	if (count + 1 == XP_ADDER_RUN)
		xp_adder_flush(adder);
}

/* With its weight and details. `part` is what counts of the period. */
void xp_adder_add_sample(struct xp_adder *adder, uint32_t event, const uint64_t *key,
			 const struct xp_sample *sample, uint64_t period, uint64_t part);
