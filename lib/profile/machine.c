#include "xperf/profile/machine.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "generated.h"
#include "xperf/base/io.h"
#include "xperf/data/interval.h"

struct xp_machine *xp_machine_create(const struct xp_recording *recording,
				     struct xp_symbolizer *symbolizer)
{
	struct xp_machine *machine = XP_NEW(struct xp_machine);

	xp_objects_init(&machine->objects, recording, symbolizer);
	machine->kernel =
		(struct xp_space){ .parent = &machine->kernel_image, .fork_time = UINT64_MAX };
	return machine;
}

void xp_machine_destroy(struct xp_machine *machine)
{
	if (!machine)
		return;
	xp_threads_deinit(&machine->threads);
	xp_objects_deinit(&machine->objects);
	xp_strpool_deinit(&machine->cgroup_paths);
	xp_map_deinit(&machine->cgroups);
	xp_map_deinit(&machine->generated);
	xp_notices_deinit(&machine->notices);
	free(machine);
}

/* Each of these is false for a damaged record. */
static bool apply_mmap(struct xp_machine *machine, const struct xp_record *record, uint64_t time)
{
	struct xp_mmap_record mmap;

	if (machine->skips_data && record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return true;
	if (!xp_mmap_decode(record, &mmap))
		return false;
	if (mmap.cpumode > PERF_RECORD_MISC_USER)
		return true;
	struct xp_mapping mapping = xp_objects_map(&machine->objects, &mmap, time);
	const enum xp_binary_kind kind = machine->objects.all.items[mapping.object].identity.kind;

	mapping.time = time;
	mapping.executable = !mmap.data;
	mapping.writable = mmap.prot & PROT_WRITE;
	if (mmap.flags & MAP_SHARED && (mmap.inode || mmap.minor)) {
		const uint64_t file[] = { xp_pack32(mmap.major, mmap.minor), mmap.inode };

		mapping.shared_file = xp_hash_mix(xp_hash_mix(1, file[0]), file[1]);
		mapping.to_file_offset = mmap.offset - mmap.start;
	}

	if (mmap.cpumode == PERF_RECORD_MISC_KERNEL) {
		xp_threads_map_into(&machine->threads,
				    kind == XP_BINARY_KERNEL ? &machine->kernel_image
							     : &machine->kernel,
				    &mapping);
		/* Lookups are cached by the space that lies over the image. */
		machine->kernel.changes++;
	} else if (xp_threads_map(&machine->threads, &mmap, kind, mapping) &&
		   !machine->skips_jitdumps && xp_is_jitdump(mmap.path)) {
		xp_machine_load_jitdump(machine, &mapping, mmap.pid);
	}
	return true;
}

static bool apply_task(struct xp_machine *machine, const struct xp_record *record, uint64_t time)
{
	return xp_threads_apply(&machine->threads, record, time);
}

static bool apply_ksymbol(struct xp_machine *machine, const struct xp_record *record, uint64_t time)
{
	struct xp_ksymbol_record symbol;

	if (!xp_ksymbol_decode(record, &symbol))
		return false;
	if (symbol.removed)
		return true;
	struct xp_mapping mapping = xp_objects_map_ksymbol(&machine->objects, &symbol);

	mapping.time = time;
	xp_threads_map_into(&machine->threads, &machine->kernel, &mapping);
	return true;
}

static bool apply_cgroup(struct xp_machine *machine, const struct xp_record *record, uint64_t time)
{
	struct xp_cgroup_record cgroup;

	(void)time;
	if (!xp_cgroup_decode(record, &cgroup))
		return false;
	if (!xp_map_find(&machine->cgroups, cgroup.id))
		*xp_map_get(&machine->cgroups, cgroup.id) =
			xp_strpool_intern(&machine->cgroup_paths, cgroup.path);
	return true;
}

static bool apply_lost(struct xp_machine *machine, const struct xp_record *record, uint64_t time)
{
	struct xp_lost_record lost;

	if (!xp_lost_decode(record, &lost))
		return false;
	if (!lost.samples)
		machine->losses.from_rings += lost.count;
	else if (!lost.filtered)
		*(time ? &machine->losses.by_hardware : &machine->losses.restated) += lost.count;
	return true;
}

static bool apply_throttle(struct xp_machine *machine, const struct xp_record *record,
			   uint64_t time)
{
	(void)record, (void)time;
	machine->losses.throttles++;
	return true;
}

static bool (*const appliers[])(struct xp_machine *, const struct xp_record *, uint64_t) = {
	[PERF_RECORD_MMAP] = apply_mmap,	 [PERF_RECORD_MMAP2] = apply_mmap,
	[PERF_RECORD_COMM] = apply_task,	 [PERF_RECORD_FORK] = apply_task,
	[PERF_RECORD_KSYMBOL] = apply_ksymbol,	 [PERF_RECORD_CGROUP] = apply_cgroup,
	[PERF_RECORD_LOST] = apply_lost,	 [PERF_RECORD_LOST_SAMPLES] = apply_lost,
	[PERF_RECORD_THROTTLE] = apply_throttle,
};

bool xp_machine_takes(uint32_t record_type)
{
	return record_type < XP_ARRAY_SIZE(appliers) && appliers[record_type];
}

void xp_machine_apply(struct xp_machine *machine, const struct xp_record *record, uint64_t time)
{
	const uint32_t type = record->type;

	machine->newest_time = XP_MAX(machine->newest_time, time);
	if (type == XP_RECORD_EVENT_UPDATE)
		xp_threads_apply_cmdline(&machine->threads, record);
	else if (xp_machine_takes(type) && !xp_record_is_of_hidden_task(record) &&
		 !appliers[type](machine, record, time))
		machine->losses.damaged++;
}

/* It keeps its parent, and does not copy what that shows. */
static void flatten_in_place(struct xp_space *space, struct xp_arena *arena)
{
	struct xp_space own = *space;

	*space = (struct xp_space){ .parent = own.parent, .fork_time = own.fork_time };
	own.parent = NULL;
	xp_space_flatten(space, arena, &own);
}

void xp_machine_begin_compaction(struct xp_machine *machine, struct xp_compaction *compaction,
				 uint64_t now, uint64_t reached)
{
	xp_compaction_begin(compaction, &machine->threads, now, reached);
	XP_VEC_FOREACH(object, &machine->objects.all)
		if (object->loads)
			object->loads = xp_compaction_space(compaction, object->loads);
	flatten_in_place(&machine->kernel_image, &machine->threads.arena);
	flatten_in_place(&machine->kernel, &machine->threads.arena);
	memset(machine->recent_threads, 0, sizeof(machine->recent_threads));
	memset(&machine->located, 0, sizeof(machine->located));
}

uint64_t xp_losses_total(const struct xp_losses *losses)
{
	return XP_MAX(losses->from_rings, losses->restated) + losses->by_hardware;
}

uint64_t xp_machine_records(const struct xp_machine *machine)
{
	const struct xp_recording *recording = machine->objects.recording;
	const uint64_t *counts = recording->record_counts;
	const uint64_t lost = xp_losses_total(&machine->losses);

	if (recording->coverage.records)
		return XP_MAX(recording->coverage.records, lost);
	/* These samples are not the kernel's, but were made from them. */
	XP_VEC_FOREACH(event, &recording->events)
		if (xp_event_is_interval(*event) ||
		    (*event)->attr.sig_data == XP_ATTR_READ_WITH_GROUP)
			return 0;
	return lost + counts[PERF_RECORD_SAMPLE] + counts[PERF_RECORD_SWITCH] +
	       counts[PERF_RECORD_SWITCH_CPU_WIDE];
}

/* What would make the recording's events give fewer samples. */
static const char *way_to_fewer_samples(const struct xp_recording *recording)
{
	bool by_period = false;

	XP_VEC_FOREACH(event, &recording->events) {
		const struct xp_attr *attr = &(*event)->attr;

		if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY)
			continue;
		if (attr->freq)
			return "a lower -F";
		by_period |= attr->type != PERF_TYPE_TRACEPOINT && attr->sample_period;
	}
	return by_period ? "a larger -c" : "fewer events";
}

static void notice_lost(const struct xp_machine *machine, const char *fewer,
			struct xp_notices *notices)
{
	const struct xp_coverage *coverage = &machine->objects.recording->coverage;
	const uint64_t lost = xp_losses_total(&machine->losses), all = xp_machine_records(machine);
	const bool had_room = coverage->records && !coverage->rings_filled;
	XP_AUTO_FREE char *share =
		all ? xp_format(" (%.1f%%)", 100.0 * (double)lost / (double)all) : NULL;

	/* Only a LOST record tells of a full ring. */
	xp_notice(notices, "%" PRIu64 " records were lost%s%s; record with %s%s", lost, share ?: "",
		  had_room ? " although the ring buffers had room" : "",
		  machine->losses.from_rings && !had_room ? "a larger -m or " : "", fewer);
}

/* Before Linux 6.16, throttling stops the event that samples, but not the rest of its group. */
static bool throttling_skews_groups(const struct xp_recording *recording)
{
	if (strverscmp(recording->env.os_release ?: "", "6.16") >= 0)
		return false;
	XP_VEC_FOREACH(event, &recording->events)
		if ((*event)->leader != (*event)->index && xp_attr_reads_group(&(*event)->attr))
			return true;
	return false;
}

static void notice_throttled(const struct xp_machine *machine, const char *fewer,
			     struct xp_notices *notices)
{
	const char *effect = throttling_skews_groups(machine->objects.recording)
				     ? ", while the rest of the group counted on: metrics that use "
				       "the event that samples are skewed"
				     : "";

	xp_notice(notices,
		  "the kernel paused sampling %" PRIu64
		  " times to limit its cost%s; record with %s",
		  machine->losses.throttles, effect, fewer);
}

void xp_machine_notices(const struct xp_machine *machine, uint64_t stray_values,
			struct xp_notices *notices)
{
	const struct xp_losses *losses = &machine->losses;
	const uint64_t strays = losses->unknown_ids + stray_values;
	const char *fewer = way_to_fewer_samples(machine->objects.recording);

	xp_notices_add_all(notices, &machine->notices);
	if (xp_losses_total(losses))
		notice_lost(machine, fewer, notices);
	if (losses->throttles)
		notice_throttled(machine, fewer, notices);
	if (losses->damaged)
		xp_notice(notices, "%" PRIu64 " damaged records were skipped", losses->damaged);
	if (strays)
		xp_notice(notices,
			  "%" PRIu64
			  " samples belong to no event of the recording and were skipped",
			  strays);
}

uint32_t xp_machine_cgroup(const struct xp_machine *machine, uint64_t id)
{
	const uint32_t *path = xp_map_find(&machine->cgroups, id);

	return path ? *path : XP_NOT_FOUND;
}

/* A perf map may still be growing, so it is read as late as possible. */
static void preload(struct xp_machine *machine, uint32_t index, uint64_t offset)
{
	const struct xp_object *object = &machine->objects.all.items[index];
	const bool names_are_stored = machine->objects.recording->symbols.all.count;

	if (!object->has_symbols || object->identity.kind == XP_BINARY_JIT)
		return;
	if (machine->wants_frames && object->level != 'k')
		xp_binary_expect_unwinding(xp_objects_binary(&machine->objects, index));
	/* Code outside the kernel's image needs /proc/kallsyms: 15% of the benchmark's `report`. */
	if (index == XP_OBJECT_UNKNOWN_KERNEL && machine->wants_names && !names_are_stored)
		xp_binary_preload_symbol(xp_objects_binary(&machine->objects, index), offset);
	else if (machine->wants_inlined && object->level != 'k')
		xp_binary_preload_source(xp_objects_binary(&machine->objects, index), offset);
	else if ((machine->wants_names && !names_are_stored) ||
		 (machine->wants_lines && object->level != 'k'))
		xp_binary_preload(xp_objects_binary(&machine->objects, index));
}

bool xp_machine_find_located(struct xp_machine *machine, const struct xp_space *space,
			     uint64_t address, uint64_t time, bool may_add,
			     struct xp_located *located)
{
	const struct xp_extent extent = xp_space_find(space, address, time);

	*located = (struct xp_located){
		.space = space,
		.changes = space->changes,
		.start = extent.start,
		.size = extent.end - extent.start,
		.from = extent.from,
		.duration = extent.until - extent.from,
		.object = space == &machine->kernel ? XP_OBJECT_UNKNOWN_KERNEL
						    : XP_OBJECT_UNKNOWN_USER,
	};
	if (extent.mapping) {
		located->object = extent.mapping->object;
		located->executable = extent.mapping->executable;
		located->to_offset = extent.mapping->to_offset;
	}
	preload(machine, located->object, address + located->to_offset);
	if (extent.mapping &&
	    !xp_locate_owner(machine, extent.mapping, address, time, may_add, located))
		return false;

	const struct xp_space *loads = machine->objects.all.items[located->object].loads;

	if (loads)
		xp_locate_load(loads, address, time, located);
	return true;
}

const struct xp_located *xp_located_keep(struct xp_located_cache *cache,
					 const struct xp_located *located, uint64_t address)
{
	const size_t index = xp_located_slot(located->space, located->start);

	cache->by_granule[xp_located_slot(located->space, address >> XP_LOCATED_GRANULE_BITS)] =
		(uint16_t)index;
	cache->answers[index] = *located;
	return &cache->answers[index];
}

const struct xp_located *xp_machine_fill_located(struct xp_machine *machine,
						 const struct xp_space *space, uint64_t address,
						 uint64_t time)
{
	struct xp_located located;

	xp_machine_find_located(machine, space, address, time, true, &located);
	return xp_located_keep(&machine->located, &located, address);
}

struct xp_frame xp_machine_foreign_frame(uint8_t cpumode, uint64_t address)
{
	struct xp_frame frame = { .object = XP_OBJECT_HYPERVISOR, .offset = address };

	if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
		frame.object = XP_OBJECT_GUEST_KERNEL;
	else if (cpumode == PERF_RECORD_MISC_GUEST_USER)
		frame.object = XP_OBJECT_GUEST_USER;
	return frame;
}

const char *xp_machine_kernel_function(struct xp_machine *machine, uint64_t *address, uint64_t time)
{
	const struct xp_frame frame =
		xp_machine_frame(machine, NULL, PERF_RECORD_MISC_KERNEL, *address, time);
	const struct xp_symbol *symbol = xp_objects_symbol(&machine->objects, frame);

	if (!symbol)
		return NULL;
	*address -= frame.offset - symbol->start;
	return xp_binary_symbol_name(xp_objects_binary(&machine->objects, frame.object), symbol);
}
