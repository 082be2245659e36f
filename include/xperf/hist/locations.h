/* Names for code addresses. */
#pragma once

#include "xperf/base/map.h"
#include "xperf/profile/objects.h"
#include "xperf/symbol/source.h"

/* A function, a function inlined somewhere in a binary, or an address that none covers. */
struct xp_location {
	struct xp_frame frame; /* one that lies in it */
	const char *name;
	bool named;
	bool inlined;
};

struct xp_location_key {
	uint64_t kind;
	uint64_t which; /* tells those of one kind apart */
};

struct xp_locations {
	struct xp_objects *objects;
	XP_MAP(struct xp_location_key, struct xp_location) all;
	struct xp_strpool names;
	XP_MAP(const struct xp_symbol *, const char *) linkage_names; /* in those, if merged */
	/* Frames come by address, and each more than once: 2% of the benchmark's `report`. */
	struct {
		struct xp_frame frame;
		const struct xp_symbol *symbol;
		uint32_t location;
	} latest;
};

void xp_locations_init(struct xp_locations *locations, struct xp_objects *objects);
void xp_locations_deinit(struct xp_locations *locations);

/* The function that has the frame's symbol. The pointer lasts until the next lookup. */
const struct xp_location *xp_locations_at(struct xp_locations *locations, struct xp_frame frame);

/*
 * These give an index into `all`. Inline depth 0 is the function that has the symbol, 1 the one
 * inlined into it there, and so on up to xp_locations_inline_count().
 */
uint32_t xp_locations_find(struct xp_locations *locations, struct xp_frame frame,
			   uint32_t inline_depth);
/* That location at one line or address, which its name then includes. */
uint32_t xp_locations_find_line(struct xp_locations *locations, struct xp_frame frame,
				uint32_t inline_depth);
uint32_t xp_locations_find_address(struct xp_locations *locations, struct xp_frame frame,
				   uint32_t inline_depth);

struct xp_source_frames xp_locations_source(struct xp_locations *locations, struct xp_frame frame);
uint32_t xp_locations_inline_count(struct xp_locations *locations, struct xp_frame frame);
/* Such as "main+0x1f"; just the offset where no function covers it. To be freed. */
XP_ALLOCATES char *xp_locations_describe(struct xp_locations *locations, struct xp_frame frame);
