/*
 * The segments of a space are disjoint, and form a treap. Spaces can share nodes, so a node is
 * changed in place only by the version of the tree that made it; any other makes a copy.
 */
#include "xperf/profile/space.h"

#include <string.h>

#include "xperf/base/keyset.h"

/*
 * A lookup passes at most this many ancestors. Asking them, rather than sharing their trees, also
 * finds a mapping whose record came after that of the fork.
 */
#define MOST_LINKS 8

/* A lookup in the past goes through about so many mappings that have hidden one another. */
#define MOST_LAYERS 32

struct xp_segment {
	uint64_t start, end;
	struct xp_segment *lower, *higher;
	const struct xp_mapping *mapping;
	const struct xp_segment *covered; /* the tree of what the mapping hides */
	uint32_t version, mapped_in;	  /* of the tree that made this node, and the mapping */
};

struct past_tree {
	const struct xp_segment *root;
	uint64_t until; /* no mapping that it lacks is older */
};

/* The tree as it was after every so many layers, in order of time. */
struct xp_past_trees {
	struct past_tree *items;
	uint32_t count, capacity;
	uint32_t layers; /* since the last */
};

struct editor {
	struct xp_arena *arena;
	uint32_t version;
};

static struct xp_segment *copy_of(const struct editor *editor, const struct xp_segment *segment)
{
	struct xp_segment *copy = xp_arena_alloc(editor->arena, sizeof(*copy));

	*copy = *segment;
	copy->version = editor->version;
	return copy;
}

static struct xp_segment *writable(const struct editor *editor, struct xp_segment *segment)
{
	return segment->version == editor->version ? segment : copy_of(editor, segment);
}

static uint64_t priority_of(const struct xp_segment *segment)
{
	return xp_hash_mix(xp_hash_mix(1, segment->start), 0);
}

/* All of `low` lies below all of `high`. */
static struct xp_segment *join(const struct editor *editor, struct xp_segment *low,
			       struct xp_segment *high)
{
	struct xp_segment *root, **link = &root;

	while (low && high) {
		if (priority_of(low) > priority_of(high)) {
			*link = writable(editor, low);
			link = &(*link)->higher;
			low = *link;
		} else {
			*link = writable(editor, high);
			link = &(*link)->lower;
			high = *link;
		}
	}
	*link = low ?: high;
	return root;
}

/* Leaves what lies below the address in the tree, and returns the rest. */
static struct xp_segment *split(const struct editor *editor, struct xp_segment **tree,
				uint64_t address)
{
	struct xp_segment *rest, **low = tree, **high = &rest, *last_below = NULL;

	for (struct xp_segment *segment = *tree; segment;) {
		segment = writable(editor, segment);
		if (segment->start < address) {
			*low = last_below = segment;
			low = &segment->higher;
			segment = *low;
		} else {
			*high = segment;
			high = &segment->lower;
			segment = *high;
		}
	}
	*low = *high = NULL;
	if (!last_below || last_below->end <= address)
		return rest;

	struct xp_segment *upper_part = copy_of(editor, last_below);

	upper_part->start = last_below->end = address;
	upper_part->lower = NULL;
	return join(editor, upper_part, rest);
}

/* Before a mapping of that time is added. */
static void keep_past(struct xp_space *space, struct xp_arena *arena, uint64_t time)
{
	struct xp_past_trees *past = space->past;

	while (past->count && past->items[past->count - 1].until > time)
		past->count--;
	if (past->layers < MOST_LAYERS)
		return;
	if (past->count == past->capacity) {
		const struct past_tree *former = past->items;

		past->capacity = 2 * past->capacity + 1;
		past->items = xp_arena_alloc(arena, past->capacity * sizeof(*former));
		if (former)
			memcpy(past->items, former, past->count * sizeof(*former));
	}
	past->items[past->count++] = (struct past_tree){ space->segments, time };
	past->layers = 0;
	space->version++;
}

void xp_space_map(struct xp_space *space, struct xp_arena *arena, const struct xp_mapping *mapping)
{
	if (mapping->start >= mapping->end)
		return;
	if (space->past)
		keep_past(space, arena, mapping->time);

	const struct editor editor = { arena, space->version };
	struct xp_segment *above = split(&editor, &space->segments, mapping->end);
	const struct xp_segment segment = {
		.start = mapping->start,
		.end = mapping->end,
		.mapping =
			memcpy(xp_arena_alloc(arena, sizeof(*mapping)), mapping, sizeof(*mapping)),
		.covered = split(&editor, &space->segments, mapping->start),
		.mapped_in = space->version,
	};

	space->segments =
		join(&editor, space->segments, join(&editor, copy_of(&editor, &segment), above));
	space->newest_time = XP_MAX(space->newest_time, mapping->time);
	space->changes++;
	if (segment.covered && !space->past)
		space->past = xp_arena_alloc(arena, sizeof(*space->past));
	if (segment.covered)
		space->past->layers++;
}

void xp_space_fork(struct xp_space *child, struct xp_space *parent, uint64_t time)
{
	child->parent = parent;
	child->fork_time = time;
	child->program = parent->program;
	child->inherited = parent->inherited + parent->changes;
	if (parent->links < MOST_LINKS || parent->newest_time > time) {
		child->links = parent->links + 1;
		return;
	}
	child->links = parent->links;
	child->tree_maker = parent->tree_maker ?: parent;
	child->segments = parent->segments;
	child->first_version = child->version = ++parent->version;
}

/* The oldest tree that has all that was mapped by then. */
static const struct xp_segment *tree_at(const struct xp_space *space, uint64_t time,
					struct xp_extent *extent)
{
	const struct xp_past_trees *past = space->past;

	if (!past || !past->count || past->items[past->count - 1].until <= time)
		return space->segments;

	const struct past_tree *tree = &past->items[past->count - 1];

	for (size_t left = past->count; left > 1; left -= left / 2)
		if ((tree - left / 2)->until > time)
			tree -= left / 2;
	extent->until = XP_MIN(extent->until, tree->until);
	return tree->root;
}

/* Narrows the extent to what this space's tree alone says. */
static void find_in_tree(const struct xp_space *space, uint64_t address, uint64_t time,
			 struct xp_extent *extent)
{
	for (const struct xp_segment *segment = tree_at(space, time, extent); segment;) {
		if (address < segment->start) {
			extent->end = XP_MIN(extent->end, segment->start);
			segment = segment->lower;
			continue;
		}
		if (address >= segment->end) {
			extent->start = XP_MAX(extent->start, segment->end);
			segment = segment->higher;
			continue;
		}

		const uint64_t since =
			segment->mapped_in < space->first_version ? 0 : segment->mapping->time;

		extent->start = XP_MAX(extent->start, segment->start);
		extent->end = XP_MIN(extent->end, segment->end);
		if (since <= time) {
			extent->mapping = segment->mapping;
			extent->from = since;
			return;
		}
		extent->until = XP_MIN(extent->until, since);
		segment = segment->covered;
	}
}

struct xp_extent xp_space_find(const struct xp_space *space, uint64_t address, uint64_t time)
{
	struct xp_extent extent = { .end = UINT64_MAX, .until = UINT64_MAX };

	if (address == UINT64_MAX)
		return (struct xp_extent){ 0 };
	find_in_tree(space, address, time, &extent);
	const uint64_t from = extent.from, until = extent.until;

	for (; !extent.mapping && space->parent; space = space->parent) {
		space = space->tree_maker ?: space;
		find_in_tree(space->parent, address, space->fork_time, &extent);
	}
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
		xp_space_map(to, arena, &visible);
	}
}
