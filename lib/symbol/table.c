#include "table.h"

#include "xperf/base/sort.h"

void xp_symbol_table_deinit(struct xp_symbol_table *table)
{
	xp_vec_deinit(&table->symbols);
	free(XP_TAKE(table->reach));
}

/* The last symbol that starts at or before the address; one must also start after it. */
static size_t find_start(const struct xp_symbol_table *table, uint64_t address)
{
	const struct xp_symbol *symbols = table->symbols.items;
	size_t *furthest = &((struct xp_symbol_table *)table)->furthest;
	const size_t hint = __atomic_load_n(furthest, __ATOMIC_RELAXED);
	size_t at = 0;

	if (hint + 1 < table->symbols.count && symbols[hint].start <= address &&
	    address < symbols[hint + 1].start)
		return hint;
	for (size_t left = table->symbols.count; left > 1; left -= left / 2) {
		/* The next step takes one of these: saves 1% of the benchmark's `script`. */
		__builtin_prefetch(&symbols[at + left / 4]);
		__builtin_prefetch(&symbols[at + left / 2 + left / 4]);
		at += symbols[at + left / 2].start <= address ? left / 2 : 0;
	}
	/* Threads that ask in no order soon stop writing to the line that they share. */
	if (at > hint)
		__atomic_store_n(furthest, at, __ATOMIC_RELAXED);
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
	xp_vec_deinit(candidates);
}
