#include "xperf/hist/locations.h"

#include <inttypes.h>

#include "xperf/base/text.h"
#include "xperf/profile/at_hand.h"

enum kind {
	FUNCTION,
	UNCOVERED, /* with the object in the high half */
	INLINED,   /* likewise */
	GENERATED, /* with the name of the object in the high half */
	LINKED,	   /* likewise, and by its linkage name */
	LOADING,   /* with the object in the high half */
	DETAILED,  /* with the whole location in the high half */
};

void xp_locations_init(struct xp_locations *locations, struct xp_objects *objects)
{
	*locations = (struct xp_locations){ .objects = objects };
}

void xp_locations_deinit(struct xp_locations *locations)
{
	xp_map_deinit(&locations->all);
	xp_map_deinit(&locations->linkage_names);
	xp_strpool_deinit(&locations->names);
}

/* A stripped binary has many of these. With printf, the benchmark's `report` takes 5% longer. */
static const char *uncovered_name(struct xp_locations *locations, struct xp_frame frame)
{
	enum {
		DIGITS = 16
	};

	if (frame.object == XP_OBJECT_WAKER)
		return xp_strpool_text(&locations->objects->names, (uint32_t)frame.offset);
	if (xp_object_is_mark(frame.object))
		return locations->objects->all.items[frame.object].name;
	char *name = xp_arena_alloc(&locations->names.arena, sizeof("0x") + DIGITS);

	name[0] = '0';
	name[1] = 'x';
	for (int i = 0; i < DIGITS; i++)
		name[1 + DIGITS - i] = "0123456789abcdef"[frame.offset >> 4 * i & 0xf];
	return name;
}

static uint32_t find_by_name(struct xp_locations *locations, uint64_t kind, const char *name,
			     struct xp_location location)
{
	location.name = xp_strpool_copy(&locations->names, name);

	const struct xp_location_key key = { kind, (uintptr_t)location.name };
	const struct xp_location *found = xp_map_get_or_add(&locations->all, key, location);

	return (uint32_t)(found - locations->all.items);
}

/* In a merged profile, the builds of a binary and the kernels of all hosts count as one. */
static uint32_t owner_of(const struct xp_locations *locations, struct xp_frame frame)
{
	const struct xp_objects *objects = locations->objects;

	return objects->merged && frame.object >= XP_OBJECT_FIRST_MAPPED
		       ? XP_OBJECT_FIRST_MAPPED + objects->all.items[frame.object].name_index
		       : frame.object;
}

static struct xp_location_key key_of(struct xp_locations *locations, struct xp_frame frame,
				     const struct xp_symbol *symbol)
{
	if (!symbol)
		return (struct xp_location_key){ xp_pack32(owner_of(locations, frame), UNCOVERED),
						 frame.offset };
	/* Two objects may be one binary, so the key of a symbol leaves the object out. */
	if (!locations->objects->merged)
		return (struct xp_location_key){ FUNCTION, (uintptr_t)symbol };

	const char *name =
		*xp_map_get_or_add(&locations->linkage_names, symbol,
				   xp_strpool_copy(&locations->names, symbol->linkage_name));

	return (struct xp_location_key){ xp_pack32(owner_of(locations, frame), LINKED),
					 (uintptr_t)name };
}

static uint32_t location_of(struct xp_locations *locations, struct xp_frame frame,
			    const struct xp_symbol *symbol)
{
	const struct xp_object *object = &locations->objects->all.items[frame.object];

	if (object->lacks_names)
		return find_by_name(locations, xp_pack32(frame.object, LOADING), "[loading]",
				    (struct xp_location){ .frame.object = frame.object });
	/* The compilations of one function, which a runtime names alike, are one location. */
	if (symbol && object->is_generated)
		return find_by_name(locations, xp_pack32(object->name_index, GENERATED),
				    xp_binary_symbol_name(object->binary, symbol),
				    (struct xp_location){ frame, .named = true });

	const struct xp_location_key key = key_of(locations, frame, symbol);
	struct xp_location *location =
		xp_map_get_or_add(&locations->all, key, { frame, .named = symbol != NULL });

	if (!location->name && symbol)
		location->name = xp_binary_symbol_name(
			xp_objects_binary(locations->objects, frame.object), symbol);
	else if (!location->name)
		location->name = uncovered_name(locations, frame);
	return (uint32_t)(location - locations->all.items);
}

static uint32_t look_up(struct xp_locations *locations, struct xp_frame frame)
{
	if (locations->all.count && frame.object == locations->latest.frame.object &&
	    frame.offset == locations->latest.frame.offset)
		return locations->latest.location;
	const struct xp_symbol *symbol = xp_objects_symbol(locations->objects, frame);

	if (!symbol || symbol != locations->latest.symbol)
		locations->latest.location = location_of(locations, frame, symbol);
	locations->latest.frame = frame;
	locations->latest.symbol = symbol;
	return locations->latest.location;
}

const struct xp_location *xp_locations_at(struct xp_locations *locations, struct xp_frame frame)
{
	const uint32_t index = look_up(locations, frame);

	return &locations->all.items[index];
}

struct xp_source_frames xp_locations_source(struct xp_locations *locations, struct xp_frame frame)
{
	struct xp_binary *binary = xp_objects_at_hand(locations->objects, frame, XP_NEED_SOURCE);

	return binary ? xp_binary_source(binary, frame.offset) : (struct xp_source_frames){ 0 };
}

static struct xp_source_frames functions_at(struct xp_locations *locations, struct xp_frame frame)
{
	struct xp_binary *binary = xp_objects_at_hand(locations->objects, frame, XP_NEED_SOURCE);

	return binary ? xp_binary_functions(binary, frame.offset) : (struct xp_source_frames){ 0 };
}

uint32_t xp_locations_inline_count(struct xp_locations *locations, struct xp_frame frame)
{
	const size_t count = functions_at(locations, frame).count;

	return count ? (uint32_t)count - 1 : 0;
}

static const struct xp_source_frame *at_depth(struct xp_source_frames source, uint32_t inline_depth)
{
	return inline_depth < source.count ? &source.frames[source.count - 1 - inline_depth] : NULL;
}

uint32_t xp_locations_find(struct xp_locations *locations, struct xp_frame frame,
			   uint32_t inline_depth)
{
	const struct xp_source_frame *inlined =
		inline_depth ? at_depth(functions_at(locations, frame), inline_depth) : NULL;

	if (inlined)
		return find_by_name(
			locations, xp_pack32(owner_of(locations, frame), INLINED),
			inlined->function ? inlined->function : "??",
			(struct xp_location){ .frame = frame, .named = true, .inlined = true });
	return look_up(locations, frame);
}

char *xp_locations_describe(struct xp_locations *locations, struct xp_frame frame)
{
	const struct xp_symbol *symbol = xp_objects_symbol(locations->objects, frame);
	const char *name = xp_locations_at(locations, frame)->name;

	return symbol ? xp_format("%s+0x%" PRIx64, name, frame.offset - symbol->start)
		      : xp_strdup(name);
}

uint32_t xp_locations_find_address(struct xp_locations *locations, struct xp_frame frame,
				   uint32_t inline_depth)
{
	const uint32_t whole = xp_locations_find(locations, frame, inline_depth);

	if (inline_depth)
		return whole;
	XP_AUTO_FREE char *name = xp_locations_describe(locations, frame);

	return find_by_name(locations, xp_pack32(whole, DETAILED), name,
			    locations->all.items[whole]);
}

uint32_t xp_locations_find_line(struct xp_locations *locations, struct xp_frame frame,
				uint32_t inline_depth)
{
	const struct xp_source_frame *source =
		at_depth(xp_locations_source(locations, frame), inline_depth);

	if (!source || !source->file || !source->line)
		return xp_locations_find_address(locations, frame, inline_depth);
	const uint32_t whole = xp_locations_find(locations, frame, inline_depth);
	XP_AUTO_FREE char *name = xp_format("%s %s:%" PRIu32, locations->all.items[whole].name,
					    xp_path_basename(source->file), source->line);

	return find_by_name(locations, xp_pack32(whole, DETAILED), name,
			    locations->all.items[whole]);
}
