#include "xperf/profile/data_locations.h"

/* A binary's segments are adjacent: text, read-only data, data and .bss, with gaps between. */
enum {
	SEGMENT_REACH = 8,
	KEY_WORDS = 3
};

struct owner {
	uint32_t object; /* XP_OBJECT_UNKNOWN_USER for none */
	uint64_t bias;
};

/* The nearest code below and above. Only a variable that covers the address decides. */
struct xp_data_owners {
	struct owner sides[2];
};

void xp_data_locations_init(struct xp_data_locations *locations, struct xp_machine *machine)
{
	*locations = (struct xp_data_locations){ .machine = machine };
}

void xp_data_locations_deinit(struct xp_data_locations *locations)
{
	xp_keyset_deinit(&locations->keys);
	xp_map_deinit(&locations->owners);
}

uint32_t xp_data_object(struct xp_machine *machine, const struct xp_thread_state *state,
			uint64_t address, uint64_t time)
{
	return xp_machine_frame(machine, state, xp_address_cpumode(address), address, time).object;
}

static struct owner nearest_code(struct xp_machine *machine, const struct xp_space *space,
				 uint64_t address, uint64_t time, bool upwards)
{
	for (int step = 0; step < SEGMENT_REACH && address != UINT64_MAX; step++) {
		const struct xp_extent extent = xp_space_find(space, address, time);
		const struct xp_mapping *mapping = extent.mapping;
		struct xp_binary *binary =
			mapping && mapping->executable
				? xp_objects_binary(&machine->objects, mapping->object)
				: NULL;
		uint64_t bias;

		if (binary && xp_binary_load_bias(binary, mapping->start,
						  mapping->start + mapping->to_offset, &bias))
			return (struct owner){ .object = mapping->object, .bias = bias };
		address = upwards ? extent.end : extent.start - 1;
	}
	return (struct owner){ .object = XP_OBJECT_UNKNOWN_USER };
}

static struct xp_data_owners owners_of(struct xp_data_locations *locations,
				       const struct xp_space *space, uint64_t address,
				       uint64_t time)
{
	const struct xp_located *located =
		xp_machine_locate(locations->machine, space, address, time);
	const struct xp_data_region region = { space, located->start, located->from };

	return *xp_map_get_or_add(
		&locations->owners, region,
		{ { nearest_code(locations->machine, space, address, time, false),
		    nearest_code(locations->machine, space, address, time, true) } });
}

struct xp_data_location xp_data_location_at(struct xp_data_locations *locations,
					    const struct xp_thread_state *state, uint64_t address,
					    uint64_t time)
{
	struct xp_data_owners owners = { { { .object = XP_OBJECT_UNKNOWN_KERNEL } } };

	if (xp_address_cpumode(address) == PERF_RECORD_MISC_USER)
		owners = owners_of(locations, state->space, address, time);
	for (size_t side = 0; side < XP_ARRAY_SIZE(owners.sides); side++) {
		const struct owner *owner = &owners.sides[side];
		struct xp_binary *binary =
			xp_objects_binary(&locations->machine->objects, owner->object);
		const struct xp_symbol *symbol =
			binary ? xp_binary_variable(binary, address - owner->bias) : NULL;

		if (symbol)
			return (struct xp_data_location){ owner->object, symbol,
							  address - owner->bias - symbol->start };
	}
	return (struct xp_data_location){ .object = xp_data_object(locations->machine, state,
								   address, time),
					  .offset = address };
}

const char *xp_data_location_name(const struct xp_data_locations *locations,
				  const struct xp_data_location *location)
{
	if (!location->symbol)
		return NULL;
	return xp_binary_symbol_name(
		xp_objects_binary(&locations->machine->objects, location->object),
		location->symbol);
}

uint32_t xp_data_locations_intern(struct xp_data_locations *locations,
				  struct xp_data_location location)
{
	const uint64_t key[KEY_WORDS] = { location.object, (uintptr_t)location.symbol,
					  location.offset };

	return xp_keyset_intern(&locations->keys, key, KEY_WORDS);
}

struct xp_data_location xp_data_locations_get(const struct xp_data_locations *locations,
					      uint32_t index)
{
	const uint64_t *key = xp_keyset_key(&locations->keys, index, KEY_WORDS);

	return (struct xp_data_location){ .object = (uint32_t)key[0],
					  .symbol = (const struct xp_symbol *)(uintptr_t)key[1],
					  .offset = key[2] };
}
