#include "xperf/profile/space.h"

#include <search.h>

#include "xperf/base/vec.h"

/* Newest first. The halves of a split segment share the list. */
struct layer {
	const struct xp_mapping *mapping;
	const struct layer *older;
	/*
	 * Or the several segments that it covers, rising: a layer on each could take n^2 of them.
	 */
	const struct segment *covered;
	size_t covered_count;
};

struct segment {
	uint64_t start, end;
	const struct layer *top;
};

/* Segments are disjoint, so a range finds any one that it overlaps. */
static int compare_ranges(const void *left, const void *right)
{
	const struct segment *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct segment *find_overlap(const struct xp_space *space, uint64_t start, uint64_t end)
{
	const struct segment range = { .start = start, .end = end };
	struct segment *const *found = tfind(&range, &space->segments, compare_ranges);

	return found ? *found : NULL;
}

static struct segment *add_segment(struct xp_space *space, struct xp_arena *arena,
				   struct segment value)
{
	struct segment *segment = xp_arena_alloc(arena, sizeof(*segment));

	*segment = value;
	if (!tsearch(segment, &space->segments, compare_ranges))
		xp_out_of_memory();
	return segment;
}

static void split_at(struct xp_space *space, struct xp_arena *arena, uint64_t address)
{
	struct segment *lower =
		address < UINT64_MAX ? find_overlap(space, address, address + 1) : NULL;

	if (!lower || lower->start == address)
		return;
	const struct segment upper = { .start = address, .end = lower->end, .top = lower->top };

	lower->end = address;
	add_segment(space, arena, upper);
}

/* Moves the segments within the layer's mapping from the space to the layer. */
static void cover_segments(struct xp_space *space, struct xp_arena *arena, struct layer *layer)
{
	XP_AUTO_VEC XP_VEC(struct segment) covered = { 0 };

	for (const struct segment *found;
	     (found = find_overlap(space, layer->mapping->start, layer->mapping->end));) {
		xp_vec_push(&covered, *found);
		tdelete(found, &space->segments, compare_ranges);
	}
	if (!covered.count)
		return;
	const size_t size = covered.count * sizeof(*covered.items);

	xp_vec_sort(&covered, compare_ranges);
	layer->covered = memcpy(xp_arena_alloc(arena, size), covered.items, size);
	layer->covered_count = covered.count;
}

static struct layer *new_layer(struct xp_space *space, struct xp_arena *arena,
			       const struct xp_mapping *mapping)
{
	struct layer *layer = xp_arena_alloc(arena, sizeof(*layer));

	layer->mapping = memcpy(xp_arena_alloc(arena, sizeof(*mapping)), mapping, sizeof(*mapping));
	space->changes++;
	return layer;
}

void xp_space_map(struct xp_space *space, struct xp_arena *arena, const struct xp_mapping *mapping)
{
	if (mapping->start >= mapping->end)
		return;
	struct layer *layer = new_layer(space, arena, mapping);

	split_at(space, arena, mapping->start);
	split_at(space, arena, mapping->end);

	struct segment *same = find_overlap(space, mapping->start, mapping->end);

	if (same && same->start == mapping->start && same->end == mapping->end) {
		layer->older = same->top;
		same->top = layer;
		return;
	}
	if (same)
		cover_segments(space, arena, layer);
	add_segment(space, arena, (struct segment){ mapping->start, mapping->end, layer });
}

/* What lay at the address before the layer, or NULL. Narrows the extent to where that is so. */
static const struct layer *layer_below(const struct layer *layer, uint64_t address,
				       struct xp_extent *extent)
{
	for (size_t low = 0, high = layer->covered_count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		const struct segment *segment = &layer->covered[middle];

		if (segment->end <= address) {
			extent->start = XP_MAX(extent->start, segment->end);
			low = middle + 1;
		} else if (segment->start > address) {
			extent->end = XP_MIN(extent->end, segment->start);
			high = middle;
		} else {
			extent->start = XP_MAX(extent->start, segment->start);
			extent->end = XP_MIN(extent->end, segment->end);
			return segment->top;
		}
	}
	return layer->older;
}

/* Narrows the extent to what this space alone says. */
static void find_in_own(const struct xp_space *space, uint64_t address, uint64_t time,
			struct xp_extent *extent)
{
	const struct segment *segment = find_overlap(space, address, address + 1);
	const struct segment *neighbour;

	if (!segment) {
		while ((neighbour = find_overlap(space, address, extent->end)))
			extent->end = neighbour->start;
		while (extent->start < address &&
		       (neighbour = find_overlap(space, extent->start, address)))
			extent->start = neighbour->end;
		return;
	}
	extent->start = XP_MAX(extent->start, segment->start);
	extent->end = XP_MIN(extent->end, segment->end);
	for (const struct layer *layer = segment->top; layer;
	     layer = layer_below(layer, address, extent)) {
		if (layer->mapping->time <= time) {
			extent->mapping = layer->mapping;
			extent->from = layer->mapping->time;
			return;
		}
		extent->until = XP_MIN(extent->until, layer->mapping->time);
	}
}

struct xp_extent xp_space_find(const struct xp_space *space, uint64_t address, uint64_t time)
{
	struct xp_extent extent = { .end = UINT64_MAX, .until = UINT64_MAX };

	if (address == UINT64_MAX)
		return (struct xp_extent){ 0 };
	find_in_own(space, address, time, &extent);
	const uint64_t from = extent.from, until = extent.until;

	for (; !extent.mapping && space->parent; space = space->parent)
		find_in_own(space->parent, address, space->fork_time, &extent);
	/* What was inherited holds for the child's whole life. */
	extent.from = from;
	extent.until = until;
	return extent;
}

bool xp_space_next(const struct xp_space *space, uint64_t address, struct xp_mapping *out)
{
	while (address < UINT64_MAX) {
		const struct xp_extent extent = xp_space_find(space, address, UINT64_MAX - 1);

		if (extent.mapping) {
			*out = *extent.mapping;
			out->start = address;
			out->end = extent.end;
			return true;
		}
		address = extent.end;
	}
	return false;
}

void xp_space_flatten(struct xp_space *to, struct xp_arena *arena, const struct xp_space *from)
{
	struct xp_mapping visible;

	to->program = from->program;
	for (uint64_t at = 0; xp_space_next(from, at, &visible); at = visible.end) {
		visible.time = 0;
		add_segment(to, arena,
			    (struct segment){ visible.start, visible.end,
					      new_layer(to, arena, &visible) });
	}
}

static void leave_to_arena(void *segment)
{
	(void)segment;
}

void xp_space_deinit(struct xp_space *space)
{
	tdestroy(XP_TAKE(space->segments), leave_to_arena);
}
