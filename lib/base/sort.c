#include "xperf/base/sort.h"

#include <string.h>

#include "xperf/base/alloc.h"

enum {
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS
};

static void sort_by_digit(const struct xp_sort_item *from, struct xp_sort_item *to, size_t count,
			  int shift)
{
	size_t starts[DIGITS] = { 0 }, total = 0;

	for (size_t i = 0; i < count; i++)
		starts[from[i].key >> shift & (DIGITS - 1)]++;
	for (size_t digit = 0; digit < DIGITS; digit++) {
		total += starts[digit];
		starts[digit] = total - starts[digit];
	}
	for (size_t i = 0; i < count; i++)
		to[starts[from[i].key >> shift & (DIGITS - 1)]++] = from[i];
}

/*
 * A radix sort that passes over the bits in which all keys agree. With qsort(), the benchmark's
 * `report` takes 24% longer.
 */
void xp_sort_items(struct xp_sort_item *items, size_t count)
{
	uint64_t varying = 0;

	for (size_t i = 1; i < count; i++)
		varying |= items[i].key ^ items[0].key;
	if (!varying)
		return;
	XP_AUTO_FREE struct xp_sort_item *spare = xp_realloc(NULL, count, sizeof(*items));
	struct xp_sort_item *sorted = items;

	while (varying) {
		const int shift = __builtin_ctzll(varying);
		struct xp_sort_item *other = sorted == items ? spare : items;

		sort_by_digit(sorted, other, count, shift);
		sorted = other;
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
	}
	if (sorted != items)
		memcpy(items, sorted, count * sizeof(*items));
}

uint64_t xp_sort_key_of_double(double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}
