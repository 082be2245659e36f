/*
 * Keeps a live profile recent and small. Ageing renumbers buckets, stacks and threads, so no hist
 * survives it.
 */
#pragma once

#include "xperf/profile/profile.h"

/* The sums of a bucket as the last ageing left them. */
struct xp_aged_sums {
	double samples, period;
	struct xp_sums rounded;
	double dither; /* its own point of rounding: many small buckets then still add up */
};

/*
 * Of the sums that the last call left, `kept` (0 to 1) stays; what came since stays whole. Buckets
 * that have faded go. Now and then, so do this machine's threads that have ended, mappings that
 * others have replaced, and the objects that neither a mapping nor a bucket has.
 * For samples without weights or data addresses.
 */
void xp_profile_age(struct xp_profile *profile, double kept);
