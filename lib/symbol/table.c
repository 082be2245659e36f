#include "table.h"

#include "xperf/base/sort.h"

enum {
	FEWEST_INDEXED = 64
};

void xp_symbol_table_deinit(struct xp_symbol_table *table)
{
	xp_vec_deinit(&table->symbols);
	free(XP_TAKE(table->reach));
	free(XP_TAKE(table->index));
}

/* A step of the index spans 2^bits addresses, so that there are no more steps than symbols. */
static int step_bits(const struct xp_symbol_table *table)
{
	const uint64_t span = xp_vec_last(&table->symbols).start - table->symbols.items[0].start;

	return XP_MAX(__builtin_clzll(table->symbols.count) - __builtin_clzll(span | 1) + 1, 0);
}

/* Leaves a search few symbols to look at. Saves 3% of the benchmark's `script`. */
static void build_index(struct xp_symbol_table *table)
{
	const struct xp_symbol *symbols = table->symbols.items;
	const size_t count = table->symbols.count;

	if (count < FEWEST_INDEXED)
		return;
	const int bits = step_bits(table);

	table->index = XP_NEW_ARRAY(uint32_t, count + 1);
	for (uint32_t at = 1; at < count; at++)
		table->index[((symbols[at].start - symbols[0].start) >> bits) + 1] = at;
	for (size_t step = 1; step <= count; step++)
		table->index[step] = XP_MAX(table->index[step], table->index[step - 1]);
}

/* The last symbol that starts at or before the address; one must also start after it. */
static size_t find_start(const struct xp_symbol_table *table, uint64_t address)
{
	const struct xp_symbol *symbols = table->symbols.items;
	size_t at = 0, left = table->symbols.count;

	if (table->index) {
		const uint32_t *step =
			&table->index[(address - symbols[0].start) >> step_bits(table)];

		at = step[0];
		left = step[1] - at + 1;
	}
	for (; left > 1; left -= left / 2)
		at += symbols[at + left / 2].start <= address ? left / 2 : 0;
	return at;
}

const struct xp_symbol *xp_symbol_table_find(const struct xp_symbol_table *table, uint64_t address)
{
	const struct xp_symbol *symbols = table->symbols.items;

	if (!table->symbols.count || address < symbols[0].start)
		return NULL;
	const size_t last = table->symbols.count - 1;
	size_t at = address >= symbols[last].start ? last : find_start(table, address);

	while (address - symbols[at].start >= symbols[at].size) {
		if (!table->reach || !at || table->reach[at - 1] <= address)
			return NULL;
		at--;
	}
	return &symbols[at];
}

/* As perf chooses: by rank, then the fewest leading underscores, then the longest name. */
static bool is_better(const struct xp_candidate *a, const struct xp_candidate *b)
{
	if (a->rank != b->rank)
		return a->rank > b->rank;
	const size_t a_underscores = strspn(a->name, "_"), b_underscores = strspn(b->name, "_");

	if (a_underscores != b_underscores)
		return a_underscores < b_underscores;
	return strlen(a->name) > strlen(b->name);
}

void xp_symbol_table_build(struct xp_symbol_table *table, struct xp_candidates *candidates)
{
	const size_t count = candidates->count;
	const struct xp_candidate *all = candidates->items;
	XP_AUTO_FREE struct xp_sort_item *order = XP_NEW_ARRAY(struct xp_sort_item, count);
	XP_AUTO_FREE uint64_t *reaches = XP_NEW_ARRAY(uint64_t, count);
	bool overlap = false;
	uint64_t reach = 0;

	for (size_t i = 0; i < count; i++)
		order[i] = (struct xp_sort_item){ all[i].start, (uint32_t)i };
	xp_sort_items(order, count);
	if (count)
		xp_vec_reserve(&table->symbols, count);
	for (size_t i = 0; i < count;) {
		const struct xp_candidate *best = &all[order[i].index];

		while (++i < count && order[i].key == best->start)
			if (is_better(&all[order[i].index], best))
				best = &all[order[i].index];
		uint64_t size = best->size;

		/* A label inside a function does not take the rest of it. */
		if (!size && best->start >= reach)
			size = i < count ? XP_MIN(best->room, order[i].key - best->start)
					 : best->room;
		if (!size || best->start + size < size)
			continue;
		overlap |= best->start < reach;
		reach = XP_MAX(reach, best->start + size);
		reaches[table->symbols.count] = reach;
		xp_vec_push(&table->symbols, { best->start, size, best->name, NULL });
	}
	if (overlap)
		table->reach = XP_TAKE(reaches);
	build_index(table);
	xp_vec_deinit(candidates);
}
