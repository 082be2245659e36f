#include "xperf/base/keyset.h"

#include <string.h>

#include "xperf/base/alloc.h"

enum {
	FIRST_SLOT_COUNT = 8, /* small, as each of 100,000 binaries has some */
	/* Between these it grows fourfold, which saves 9% of the benchmark's `report-many`. */
	FAST_GROWTH_FROM = 2 << 10,
	FAST_GROWTH_UNTIL = 128 << 10,
};

void xp_keyset_deinit(struct xp_keyset *set)
{
	free(set->keys);
	free(set->slots);
	*set = (struct xp_keyset){ 0 };
}

void xp_keyset_clear(struct xp_keyset *set)
{
	if (set->count)
		memset(set->slots, 0, ((size_t)set->mask + 1) * sizeof(*set->slots));
	set->count = 0;
}

void xp_keyset_grow(struct xp_keyset *set, size_t width)
{
	const size_t had = (size_t)set->mask + 1;
	const size_t factor = had >= FAST_GROWTH_FROM && had < FAST_GROWTH_UNTIL ? 4 : 2;
	const size_t slot_count = set->slots ? had * factor : FIRST_SLOT_COUNT;

	if (slot_count > UINT32_MAX)
		xp_out_of_memory();
	free(set->slots);
	set->slots = XP_NEW_ARRAY(uint32_t, slot_count);
	set->keys = xp_realloc(set->keys, slot_count / 2 * width, sizeof(*set->keys));
	set->mask = (uint32_t)(slot_count - 1);
	for (uint32_t i = 0; i < set->count; i++)
		xp_keyset_fill_slot(set, i, xp_hash_words(xp_keyset_key(set, i, width), width));
}

static uint32_t home_slot(const struct xp_keyset *set, uint32_t index, size_t width)
{
	return xp_hash_words(xp_keyset_key(set, index, width), width) & set->mask;
}

static uint32_t slot_of(const struct xp_keyset *set, uint32_t index, size_t width)
{
	uint32_t slot = home_slot(set, index, width);

	while ((set->slots[slot] & set->mask) != index + 1)
		slot = (slot + 1) & set->mask;
	return slot;
}

void xp_keyset_remove(struct xp_keyset *set, uint32_t index, size_t width)
{
	const uint32_t mask = set->mask, last = set->count - 1;
	uint32_t hole = slot_of(set, index, width);

	/* A probe stops at a free slot, so the keys that had to pass the hole move back into it. */
	for (uint32_t slot = (hole + 1) & mask; set->slots[slot]; slot = (slot + 1) & mask) {
		const uint32_t home = home_slot(set, (set->slots[slot] & mask) - 1, width);

		if (((slot - home) & mask) >= ((slot - hole) & mask)) {
			set->slots[hole] = set->slots[slot];
			hole = slot;
		}
	}
	set->slots[hole] = 0;
	if (index != last) {
		set->slots[slot_of(set, last, width)] -= last - index;
		memcpy(set->keys + index * width, set->keys + last * width,
		       width * sizeof(*set->keys));
	}
	set->count = last;
}
