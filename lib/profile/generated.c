/*
 * A runtime's loads have a space of their own over its anonymous mappings, which it may renew at
 * any time. They lie side by side in one object, whatever their addresses were, so each has
 * offsets of its own.
 */
#include "generated.h"

#include "xperf/profile/jit_clock.h"

bool xp_jitdump_shares_clock(const struct xp_jit_file *dump, const struct xp_recording *recording)
{
	const struct xp_attr *attr = &recording->events.items[0]->attr;

	return !dump->untimed && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC &&
	       attr->sample_type & PERF_SAMPLE_TIME;
}

static int by_time(const void *left, const void *right)
{
	const struct xp_code_range *a = left, *b = right;

	return XP_COMPARE(a->time, b->time);
}

/* Code that is moved, or generated again under the same name, keeps its offsets. */
static void map_loads(struct xp_machine *machine, uint32_t process, struct xp_code_ranges *loads)
{
	struct xp_objects *objects = &machine->objects;
	const uint32_t object = xp_objects_add_loads(objects, process);
	struct xp_binary *binary = xp_objects_binary(objects, object);
	XP_AUTO(xp_strpool_deinit) struct xp_strpool names = { 0 };
	XP_AUTO(xp_keyset_deinit) struct xp_keyset distinct = { 0 };
	XP_AUTO_VEC XP_VEC(uint64_t) offsets = { 0 };
	uint64_t end = 0;

	if (!objects->all.items[process].loads)
		objects->all.items[process].loads =
			xp_threads_new_space(&machine->threads, NULL, 0);
	xp_vec_sort(loads, by_time);
	XP_VEC_FOREACH(load, loads) {
		const uint64_t key[] = { xp_strpool_intern(&names, load->name), load->size };
		const uint32_t index = xp_keyset_intern(&distinct, key, XP_ARRAY_SIZE(key));

		if (index >= offsets.count) {
			xp_vec_push(&offsets, end);
			xp_binary_supply(binary, end, load->size, load->name);
			end += load->size;
		}
		xp_threads_map_into(
			&machine->threads, objects->all.items[process].loads,
			&(struct xp_mapping){ .start = load->start,
					      .end = load->start + load->size,
					      .to_offset = offsets.items[index] - load->start,
					      .time = load->time,
					      .object = object,
					      .executable = true });
	}
}

void xp_machine_load_jitdump(struct xp_machine *machine, const struct xp_mapping *dump,
			     uint32_t pid)
{
	struct xp_objects *objects = &machine->objects;
	XP_AUTO_JIT_FILE struct xp_jit_file file = { 0 };
	const uint32_t process = xp_objects_generated(objects, pid);
	struct xp_object *announced = &objects->all.items[dump->object];

	/* A change of protection or a fork announces it again. */
	if (!announced->has_symbols)
		return;
	announced->has_symbols = false;

	struct xp_error *error = xp_jitdump_open(objects->symbolizer, &announced->identity, &file);

	xp_jit_file_read(&file, true);
	if (file.damaged)
		xp_notice(&machine->notices, "%s is damaged: the code after that has no names",
			  announced->identity.path);
	xp_stored_update(&objects->stored);

	const struct xp_stored_binary *stored =
		xp_stored_find(&objects->stored, &objects->all.items[process].identity);

	if (stored) {
		xp_error_destroy(error);
		XP_VEC_FOREACH(load, &stored->loads)
			xp_vec_push(&file.ranges, *load);
	} else {
		xp_notice_error(&machine->notices, error);
	}
	if (!file.ranges.count)
		return;
	if (xp_jitdump_shares_clock(&file, objects->recording)) {
		map_loads(machine, process, &file.ranges);
		return;
	}
	xp_notice(&machine->notices,
		  "a jitdump and the recording go by different clocks, so a reused address is "
		  "[ambiguous]; %s",
		  file.untimed ? "unset JITDUMP_USE_ARCH_TIMESTAMP" : "record with -k monotonic");
	xp_binary_supply_untimed(xp_objects_binary(objects, process), &file.ranges);
}

void xp_locate_load(const struct xp_space *loads, uint64_t address, uint64_t time,
		    struct xp_located *located)
{
	const struct xp_extent load = xp_space_find(loads, address, time);
	const uint64_t end = XP_MIN(load.end, located->start + located->size);
	const uint64_t until = XP_MIN(load.until, located->from + located->duration);

	located->start = XP_MAX(located->start, load.start);
	located->size = end - located->start;
	located->from = XP_MAX(located->from, load.from);
	located->duration = until - located->from;
	if (load.mapping) {
		located->object = load.mapping->object;
		located->to_offset = load.mapping->to_offset;
	}
}
