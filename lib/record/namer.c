#include "namer.h"

#include <sys/stat.h>

#include "jit_watch.h"
#include "xperf/base/io.h"
#include "xperf/profile/forgetting.h"

/* Reading kallsyms would take longer than a run that stays below both of these. */
#define BRIEF_RUN_NS (90 * XP_NS_PER_MS)
#define FEW_SAMPLES 100

struct xp_namer {
	struct xp_machine *machine;
	struct xp_jit_watch jit;
	struct xp_keyset frames;
	XP_VEC(struct xp_frame) unnamed;		    /* those not yet looked up */
	XP_MAP(const struct xp_symbol *, uint32_t) symbols; /* those encoded, with their objects */
	struct xp_code_owners owners;			    /* scratch */
	uint64_t began_ns, samples;
	bool whole_run;
};

struct xp_namer *xp_namer_create(const struct xp_recording *recording,
				 struct xp_symbolizer *symbolizer, bool whole_run)
{
	struct xp_namer *namer = XP_NEW(struct xp_namer);

	namer->machine = xp_machine_create(recording, symbolizer);
	namer->machine->skips_jitdumps = namer->machine->skips_data = true;
	namer->machine->doubts_owners = true;
	namer->began_ns = xp_now_ns();
	namer->whole_run = whole_run;
	xp_jit_watch_init(&namer->jit, &namer->machine->objects);
	return namer;
}

void xp_namer_destroy(struct xp_namer *namer)
{
	if (!namer)
		return;
	xp_jit_watch_deinit(&namer->jit);
	xp_keyset_deinit(&namer->frames);
	xp_vec_deinit(&namer->unnamed);
	xp_vec_deinit(&namer->owners);
	xp_map_deinit(&namer->symbols);
	/* The files of a series share a symbolizer. */
	XP_VEC_FOREACH(object, &namer->machine->objects.all)
		xp_binary_release(object->binary);
	xp_machine_destroy(namer->machine);
	free(namer);
}

struct xp_machine *xp_namer_machine(struct xp_namer *namer)
{
	return namer->machine;
}

/* As in a container, or after the file was deleted. */
static bool is_reached_only_through_process(const struct xp_mmap_record *mmap)
{
	XP_AUTO_FREE char *rooted = xp_format("/proc/%u/root%s", mmap->pid, mmap->path);
	struct stat ours, theirs;

	return stat(mmap->path, &ours) ||
	       (!stat(rooted, &theirs) &&
		(ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino));
}

static void preview_mapping(struct xp_namer *namer, const struct xp_mmap_record *mmap,
			    uint64_t time)
{
	struct xp_objects *objects = &namer->machine->objects;
	const uint64_t known = objects->added;
	const uint32_t object = xp_objects_map(objects, mmap, time).object;
	const enum xp_binary_kind kind = objects->all.items[object].identity.kind;

	if (kind == XP_BINARY_JIT) {
		xp_jit_watch_process(&namer->jit, object);
	} else if (objects->added == known || kind != XP_BINARY_FILE) {
		return;
	} else if (xp_is_jitdump(mmap->path)) {
		xp_jit_watch_dump(&namer->jit, object);
	} else if (time && objects->all.items[object].has_symbols &&
		   is_reached_only_through_process(mmap)) {
		xp_binary_preload(xp_objects_binary(objects, object));
	}
}

void xp_namer_preview(struct xp_namer *namer, const struct xp_batch *batch)
{
	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = xp_batch_record(batch, *offset);
		struct xp_mmap_record mmap;
		struct xp_trailer trailer = { 0 };

		if (record->type != PERF_RECORD_MMAP2 || !xp_mmap_decode(record, &mmap) ||
		    mmap.cpumode != PERF_RECORD_MISC_USER || mmap.data)
			continue;
		xp_trailer_decode(namer->machine->objects.recording, record, &trailer);
		preview_mapping(namer, &mmap, trailer.time);
	}
}

static void count_frame(struct xp_namer *namer, struct xp_frame frame)
{
	const uint64_t key[] = { frame.object, frame.offset };

	/* Broken chains would fill the set with such addresses. */
	if (frame.object == XP_OBJECT_UNKNOWN_USER ||
	    XP_LIKELY(xp_keyset_find(&namer->frames, key, XP_ARRAY_SIZE(key)) != XP_NOT_FOUND))
		return;
	xp_keyset_add(&namer->frames, key, XP_ARRAY_SIZE(key));
	xp_vec_push(&namer->unnamed, frame);
	xp_objects_keep(&namer->machine->objects, frame.object);
}

static void count_address(struct xp_namer *namer, const struct xp_space *space, uint64_t address,
			  uint64_t time)
{
	const struct xp_located *located = xp_machine_locate(namer->machine, space, address, time);

	count_frame(namer, (struct xp_frame){ located->object, address + located->to_offset });
	if (XP_LIKELY(!located->doubtful))
		return;
	xp_machine_possible_owners(namer->machine, located, &namer->owners);
	XP_VEC_FOREACH(owner, &namer->owners)
		count_frame(namer, (struct xp_frame){ *owner, address });
}

static void count_chain(struct xp_namer *namer, const struct xp_sampled_addresses *sample,
			uint64_t time)
{
	const xp_word *chain = (const xp_word *)(sample + 1);
	const size_t count = (sample->header.size - sizeof(*sample)) / sizeof(*chain);
	const struct xp_thread_state *state =
		xp_machine_thread(namer->machine, sample->pid, sample->tid, time);
	bool is_return = false;

	for (size_t i = 0; i < count; i++) {
		const bool is_marker = chain[i] >= (uint64_t)PERF_CONTEXT_MAX;

		if (!is_marker)
			count_address(namer,
				      xp_address_cpumode(chain[i]) == PERF_RECORD_MISC_KERNEL
					      ? &namer->machine->kernel
					      : state->space,
				      chain[i] - is_return, time);
		is_return = !is_marker;
	}
}

void xp_namer_count(struct xp_namer *namer, struct xp_replay *replay, const struct xp_batch *batch)
{
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		const struct xp_sampled_addresses *sample = (const void *)record;

		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		count_chain(namer, sample, xp_replay_reach(replay, record, sample->time));
		namer->samples++;
	}
}

void xp_namer_drop_ended(struct xp_namer *namer)
{
	struct xp_objects *objects = &namer->machine->objects;

	if (!xp_machine_drop_ended(namer->machine))
		return;
	XP_VEC_FOREACH(frame, &namer->unnamed)
		xp_objects_keep(objects, frame->object);
	for (uint32_t i = namer->frames.count; i-- > 0;)
		if (xp_object_is_forgotten(objects, *xp_keyset_key(&namer->frames, i, 2)))
			xp_keyset_remove(&namer->frames, i, 2);
	XP_MAP_FOREACH_REVERSE(object, &namer->symbols)
		if (xp_object_is_forgotten(objects, *object))
			xp_map_remove(&namer->symbols, object);
}

static void encode_object(struct xp_namer *namer, const struct xp_frame *frames, size_t count,
			  struct xp_buf *records)
{
	struct xp_binary *binary = xp_objects_binary(&namer->machine->objects, frames->object);
	XP_AUTO_VEC struct xp_code_ranges found = { 0 };

	/* The names of BPF programs are in their own records. */
	if (!binary || xp_binary_identity(binary)->kind == XP_BINARY_ANONYMOUS)
		return;
	for (size_t i = 0; i < count; i++) {
		if (xp_binary_identity(binary)->kind == XP_BINARY_JIT) {
			xp_jit_watch_hit(&namer->jit, frames[i]);
			continue;
		}
		const struct xp_symbol *symbol = xp_binary_symbol(binary, frames[i].offset);
		const size_t known = namer->symbols.count;

		if (symbol)
			xp_map_get_or_add(&namer->symbols, symbol, frames->object);
		if (symbol && namer->symbols.count > known)
			xp_vec_push(&found,
				    { 0, symbol->start, symbol->size, symbol->linkage_name });
	}
	xp_stored_encode(records, xp_binary_identity(binary), &found);
}

/* The kernel's objects are the first, and take longest: they go last. */
static int by_falling_object(const void *left, const void *right)
{
	const struct xp_frame *a = left, *b = right;

	return XP_COMPARE(b->object, a->object);
}

void xp_namer_encode(struct xp_namer *namer, bool ended, struct xp_buf *records)
{
	const bool brief = namer->whole_run && xp_now_ns() - namer->began_ns < BRIEF_RUN_NS &&
			   namer->samples < FEW_SAMPLES;
	struct xp_frame *frames = namer->unnamed.items;
	size_t kept = 0;

	xp_vec_sort(&namer->unnamed, by_falling_object);
	for (size_t first = 0, end = 0; first < namer->unnamed.count; first = end) {
		while (end < namer->unnamed.count && frames[end].object == frames[first].object)
			end++;
		if (!brief ||
		    namer->machine->objects.all.items[frames[first].object].level != 'k') {
			encode_object(namer, frames + first, end - first, records);
			continue;
		}
		memmove(frames + kept, frames + first, (end - first) * sizeof(*frames));
		kept += end - first;
	}
	namer->unnamed.count = kept;
	xp_jit_watch_encode(&namer->jit, ended, records);
}
