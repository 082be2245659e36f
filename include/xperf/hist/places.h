/* Names for code addresses. */
#pragma once

#include "xperf/base/map.h"
#include "xperf/profile/objects.h"
#include "xperf/symbol/source.h"

/* A function, a function inlined somewhere in a binary, or an address that none covers. */
struct xp_place {
	struct xp_frame frame; /* one that lies in it */
	const char *name;
	bool named;
	bool inlined;
};

struct xp_place_key {
	uint64_t kind;
	uint64_t which; /* tells those of one kind apart */
};

struct xp_places {
	struct xp_objects *objects;
	XP_MAP(struct xp_place_key, struct xp_place) all;
	struct xp_strpool names;
	/* The latest answer: frames tend to come by address, and each more than once. */
	struct {
		struct xp_frame frame;
		const struct xp_symbol *symbol;
		uint32_t place;
	} latest;
};

void xp_places_init(struct xp_places *places, struct xp_objects *objects);
void xp_places_deinit(struct xp_places *places);

/* The function that has the frame's symbol. The pointer lasts until the next lookup. */
const struct xp_place *xp_places_at(struct xp_places *places, struct xp_frame frame);

/*
 * These give an index into `all`. Inline depth 0 is the function that has the symbol, 1 the one
 * inlined into it there, and so on up to xp_places_inline_count().
 */
uint32_t xp_places_find(struct xp_places *places, struct xp_frame frame, uint32_t inline_depth);
/* That place at one line or address, which its name then includes. */
uint32_t xp_places_find_line(struct xp_places *places, struct xp_frame frame,
			     uint32_t inline_depth);
uint32_t xp_places_find_address(struct xp_places *places, struct xp_frame frame,
				uint32_t inline_depth);

struct xp_source_frames xp_places_source(struct xp_places *places, struct xp_frame frame);
uint32_t xp_places_inline_count(struct xp_places *places, struct xp_frame frame);
/* Such as "main+0x1f"; just the offset where no function covers it. To be freed. */
XP_ALLOCATES char *xp_places_describe(struct xp_places *places, struct xp_frame frame);
