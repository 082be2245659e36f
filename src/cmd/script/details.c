#include "cmd/script/details.h"

const char *xp_script_cgroup(const struct xp_script *script)
{
	const uint32_t index = xp_machine_cgroup(script->machine, script->moment.sample.cgroup);

	return index == XP_NOT_FOUND ? NULL
				     : xp_strpool_text(&script->machine->cgroup_paths, index);
}

struct xp_data_name xp_script_data_name(struct xp_script *script)
{
	const struct xp_moment *moment = &script->moment;
	const uint64_t address = moment->sample.head.addr;
	struct xp_objects *objects = &script->machine->objects;
	const struct xp_data_place place =
		xp_data_place_at(&script->data_places, moment->state, address, moment->time);
	const struct xp_frame frame = xp_machine_frame(
		script->machine, moment->state, xp_address_cpumode(address), address, moment->time);
	const struct xp_symbol *function = place.symbol ? NULL : xp_objects_symbol(objects, frame);
	struct xp_data_name name = { .symbol = xp_data_place_name(&script->data_places, &place),
				     .offset = place.offset };

	if (function) {
		name.symbol =
			xp_binary_symbol_name(xp_objects_binary(objects, frame.object), function);
		name.offset = frame.offset - function->start;
	}
	xp_buf_resize(&script->scratch, 0);
	xp_sites_object_path(&script->sites,
			     place.object < XP_OBJECT_FIRST_MAPPED ? frame.object : place.object,
			     &script->scratch);
	name.path = xp_buf_text(&script->scratch);
	return name;
}
