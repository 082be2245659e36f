#include "address_ranges.h"

/* So that adding and finding in turn does not sort each time. */
enum {
	MOST_UNSORTED = 32
};

void xp_address_ranges_deinit(struct xp_address_ranges *set)
{
	xp_vec_deinit(&set->all);
	set->sorted = 0;
}

void xp_address_ranges_add(struct xp_address_ranges *set, uint64_t start, uint64_t end,
			   uint32_t value)
{
	if (start < end)
		xp_vec_push(&set->all, { .start = start, .end = end, .value = value });
}

static int by_start(const void *a, const void *b)
{
	return XP_COMPARE(((const struct xp_address_range *)a)->start,
			  ((const struct xp_address_range *)b)->start);
}

static void sort(struct xp_address_ranges *set)
{
	uint64_t reach = 0;

	xp_vec_sort(&set->all, by_start);
	XP_VEC_FOREACH(range, &set->all) {
		reach = XP_MAX(reach, range->end);
		range->reach = reach;
	}
	set->sorted = set->all.count;
}

static uint32_t higher(uint32_t best, const struct xp_address_range *range, uint64_t first,
		       uint64_t last)
{
	if (last < range->start || first >= range->end)
		return best;
	return best == XP_NOT_FOUND ? range->value : XP_MAX(best, range->value);
}

uint32_t xp_address_ranges_find(struct xp_address_ranges *set, uint64_t address)
{
	return xp_address_ranges_find_within(set, address, address);
}

uint32_t xp_address_ranges_find_within(struct xp_address_ranges *set, uint64_t first, uint64_t last)
{
	uint32_t best = XP_NOT_FOUND;
	size_t after = 0;

	if (set->all.count - set->sorted > MOST_UNSORTED)
		sort(set);
	const struct xp_address_range *all = set->all.items;

	for (size_t high = set->sorted; after < high;) {
		const size_t middle = after + (high - after) / 2;

		if (all[middle].start <= last)
			after = middle + 1;
		else
			high = middle;
	}
	while (after && all[after - 1].reach > first)
		best = higher(best, &all[--after], first, last);
	for (size_t i = set->sorted; i < set->all.count; i++)
		best = higher(best, &all[i], first, last);
	return best;
}
