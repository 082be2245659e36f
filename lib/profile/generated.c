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

struct load {
	struct xp_code_range range;
	uint64_t offset;
	size_t order;
};

XP_VEC_TYPE(loads, struct load);

/* Of a load that is both stored and in the dump, the dump's comes last, and so lies on top. */
static int by_time(const void *left, const void *right)
{
	const struct load *a = left, *b = right;

	return XP_COMPARE(a->range.time, b->range.time) ?: XP_COMPARE(a->order, b->order);
}

/*
 * Code that is moved keeps its offsets. The dump's ranges come first, and after them the stored
 * ones, which have no code: those share offsets if they have one name and size.
 */
static void lay_out(struct xp_binary *binary, const struct xp_binary_identity *mapped,
		    const struct xp_jit_file *dump, struct loads *loads)
{
	XP_AUTO(xp_strpool_deinit) struct xp_strpool names = { 0 };
	XP_AUTO(xp_keyset_deinit) struct xp_keyset distinct = { 0 };
	XP_AUTO_VEC XP_VEC(uint64_t) offsets = { 0 };
	uint64_t end = 0;

	for (size_t i = 0; i < dump->ranges.count; i++) {
		const struct xp_code_range *range = &dump->ranges.items[i];
		const bool has_code = i < dump->code.count;
		const uint64_t key[] = { xp_strpool_intern(&names, range->name), range->size,
					 has_code ? dump->code.items[i].index : UINT64_MAX };
		const uint32_t index = xp_keyset_intern(&distinct, key, XP_ARRAY_SIZE(key));

		if (index >= offsets.count) {
			xp_vec_push(&offsets, end);
			xp_binary_supply(binary, end, range->size, range->name);
			if (has_code)
				xp_binary_supply_code(binary, end, mapped, dump, i);
			end += range->size;
		}
		xp_vec_push(loads, { *range, offsets.items[index],
				     has_code ? dump->ranges.count + i : i });
	}
}

static void map_loads(struct xp_machine *machine, uint32_t process,
		      const struct xp_binary_identity *mapped, const struct xp_jit_file *dump)
{
	struct xp_objects *objects = &machine->objects;
	const uint32_t object = xp_objects_add_loads(objects, process);
	XP_AUTO_VEC struct loads loads = { 0 };

	if (!objects->all.items[process].loads)
		objects->all.items[process].loads =
			xp_threads_new_space(&machine->threads, NULL, 0);
	lay_out(xp_objects_binary(objects, object), mapped, dump, &loads);
	xp_vec_sort(&loads, by_time);
	XP_VEC_FOREACH(load, &loads)
		xp_threads_map_into(
			&machine->threads, objects->all.items[process].loads,
			&(struct xp_mapping){ .start = load->range.start,
					      .end = load->range.start + load->range.size,
					      .to_offset = load->offset - load->range.start,
					      .time = load->range.time,
					      .object = object,
					      .executable = true });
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
	*xp_map_get(&machine->generated, pid) = process;

	const struct xp_binary_identity mapped = announced->identity;

	if (xp_symbolizer_is_live(objects->symbolizer)) {
		xp_notice_error(
			&machine->notices,
			xp_binary_follow_dump(xp_objects_binary(objects, process), &mapped));
		return;
	}

	struct xp_error *error = xp_jitdump_open(objects->symbolizer, &mapped, &file);

	file.lists_code = true;
	xp_jit_file_read(&file, true);
	if (file.damaged)
		xp_notice(&machine->notices, "%s is damaged: the code after that has no names",
			  mapped.path);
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
		map_loads(machine, process, &mapped, &file);
		return;
	}
	xp_notice(&machine->notices,
		  "a jitdump and the recording go by different clocks, so a reused address is "
		  "[ambiguous]; %s",
		  file.untimed ? "unset JITDUMP_USE_ARCH_TIMESTAMP" : "record with -k monotonic");

	struct xp_binary *binary = xp_objects_binary(objects, process);

	for (size_t i = 0; i < file.code.count; i++)
		xp_binary_supply_code(binary, file.ranges.items[i].start, &mapped, &file, i);
	xp_binary_supply_untimed(binary, &file.ranges);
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
