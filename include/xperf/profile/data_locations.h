/* What a data address belongs to, reduced so that a query keys on no more than it shows. */
#pragma once

#include "xperf/profile/machine.h"

struct xp_data_location {
	uint32_t object;		/* the variable's binary, else whatever maps the address */
	const struct xp_symbol *symbol; /* or NULL */
	uint64_t offset;		/* in the variable; without one, the address */
};

/* A range of an address space, from the time at which it was mapped. */
struct xp_data_region {
	const struct xp_space *space;
	uint64_t start, from;
};

struct xp_data_locations {
	struct xp_machine *machine;
	struct xp_keyset keys;
	XP_MAP(struct xp_data_region, struct xp_data_owners) owners;
};

void xp_data_locations_init(struct xp_data_locations *locations, struct xp_machine *machine);
void xp_data_locations_deinit(struct xp_data_locations *locations);

/* Whatever maps the address, be it the thread's or the kernel's. */
uint32_t xp_data_object(struct xp_machine *machine, const struct xp_thread_state *state,
			uint64_t address, uint64_t time);
struct xp_data_location xp_data_location_at(struct xp_data_locations *locations,
					    const struct xp_thread_state *state, uint64_t address,
					    uint64_t time);
/* NULL without a variable. */
const char *xp_data_location_name(const struct xp_data_locations *locations,
				  const struct xp_data_location *location);

uint32_t xp_data_locations_intern(struct xp_data_locations *locations,
				  struct xp_data_location location);
struct xp_data_location xp_data_locations_get(const struct xp_data_locations *locations,
					      uint32_t index);
