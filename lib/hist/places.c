#include "xperf/hist/places.h"

#include <inttypes.h>

#include "xperf/base/text.h"

enum kind {
	FUNCTION,
	UNCOVERED, /* with the object in the high half */
	INLINED,   /* likewise */
	DETAILED,  /* with the whole place in the high half */
};

void xp_places_init(struct xp_places *places, struct xp_objects *objects)
{
	*places = (struct xp_places){ .objects = objects };
}

void xp_places_deinit(struct xp_places *places)
{
	xp_map_deinit(&places->all);
	xp_strpool_deinit(&places->names);
}

/* A stripped binary has very many of these, and printf is slow. */
static const char *uncovered_name(struct xp_places *places, struct xp_frame frame)
{
	enum {
		DIGITS = 16
	};

	if (xp_object_is_mark(frame.object))
		return places->objects->all.items[frame.object].name;
	char *name = xp_arena_alloc(&places->names.arena, sizeof("0x") + DIGITS);

	name[0] = '0';
	name[1] = 'x';
	for (int i = 0; i < DIGITS; i++)
		name[1 + DIGITS - i] = "0123456789abcdef"[frame.offset >> 4 * i & 0xf];
	return name;
}

static uint32_t place_of(struct xp_places *places, struct xp_frame frame,
			 const struct xp_symbol *symbol)
{
	/* Two objects may be one binary, so the key of a symbol leaves the object out. */
	const struct xp_place_key key = { symbol ? FUNCTION : xp_pack32(frame.object, UNCOVERED),
					  symbol ? (uintptr_t)symbol : frame.offset };
	struct xp_place *place =
		xp_map_get_or_add(&places->all, key, { frame, .named = symbol != NULL });

	if (!place->name && symbol)
		place->name = xp_binary_symbol_name(
			xp_objects_binary(places->objects, frame.object), symbol);
	else if (!place->name)
		place->name = uncovered_name(places, frame);
	return (uint32_t)(place - places->all.items);
}

static uint32_t look_up(struct xp_places *places, struct xp_frame frame)
{
	if (places->all.count && frame.object == places->latest.frame.object &&
	    frame.offset == places->latest.frame.offset)
		return places->latest.place;
	const struct xp_symbol *symbol = xp_objects_symbol(places->objects, frame);

	if (!symbol || symbol != places->latest.symbol)
		places->latest.place = place_of(places, frame, symbol);
	places->latest.frame = frame;
	places->latest.symbol = symbol;
	return places->latest.place;
}

const struct xp_place *xp_places_at(struct xp_places *places, struct xp_frame frame)
{
	const uint32_t index = look_up(places, frame);

	return &places->all.items[index];
}

struct xp_source_frames xp_places_source(struct xp_places *places, struct xp_frame frame)
{
	struct xp_binary *binary = xp_objects_binary(places->objects, frame.object);

	return binary ? xp_binary_source(binary, frame.offset) : (struct xp_source_frames){ 0 };
}

static struct xp_source_frames functions_at(struct xp_places *places, struct xp_frame frame)
{
	struct xp_binary *binary = xp_objects_binary(places->objects, frame.object);

	return binary ? xp_binary_functions(binary, frame.offset) : (struct xp_source_frames){ 0 };
}

uint32_t xp_places_inline_count(struct xp_places *places, struct xp_frame frame)
{
	const size_t count = functions_at(places, frame).count;

	return count ? (uint32_t)count - 1 : 0;
}

static const struct xp_source_frame *at_depth(struct xp_source_frames source, uint32_t inline_depth)
{
	return inline_depth < source.count ? &source.frames[source.count - 1 - inline_depth] : NULL;
}

static uint32_t find_by_name(struct xp_places *places, uint64_t kind, const char *name,
			     struct xp_place place)
{
	place.name = xp_strpool_copy(&places->names, name);

	const struct xp_place_key key = { kind, (uintptr_t)place.name };
	const struct xp_place *found = xp_map_get_or_add(&places->all, key, place);

	return (uint32_t)(found - places->all.items);
}

uint32_t xp_places_find(struct xp_places *places, struct xp_frame frame, uint32_t inline_depth)
{
	const struct xp_source_frame *inlined =
		inline_depth ? at_depth(functions_at(places, frame), inline_depth) : NULL;

	if (inlined)
		return find_by_name(
			places, xp_pack32(frame.object, INLINED),
			inlined->function ? inlined->function : "??",
			(struct xp_place){ .frame = frame, .named = true, .inlined = true });
	return look_up(places, frame);
}

char *xp_places_describe(struct xp_places *places, struct xp_frame frame)
{
	const struct xp_symbol *symbol = xp_objects_symbol(places->objects, frame);
	const char *name = xp_places_at(places, frame)->name;

	return symbol ? xp_format("%s+0x%" PRIx64, name, frame.offset - symbol->start)
		      : xp_strdup(name);
}

uint32_t xp_places_find_address(struct xp_places *places, struct xp_frame frame,
				uint32_t inline_depth)
{
	const uint32_t whole = xp_places_find(places, frame, inline_depth);

	if (inline_depth)
		return whole;
	XP_AUTO_FREE char *name = xp_places_describe(places, frame);

	return find_by_name(places, xp_pack32(whole, DETAILED), name, places->all.items[whole]);
}

uint32_t xp_places_find_line(struct xp_places *places, struct xp_frame frame, uint32_t inline_depth)
{
	const struct xp_source_frame *source =
		at_depth(xp_places_source(places, frame), inline_depth);

	if (!source || !source->file || !source->line)
		return xp_places_find_address(places, frame, inline_depth);
	const uint32_t whole = xp_places_find(places, frame, inline_depth);
	XP_AUTO_FREE char *name = xp_format("%s %s:%" PRIu32, places->all.items[whole].name,
					    xp_path_basename(source->file), source->line);

	return find_by_name(places, xp_pack32(whole, DETAILED), name, places->all.items[whole]);
}
