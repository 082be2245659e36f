/* Names for generated code whose times are not known, so that an address may have had several. */
#include "jit_follow.h"
#include "search.h"

#include <inttypes.h>
#include <unistd.h>

enum {
	LISTED_NAMES = 3,
	MOST_CLAIMS = 32,
};

static int by_start(const void *left, const void *right)
{
	const struct xp_code_range *a = left, *b = right;

	return a->start != b->start ? XP_COMPARE(a->start, b->start) : strcmp(a->name, b->name);
}

static uint64_t end_of(const struct xp_code_range *range)
{
	return range->start + range->size;
}

static const char *name_for(const struct xp_code_ranges *claims, struct xp_arena *names)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	if (claims->count == 1)
		return xp_arena_strdup(names, claims->items[0].name);
	for (size_t i = 0; i < XP_MIN(claims->count, LISTED_NAMES); i++)
		xp_buf_printf(&text, "%s%s", i ? " | " : "[ambiguous] ", claims->items[i].name);
	if (claims->count > LISTED_NAMES)
		xp_buf_puts(&text, " | ...");
	return xp_arena_strdup(names, xp_buf_text(&text));
}

/* Each name is among the claims once, with its furthest end. Of too many, the longest stay. */
static void add_claim(struct xp_code_ranges *claims, const struct xp_code_range *range)
{
	struct xp_code_range *shortest = NULL;

	XP_VEC_FOREACH(claim, claims) {
		if (!shortest || end_of(claim) <= end_of(shortest))
			shortest = claim;
		if (strcmp(claim->name, range->name) == 0) {
			claim->size = XP_MAX(end_of(claim), end_of(range)) - claim->start;
			return;
		}
	}
	if (!shortest || claims->count < MOST_CLAIMS)
		xp_vec_push(claims, *range);
	else if (end_of(range) > end_of(shortest))
		*shortest = *range;
}

static void drop_ended(struct xp_code_ranges *claims, uint64_t address)
{
	size_t kept = 0;

	XP_VEC_FOREACH(claim, claims)
		if (end_of(claim) > address)
			claims->items[kept++] = *claim;
	claims->count = kept;
}

static void append(struct xp_symbol_table *table, uint64_t start, uint64_t end, const char *name)
{
	struct xp_symbol *last = table->symbols.count ? &xp_vec_last(&table->symbols) : NULL;

	if (last && last->start + last->size == start && strcmp(last->linkage_name, name) == 0)
		last->size = end - last->start;
	else
		xp_vec_push(&table->symbols, { start, end - start, name, NULL });
}

/* Cuts the ranges wherever one starts or ends. */
static void build_table(struct xp_code_ranges *ranges, struct xp_arena *names,
			struct xp_symbol_table *table)
{
	XP_AUTO_VEC struct xp_code_ranges claims = { 0 };
	uint64_t at = 0;

	xp_vec_sort(ranges, by_start);
	for (size_t next = 0; next < ranges->count || claims.count;) {
		if (!claims.count)
			at = ranges->items[next].start;
		while (next < ranges->count && ranges->items[next].start == at)
			add_claim(&claims, &ranges->items[next++]);
		uint64_t end = next < ranges->count ? ranges->items[next].start : UINT64_MAX;

		XP_VEC_FOREACH(claim, &claims)
			end = XP_MIN(end, end_of(claim));
		append(table, at, end, name_for(&claims, names));
		at = end;
		drop_ended(&claims, at);
	}
}

void xp_binary_supply_untimed(struct xp_binary *binary, struct xp_code_ranges *ranges)
{
	XP_AUTO(xp_arena_deinit) struct xp_arena names = { 0 };
	XP_AUTO(xp_symbol_table_deinit) struct xp_symbol_table table = { 0 };

	build_table(ranges, &names, &table);
	XP_VEC_FOREACH(symbol, &table.symbols)
		xp_binary_supply(binary, symbol->start, symbol->size, symbol->linkage_name);
}

struct xp_error *xp_perf_map_flaw(const struct xp_jit_file *map, pid_t pid)
{
	char start[4];

	if (!map->ranges.count && pread(map->fd, start, sizeof(start), 0) > 3 &&
	    memchr(start, 0, sizeof(start)))
		return xp_error_remedy(
			xp_error_new("the perf map of process %d is UTF-16 or binary", pid),
			"save it as UTF-8 text");
	if (map->odd_lines)
		return xp_error_new("in the perf map of process %d, %" PRIu64
				    " of the lines cannot be read as START SIZE NAME",
				    pid, map->odd_lines);
	return map->ranges.count ? NULL : xp_error_new("the perf map of process %d is empty", pid);
}

static void load_whole_map(struct xp_binary *binary)
{
	XP_AUTO_JIT_FILE struct xp_jit_file map = { 0 };
	struct xp_error *error = xp_open_recorded_perf_map(binary, &map);

	xp_jit_file_read(&map, true);
	if (!error)
		error = xp_perf_map_flaw(&map, binary->identity.pid);
	/* Where the recording holds the map's entries, its absence explains nothing. */
	if (error && !binary->supplied.any)
		xp_binary_refuse(binary, XP_BINARY_MISSING, error);
	else
		xp_error_destroy(error);
	build_table(&map.ranges, &binary->arena, &binary->functions);
}

void xp_load_perf_map(struct xp_binary *binary)
{
	if (binary->symbolizer->live)
		xp_follow_generated(binary);
	else
		load_whole_map(binary);
}
