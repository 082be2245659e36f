/*
 * Whose generated code lies at an address. The name of a mapping does not always tell: a runtime
 * may keep its code in a memfd or in any file, and a child may add to the pages that it inherited.
 */
#include "generated.h"

#include "xperf/symbol/code.h"
#include "xperf/symbol/jit.h"

/* Of a process, and of those that it was forked from without an exec. */
#define MOST_GENERATIONS 8

static bool has_names(struct xp_machine *machine, uint32_t pid, uint64_t mapped_ns)
{
	struct xp_objects *objects = &machine->objects;
	XP_AUTO_FREE char *path = xp_generated_name(pid);

	xp_stored_update(&objects->stored);
	return xp_stored_find(&objects->stored, &(struct xp_binary_identity){ .path = path }) ||
	       (objects->symbolizer &&
		xp_perf_map_exists(objects->symbolizer, (pid_t)pid, mapped_ns));
}

/* The object of the process's generated code; 0 if it has neither a map nor a dump. */
static uint32_t described_code_of(struct xp_machine *machine, uint32_t pid, uint64_t mapped_ns,
				  bool may_add)
{
	const uint32_t *known = xp_map_find(&machine->generated, pid);

	if (known)
		return *known;

	const bool is_described = has_names(machine, pid, mapped_ns);

	if (is_described && !may_add)
		return XP_NOT_FOUND;
	return *xp_map_get_or_add(
		&machine->generated, pid,
		is_described ? xp_objects_generated_since(&machine->objects, pid, mapped_ns) : 0);
}

/* A linker made it, and nothing can have been written to it. */
static bool is_plainly_compiled(const struct xp_binary_identity *file,
				const struct xp_mapping *mapping)
{
	return file->build_id.size && !mapping->writable;
}

/* Whether the file itself accounts for the code. That seldom needs the file. */
static bool is_compiled(struct xp_objects *objects, const struct xp_mapping *mapping,
			uint64_t address)
{
	struct xp_binary *binary = xp_objects_binary(objects, mapping->object);

	return binary && (is_plainly_compiled(xp_binary_identity(binary), mapping) ||
			  xp_binary_holds_code(binary, address + mapping->to_offset));
}

static void narrow(struct xp_located *located, uint64_t start, uint64_t size)
{
	const uint64_t end = XP_MIN(start + size, located->start + located->size);

	located->start = XP_MAX(located->start, start);
	located->size = end - located->start;
}

static bool try_owner(struct xp_objects *objects, uint32_t owner, uint64_t address, uint64_t time,
		      struct xp_located *located)
{
	const struct xp_space *loads = objects->all.items[owner].loads;
	const uint32_t before = located->object;

	if (loads)
		xp_locate_load(loads, address, time, located);
	if (located->object != before)
		return true;

	const struct xp_symbol *symbol =
		xp_objects_symbol(objects, (struct xp_frame){ owner, address });

	narrow(located, symbol ? symbol->start : address, symbol ? symbol->size : 1);
	if (symbol) {
		located->object = owner;
		located->to_offset = 0;
	}
	return symbol;
}

bool xp_locate_owner(struct xp_machine *machine, const struct xp_mapping *mapping, uint64_t address,
		     uint64_t time, bool may_add, struct xp_located *located)
{
	struct xp_objects *objects = &machine->objects;
	const struct xp_binary_identity backing = objects->all.items[mapping->object].identity;
	const bool is_file = backing.kind == XP_BINARY_FILE;
	const struct xp_space *space = located->space;

	if (!mapping->executable || (!is_file && backing.kind != XP_BINARY_JIT))
		return true;
	if (machine->doubts_owners)
		located->doubtful = is_file ? !is_compiled(objects, mapping, address)
					    : space->pid != (uint32_t)backing.pid;
	/* Looking for a map of each process would be 85% of the benchmark's `report-forks`. */
	if (machine->skips_jitdumps || (is_file && is_plainly_compiled(&backing, mapping)))
		return true;
	for (int i = 0; space && space->pid && i < MOST_GENERATIONS; i++, space = space->parent) {
		if (!is_file && space->pid == (uint32_t)backing.pid)
			return true;

		const uint32_t owner =
			described_code_of(machine, space->pid, backing.mapped_ns, may_add);

		if (owner == XP_NOT_FOUND)
			return false;
		if (owner && ((is_file && is_compiled(objects, mapping, address)) ||
			      try_owner(objects, owner, address, time, located)))
			return true;
	}
	return true;
}

void xp_machine_possible_owners(struct xp_machine *machine, const struct xp_located *located,
				struct xp_code_owners *owners)
{
	const uint64_t mapped_ns = machine->objects.all.items[located->object].identity.mapped_ns;

	owners->count = 0;
	for (const struct xp_space *space = located->space;
	     space && space->pid && owners->count < MOST_GENERATIONS; space = space->parent) {
		const uint32_t owner = *xp_map_get_or_add(
			&machine->generated, space->pid,
			xp_objects_generated_since(&machine->objects, space->pid, mapped_ns));

		xp_vec_push(owners, owner);
	}
}

void xp_machine_follow_generated(struct xp_machine *machine)
{
	XP_VEC_FOREACH(object, &machine->objects.all)
		if (object->identity.kind == XP_BINARY_JIT && object->binary &&
		    xp_binary_catch_up(object->binary))
			xp_notice(&machine->notices,
				  "sampled code was replaced by other generated code: until they "
				  "fade, "
				  "its samples count for the function that took its address");
	/* A process that had no map may have one now. */
	XP_MAP_FOREACH_REVERSE(owner, &machine->generated)
		if (!*owner)
			xp_map_remove(&machine->generated, owner);
	memset(&machine->located, 0, sizeof(machine->located));
}
