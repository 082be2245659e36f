/*
 * The hash table: it numbers distinct keys 0, 1, 2... in order of arrival. A key is a fixed count
 * of 64-bit words. To keep a value with each key, use map.h.
 *
 * A zeroed set is empty. Every call on one set passes the same width; a constant one lets the
 * compiler unroll the lookup.
 */
#pragma once

#include "xperf/base/compiler.h"

#define XP_NOT_FOUND UINT32_MAX

struct xp_keyset {
	uint64_t *keys; /* count * width words */
	/* Index + 1 under the mask, or 0 where free. The hash's other bits spare loading wrong
	 * keys. */
	uint32_t *slots;
	uint32_t mask;
	uint32_t count;
};

void xp_keyset_deinit(struct xp_keyset *set);
/* Forgets the keys and keeps the memory. */
void xp_keyset_clear(struct xp_keyset *set);
/* Makes room for more keys. */
void xp_keyset_grow(struct xp_keyset *set, size_t width);
/* The last key takes over the index of the removed one. */
void xp_keyset_remove(struct xp_keyset *set, uint32_t index, size_t width);

static inline uint64_t xp_hash_mix(uint64_t hash, uint64_t word)
{
	const unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15U;

	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static inline uint32_t xp_hash_words(const uint64_t *key, size_t width)
{
	uint64_t hash = 0x243f6a8885a308d3U;

	for (size_t i = 0; i < width; i++)
		hash = xp_hash_mix(hash, key[i]);
	return (uint32_t)(hash ^ hash >> 32);
}

static inline const uint64_t *xp_keyset_key(const struct xp_keyset *set, uint32_t index,
					    size_t width)
{
	return set->keys + (size_t)index * width;
}

static inline bool xp_keyset_holds_at(const struct xp_keyset *set, uint32_t index,
				      const uint64_t *key, size_t width)
{
	uint64_t difference = 0;

	for (size_t i = 0; i < width; i++)
		difference |= xp_keyset_key(set, index, width)[i] ^ key[i];
	return !difference;
}

/* The next key that may have this hash, from *slot on; or XP_NOT_FOUND. */
static inline uint32_t xp_keyset_probe(const struct xp_keyset *set, uint32_t hash, uint32_t *slot)
{
	uint32_t entry;

	if (XP_UNLIKELY(!set->slots))
		return XP_NOT_FOUND;
	do
		entry = set->slots[(*slot)++ & set->mask];
	while (XP_UNLIKELY((entry ^ hash) > set->mask && entry));
	return (entry & set->mask) - 1;
}

/* A lookup in a large set stalls on its slot, then on its key. These two start those loads early.
 */
static inline void xp_keyset_prefetch(const struct xp_keyset *set, uint32_t hash)
{
	if (XP_LIKELY(set->slots))
		__builtin_prefetch(&set->slots[hash & set->mask]);
}

/* Gives the key that likely has the hash, or XP_NOT_FOUND. */
XP_ALWAYS_INLINE uint32_t xp_keyset_guess(const struct xp_keyset *set, uint32_t hash, size_t width)
{
	uint32_t slot = hash;
	const uint32_t likely = xp_keyset_probe(set, hash, &slot);

	if (likely != XP_NOT_FOUND)
		__builtin_prefetch(xp_keyset_key(set, likely, width));
	return likely;
}

static inline uint32_t xp_keyset_find_hashed(const struct xp_keyset *set, const uint64_t *key,
					     size_t width, uint32_t hash)
{
	uint32_t slot = hash, index;

	do
		index = xp_keyset_probe(set, hash, &slot);
	while (index != XP_NOT_FOUND && XP_UNLIKELY(!xp_keyset_holds_at(set, index, key, width)));
	return index;
}

static inline uint32_t xp_keyset_find(const struct xp_keyset *set, const uint64_t *key,
				      size_t width)
{
	return xp_keyset_find_hashed(set, key, width, xp_hash_words(key, width));
}

static inline void xp_keyset_fill_slot(struct xp_keyset *set, uint32_t index, uint32_t hash)
{
	uint32_t slot = hash;

	while (set->slots[slot & set->mask])
		slot++;
	set->slots[slot & set->mask] = (hash & ~set->mask) | (index + 1);
}

/*
 * The key must be absent. At most half of the slots are taken, which keeps linear probing short.
 * Inline, it saves 2% of the benchmark's `report`.
 */
static inline uint32_t xp_keyset_add(struct xp_keyset *set, const uint64_t *key, size_t width)
{
	const uint32_t hash = xp_hash_words(key, width);

	if (XP_UNLIKELY(!set->slots || set->count > set->mask / 2))
		xp_keyset_grow(set, width);
	for (size_t i = 0; i < width; i++)
		set->keys[set->count * width + i] = key[i];
	xp_keyset_fill_slot(set, set->count, hash);
	return set->count++;
}

static inline uint32_t xp_keyset_intern(struct xp_keyset *set, const uint64_t *key, size_t width)
{
	const uint32_t index = xp_keyset_find(set, key, width);

	return XP_LIKELY(index != XP_NOT_FOUND) ? index : xp_keyset_add(set, key, width);
}

/* For a set of single words: adds the key, and tells whether it was new. */
static inline bool xp_keyset_insert(struct xp_keyset *set, uint64_t key)
{
	const uint32_t known = set->count;

	return xp_keyset_intern(set, &key, 1) == known;
}

static inline uint64_t xp_pack32(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}
