/* Objects keep their numbers, so nothing that stays is rewritten: a new one takes a free number. */
#include "xperf/profile/forgetting.h"

#include "xperf/base/io.h"

/* So long may a deleted binary stay open for nothing; or so many objects may pile up. */
#define INTERVAL_NS (5 * XP_NS_PER_SEC)
#define LEAST_GROWTH 1024

static size_t known_count(const struct xp_objects *objects)
{
	return objects->all.count - objects->free.count;
}

bool xp_forgetting_is_due(struct xp_machine *machine, uint64_t now, uint64_t reached)
{
	struct xp_forgetting *last = &machine->forgetting;

	last->time = last->time ?: now;
	if (xp_compaction_is_due(&machine->threads, reached))
		return true;
	return reached >= machine->threads.by_id.sweep.not_before &&
	       (now >= last->time + INTERVAL_NS ||
		known_count(&machine->objects) > last->kept + last->kept / 4 + LEAST_GROWTH);
}

static void keep_mapped(struct xp_objects *objects, const struct xp_space *space)
{
	struct xp_mapping mapping;

	for (uint64_t at = 0; xp_space_next(space, at, &mapping); at = mapping.end)
		xp_objects_keep(objects, mapping.object);
}

/* Also gives the processes. The spaces of jitdumps have none, and stay only with their objects. */
static void keep_what_is_mapped(struct xp_machine *machine, struct xp_keyset *pids)
{
	struct xp_objects *objects = &machine->objects;

	keep_mapped(objects, &machine->kernel_image);
	keep_mapped(objects, &machine->kernel);
	XP_VEC_FOREACH(history, &machine->threads.by_id)
		xp_keyset_insert(pids, history->newest->thread->pid);
	XP_VEC_FOREACH(space, &machine->threads.spaces)
		if ((*space)->pid)
			keep_mapped(objects, *space);
	XP_MAP_FOREACH_REVERSE(owner, &machine->generated) {
		const uint64_t pid = xp_map_key(&machine->generated, owner);

		if (xp_keyset_find(pids, &pid, 1) == XP_NOT_FOUND)
			xp_map_remove(&machine->generated, owner);
		else
			xp_objects_keep(objects, *owner);
	}
}

static void keep_what_is_wanted(struct xp_machine *machine, struct xp_keyset *pids)
{
	struct xp_objects *objects = &machine->objects;

	for (uint32_t i = 0; i < objects->all.count; i++) {
		struct xp_object *object = &objects->all.items[i];

		/* A program that is run again and again is not read each time. */
		object->kept |= i < XP_OBJECT_FIRST_MAPPED ||
				object->last_mapped > machine->forgetting.newest_time;
		/* The recorder reads the maps of generated code until its file ends. */
		object->kept |= object->is_generated && machine->doubts_owners;
		if (object->kept && object->is_generated)
			xp_keyset_insert(pids, (uint32_t)object->identity.pid);
		if (object->kept && object->loads)
			keep_mapped(objects, object->loads);
	}
}

void xp_machine_forget(struct xp_machine *machine, uint64_t now)
{
	XP_AUTO(xp_keyset_deinit) struct xp_keyset pids = { 0 };
	struct xp_objects *objects = &machine->objects;

	keep_what_is_mapped(machine, &pids);
	keep_what_is_wanted(machine, &pids);
	XP_MAP_FOREACH_REVERSE(jvm, &objects->jvms) {
		const uint64_t pid = (uint32_t)xp_map_key(&objects->jvms, jvm);

		if (xp_keyset_find(&pids, &pid, 1) == XP_NOT_FOUND)
			xp_map_remove(&objects->jvms, jvm);
	}
	xp_objects_sweep(objects);
	if (objects->symbolizer)
		xp_symbolizer_forget(objects->symbolizer);
	xp_release_free_memory();
	machine->forgetting =
		(struct xp_forgetting){ now, machine->newest_time, known_count(objects) };
}

bool xp_machine_drop_ended(struct xp_machine *machine)
{
	const uint64_t reached = machine->newest_time;
	struct xp_compaction compaction;

	if (!xp_forgetting_is_due(machine, reached, reached))
		return false;
	xp_machine_begin_compaction(
		machine, &compaction,
		xp_clock_ns(machine->objects.recording->events.items[0]->attr.clockid), reached);
	xp_compaction_end(&compaction);
	xp_machine_forget(machine, reached);
	return true;
}
