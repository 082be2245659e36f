#include "jit_watch.h"

#include "xperf/base/io.h"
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
};

static void process_deinit(struct xp_jit_process *process)
{
	xp_perf_map_writer_close(&process->writer);
	xp_jit_file_close(&process->map);
	xp_jit_file_close(&process->dump);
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

static void encode_process(struct xp_jit_process *process,
			   const struct xp_binary_identity *identity, bool ended,
			   struct xp_buf *records)
{
	XP_AUTO_VEC struct xp_code_ranges found = { 0 };

	if (!process->hits.count)
		return;
	if (!process->map.open)
		xp_error_destroy(
			xp_perf_map_open(&process->writer, identity->mapped_ns, &process->map));
	if (process->sorted_hits != process->hits.count)
		xp_vec_sort(&process->hits, by_value);
	take_hit_ranges(process, &process->map, ended && process->passes_gone, &found);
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

		encode_process(process, identity, ended || last, records);
		if (last) {
			process_deinit(process);
			xp_map_remove(&watch->processes, process);
		}
	}
}
