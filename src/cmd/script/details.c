#include "cmd/script/details.h"

#include <stdio.h>

struct xp_register_name xp_script_register_name(const struct xp_script *script, unsigned bit)
{
	static const char *const x86[] = { "AX", "BX",	  "CX", "DX", "SI", "DI", "BP", "SP",
					   "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS" };
	static const char *const arm64[] = { "lr", "sp", "pc" };
	enum {
		FIRST_XMM = 32,
		ARM64_LR = 30
	};
	const char *arch = script->recording->env.arch ?: "";
	const bool is_x86 = strstr(arch, "86");
	const bool is_arm64 = !strcmp(arch, "aarch64") || !strcmp(arch, "arm64");
	struct xp_register_name name;

	bit &= 63;
	if (is_x86 && bit < XP_ARRAY_SIZE(x86))
		snprintf(name.text, sizeof(name.text), "%s", x86[bit]);
	else if (is_x86 && bit < FIRST_XMM)
		snprintf(name.text, sizeof(name.text), "R%u", bit - 8);
	else if (is_x86)
		snprintf(name.text, sizeof(name.text), "XMM%u", (bit - FIRST_XMM) / 2 & 15);
	else if (is_arm64 && bit - ARM64_LR < XP_ARRAY_SIZE(arm64))
		snprintf(name.text, sizeof(name.text), "%s", arm64[bit - ARM64_LR]);
	else
		snprintf(name.text, sizeof(name.text), is_arm64 && bit < ARM64_LR ? "x%u" : "reg%u",
			 bit);
	return name;
}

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
