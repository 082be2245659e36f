#include "jit_watch.h"

#include "xperf/base/io.h"
#include "xperf/profile/runtimes.h"
#include "xperf/system/target.h"

#define PASS_INTERVAL_NS (500 * XP_NS_PER_MS)
/* After a process has gone, its last samples are still on their way. */
#define PASSES_AFTER_EXIT 4

struct xp_jit_process {
	struct xp_perf_map_writer writer;
	struct xp_jit_file map, dump; /* their ranges are those not yet stored */
	XP_VEC(uint64_t) hits;
	size_t sorted_hits;
	unsigned int passes_gone;

	/* A JVM writes its whole map anew each time. Samples come late, so two maps count. */
	struct xp_jit_file former_map;
	struct stat map_status;
	struct xp_keyset stored; /* start, size and name */
	struct xp_strpool stored_names;
};

static void process_deinit(struct xp_jit_process *process)
{
	xp_perf_map_writer_close(&process->writer);
	xp_jit_file_close(&process->map);
	xp_jit_file_close(&process->dump);
	xp_jit_file_close(&process->former_map);
	xp_keyset_deinit(&process->stored);
	xp_strpool_deinit(&process->stored_names);
	xp_vec_deinit(&process->hits);
}

void xp_jit_watch_init(struct xp_jit_watch *watch, struct xp_objects *objects)
{
	*watch = (struct xp_jit_watch){ .objects = objects };
}

void xp_jit_watch_deinit(struct xp_jit_watch *watch)
{
	XP_VEC_FOREACH(process, &watch->processes)
		process_deinit(process);
	xp_map_deinit(&watch->processes);
}

static struct xp_jit_process *process_of(struct xp_jit_watch *watch, uint32_t object)
{
	const pid_t pid = watch->objects->all.items[object].identity.pid;

	return xp_map_get_or_add(&watch->processes, object,
				 { .writer = xp_perf_map_writer_of(pid) });
}

void xp_jit_watch_process(struct xp_jit_watch *watch, uint32_t object)
{
	process_of(watch, object);
}

void xp_jit_watch_dump(struct xp_jit_watch *watch, uint32_t object)
{
	const struct xp_binary_identity mapped = watch->objects->all.items[object].identity;
	struct xp_jit_process *process =
		process_of(watch, xp_objects_generated(watch->objects, (uint32_t)mapped.pid));

	xp_jit_file_close(&process->dump);
	/* The report tries again, and says what is wrong. */
	xp_error_destroy(xp_jitdump_open(watch->objects->symbolizer, &mapped, &process->dump));
}

void xp_jit_watch_hit(struct xp_jit_watch *watch, struct xp_frame frame)
{
	struct xp_jit_process *process = process_of(watch, frame.object);

	xp_vec_push(&process->hits, frame.offset);
}

static int by_value(const void *left, const void *right)
{
	return XP_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int within_range(const void *range_pointer, const void *hit)
{
	const struct xp_code_range *range = range_pointer;
	const uint64_t address = *(const uint64_t *)hit;

	return address < range->start ? 1 : -(address - range->start >= range->size);
}

/* Moves the file's ranges that were hit to `found`. */
static void take_hit_ranges(const struct xp_jit_process *process, struct xp_jit_file *file,
			    bool ended, struct xp_code_ranges *found)
{
	/* Without new hits, the older ranges stay as they are. */
	size_t kept = process->sorted_hits == process->hits.count ? file->ranges.count : 0;

	xp_jit_file_read(file, ended);
	for (size_t i = kept; i < file->ranges.count; i++) {
		const struct xp_code_range range = file->ranges.items[i];

		if (bsearch(&range, process->hits.items, process->hits.count, sizeof(uint64_t),
			    within_range))
			xp_vec_push(found, range);
		else
			file->ranges.items[kept++] = range;
	}
	file->ranges.count = kept;
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       xp_timespec_ns(a->st_mtim) == xp_timespec_ns(b->st_mtim);
}

/* False if there is no new one. One that changes while it is read may have torn lines. */
static bool read_snapshot(struct xp_jit_process *process, uint64_t not_before_ns)
{
	XP_AUTO_JIT_FILE struct xp_jit_file map = { 0 };
	struct stat before, after;

	if (!xp_succeeded(xp_perf_map_open(&process->writer, not_before_ns, &map)) ||
	    fstat(map.fd, &before) || is_unchanged(&before, &process->map_status))
		return false;
	xp_jit_file_read(&map, false);
	if (fstat(map.fd, &after) || !is_unchanged(&before, &after) || !map.ranges.count)
		return false;
	xp_jit_file_close(&process->former_map);
	process->former_map = process->map;
	process->map = map;
	process->map_status = after;
	map = (struct xp_jit_file){ 0 };
	return true;
}

/* Methods that have had the same address are all stored, and so show as ambiguous. */
static void take_from_snapshot(struct xp_jit_process *process, const struct xp_jit_file *map,
			       struct xp_code_ranges *found)
{
	XP_VEC_FOREACH(range, &map->ranges) {
		if (!bsearch(range, process->hits.items, process->hits.count, sizeof(uint64_t),
			     within_range))
			continue;

		const uint32_t name = xp_strpool_intern(&process->stored_names, range->name);
		const uint64_t key[] = { range->start, range->size, name };

		if (xp_keyset_find(&process->stored, key, XP_ARRAY_SIZE(key)) != XP_NOT_FOUND)
			continue;
		xp_keyset_add(&process->stored, key, XP_ARRAY_SIZE(key));
		xp_vec_push(found, *range);
	}
}

static void encode_process(struct xp_jit_process *process,
			   const struct xp_binary_identity *identity, bool is_java, bool ended,
			   struct xp_buf *records)
{
	XP_AUTO_VEC struct xp_code_ranges found = { 0 };
	const bool has_snapshot = is_java && read_snapshot(process, identity->mapped_ns);

	if (!process->hits.count)
		return;
	if (!is_java && !process->map.open)
		xp_error_destroy(
			xp_perf_map_open(&process->writer, identity->mapped_ns, &process->map));
	if (process->sorted_hits != process->hits.count)
		xp_vec_sort(&process->hits, by_value);
	if (!is_java) {
		take_hit_ranges(process, &process->map, ended && process->passes_gone, &found);
	} else if (has_snapshot || process->sorted_hits != process->hits.count) {
		take_from_snapshot(process, &process->former_map, &found);
		take_from_snapshot(process, &process->map, &found);
	}
	take_hit_ranges(process, &process->dump, ended, &found);
	process->sorted_hits = process->hits.count;
	xp_stored_encode(records, identity, &found);
}

void xp_jit_watch_encode(struct xp_jit_watch *watch, bool ended, struct xp_buf *records)
{
	if (!watch->processes.count || (!ended && xp_now_ns() < watch->next_pass_ns))
		return;
	watch->next_pass_ns = xp_now_ns() + PASS_INTERVAL_NS;
	XP_MAP_FOREACH_REVERSE(process, &watch->processes) {
		const uint32_t object = xp_map_key(&watch->processes, process);
		const struct xp_binary_identity *identity =
			&watch->objects->all.items[object].identity;

		process->passes_gone +=
			xp_task_is_gone((struct xp_task){ identity->pid, identity->pid });

		const bool last = process->passes_gone == PASSES_AFTER_EXIT;

		encode_process(
			process, identity,
			xp_object_is_java(watch->objects, &watch->objects->all.items[object]),
			ended || last, records);
		if (last) {
			process_deinit(process);
			xp_map_remove(&watch->processes, process);
		}
	}
}
