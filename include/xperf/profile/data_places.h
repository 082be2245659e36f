/* What a data address belongs to, reduced so that a query keys on no more than it shows. */
#pragma once

#include "xperf/profile/machine.h"

struct xp_data_place {
	uint32_t object;		/* the variable's binary, else whatever maps the address */
	const struct xp_symbol *symbol; /* or NULL */
	uint64_t offset;		/* in the variable; without one, the address */
};

/* A range of an address space, from the time at which it was mapped. */
struct xp_data_region {
	const struct xp_space *space;
	uint64_t start, from;
};

struct xp_data_places {
	struct xp_machine *machine;
	struct xp_keyset keys;
	XP_MAP(struct xp_data_region, struct xp_data_owners) owners;
};

void xp_data_places_init(struct xp_data_places *places, struct xp_machine *machine);
void xp_data_places_deinit(struct xp_data_places *places);

/* Whatever maps the address, be it the thread's or the kernel's. */
uint32_t xp_data_object(struct xp_machine *machine, const struct xp_thread_state *state,
			uint64_t address, uint64_t time);
struct xp_data_place xp_data_place_at(struct xp_data_places *places,
				      const struct xp_thread_state *state, uint64_t address,
				      uint64_t time);
/* NULL without a variable. */
const char *xp_data_place_name(const struct xp_data_places *places,
			       const struct xp_data_place *place);

uint32_t xp_data_places_intern(struct xp_data_places *places, struct xp_data_place place);
struct xp_data_place xp_data_places_get(const struct xp_data_places *places, uint32_t index);
