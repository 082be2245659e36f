/*
 * A runtime finishes its dump only when it ends, so the whole recording is read first. Each
 * function's mapping then goes into the round of its time, which keeps the round markers true.
 */
#include <inttypes.h>
#include <sys/mman.h>

#include "stages.h"
#include "xperf/base/links.h"
#include "xperf/base/text.h"
#include "xperf/profile/jit_clock.h"
#include "xperf/symbol/jit_elf.h"

struct load {
	uint64_t time, start;
	size_t order;
	uint32_t pid;
	const char *path;
	struct xp_jit_elf file;
};

XP_VEC_TYPE(loads, struct load);

struct dump {
	struct xp_binary_identity identity;
	bool converted;
};

struct jit_stage {
	struct xp_stage stage;
	const struct xp_injection *injection;
	const struct xp_recording *recording;
	struct xp_strpool paths;
	XP_MAP(uint64_t, struct dump) dumps; /* by process and path */
	struct loads by_time, by_address;
	size_t mapped; /* how many of by_time */
	struct xp_built_batch out;
};

struct finder_stage {
	struct xp_stage stage;
	struct jit_stage *jit;
};

static bool decode_user_mapping(const struct xp_record *record, struct xp_mmap_record *mapping)
{
	return (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
	       xp_mmap_decode(record, mapping) && mapping->cpumode == PERF_RECORD_MISC_USER;
}

static struct dump *dump_of(struct jit_stage *jit, const struct xp_mmap_record *mapping)
{
	const uint32_t path = xp_strpool_intern(&jit->paths, mapping->path);

	return xp_map_get_or_add(&jit->dumps, xp_pack32(mapping->pid, path),
				 { .identity = { .path = xp_strpool_text(&jit->paths, path),
						 .pid = (pid_t)mapping->pid,
						 .inode = mapping->inode } });
}

static struct xp_error *find_dumps(struct xp_stage *stage, const struct xp_batch *batch)
{
	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = xp_batch_record(batch, *offset);
		struct xp_mmap_record mapping;

		if (record && decode_user_mapping(record, &mapping) && xp_is_jitdump(mapping.path))
			dump_of(((struct finder_stage *)stage)->jit, &mapping);
	}
	return xp_stage_pass(stage, batch);
}

static void destroy_finder(struct xp_stage *stage)
{
	free(stage);
}

static struct xp_error *check_clocks(const struct jit_stage *jit, const struct xp_jit_file *file,
				     const char *path)
{
	if (xp_jitdump_shares_clock(file, jit->recording))
		return NULL;
	return xp_error_remedy(xp_error_new("%s and the recording go by different clocks", path),
			       file->untimed ? "unset JITDUMP_USE_ARCH_TIMESTAMP, and record again"
					     : "record again with -k monotonic");
}

/* The files lie beside the dump, under the names that perf gives them. */
static struct xp_error *write_load(struct jit_stage *jit, const struct dump *dump,
				   const struct xp_jit_file *file, size_t index, struct load *out)
{
	XP_AUTO_FREE char *name = xp_format("jitted-%d-%" PRIu64 ".so", dump->identity.pid,
					    file->code.items[index].index);
	XP_AUTO_FREE char *path = xp_path_beside(dump->identity.path, name);
	XP_AUTO_FREE char *rooted = xp_format("%s%s", jit->injection->root ?: "", path);

	out->path = xp_strpool_copy(&jit->paths, path);
	return xp_error_remedy(
		xp_jit_elf_write(file, index, rooted, &out->file),
		"copy the jitdump to the same path below a directory of your own, and "
		"name that with --symfs");
}

static struct xp_error *write_loads(struct jit_stage *jit, const struct dump *dump,
				    const struct xp_jit_file *file)
{
	XP_AUTO(xp_keyset_deinit) struct xp_keyset indexes = { 0 };
	XP_AUTO_VEC struct loads latest = { 0 }; /* of each index, for a move */
	size_t without_lines = 0;

	for (size_t i = 0; i < file->code.count; i++) {
		const uint32_t slot = xp_keyset_intern(&indexes, &file->code.items[i].index, 1);

		xp_vec_resize(&latest, indexes.count);

		struct load *load = &latest.items[slot];

		if (file->code.items[i].text.size) {
			XP_TRY(write_load(jit, dump, file, i, load));
			without_lines += load->file.lost_lines;
		}
		load->time = file->ranges.items[i].time;
		load->start = file->ranges.items[i].start;
		load->pid = (uint32_t)dump->identity.pid;
		load->order = jit->by_time.count;
		if (load->file.size)
			xp_vec_push(&jit->by_time, *load);
	}
	if (without_lines)
		xp_notice(jit->injection->notices,
			  "%s has damaged source lines for %zu of its functions, which get none",
			  dump->identity.path, without_lines);
	return NULL;
}

static struct xp_error *convert(struct jit_stage *jit, struct dump *dump)
{
	struct xp_notices *notices = jit->injection->notices;
	XP_AUTO_JIT_FILE struct xp_jit_file file = { 0 };
	struct xp_error *error =
		xp_jitdump_open(jit->injection->symbolizer, &dump->identity, &file);

	if (error) {
		xp_notice_error(notices, xp_error_context(error, "a jitdump is left out"));
		return NULL;
	}
	file.lists_code = true;
	xp_jit_file_read(&file, true);
	if (file.damaged)
		xp_notice(notices, "%s is damaged: the code after that is left out",
			  dump->identity.path);
	if (!file.ranges.count)
		return NULL;
	XP_TRY(check_clocks(jit, &file, dump->identity.path));
	dump->converted = true;
	return write_loads(jit, dump, &file);
}

static int by_time(const void *left, const void *right)
{
	const struct load *a = left, *b = right;

	return XP_COMPARE(a->time, b->time) ?: XP_COMPARE(a->order, b->order);
}

static int by_address(const void *left, const void *right)
{
	const struct load *a = left, *b = right;

	return XP_COMPARE(a->pid, b->pid) ?: XP_COMPARE(a->start, b->start);
}

/* A runtime renews its anonymous mappings with each change of protection. */
static bool hides_loads(const struct jit_stage *jit, const struct xp_mmap_record *mapping,
			uint64_t time)
{
	const struct load key = { .pid = mapping->pid, .start = mapping->start };
	const struct loads *loads = &jit->by_address;
	size_t first = 0;

	for (size_t end = loads->count; first < end;) {
		const size_t middle = first + (end - first) / 2;

		if (by_address(&loads->items[middle], &key) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	/* The one before may reach into it. */
	for (size_t i = first - (first > 0); i < loads->count; i++) {
		const struct load *load = &loads->items[i];

		if (i >= first &&
		    (load->pid != key.pid || load->start - key.start >= mapping->size))
			break;
		if (load->pid == key.pid && load->start + load->file.size > key.start &&
		    load->time <= time)
			return true;
	}
	return false;
}

static bool is_replaced(struct jit_stage *jit, const struct xp_record *record, uint64_t time)
{
	struct xp_mmap_record mapping;

	if (!decode_user_mapping(record, &mapping))
		return false;
	if (xp_is_jitdump(mapping.path))
		return dump_of(jit, &mapping)->converted;
	return (xp_user_mmap_kind(&mapping) >= XP_BINARY_ANONYMOUS ||
		xp_skip_prefix(mapping.path, "/memfd:")) &&
	       hides_loads(jit, &mapping, time);
}

static void map_until(struct jit_stage *jit, uint64_t time)
{
	for (; jit->mapped < jit->by_time.count; jit->mapped++) {
		const struct load *load = &jit->by_time.items[jit->mapped];
		const struct xp_mmap_record mapping = { .pid = load->pid,
							.tid = load->pid,
							.start = load->start,
							.size = load->file.size,
							.offset = load->file.offset,
							.path = load->path,
							.cpumode = PERF_RECORD_MISC_USER,
							.prot = PROT_READ | PROT_EXEC,
							.flags = MAP_PRIVATE,
							.build_id = load->file.build_id };
		const struct xp_stamp stamp = {
			&jit->recording->events.items[0]->plan,
			{ .time = load->time, .pid = load->pid, .tid = load->pid }
		};

		if (load->time > time)
			return;
		xp_mmap_encode(&jit->out.records, &mapping, &stamp);
	}
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct jit_stage *jit = (struct jit_stage *)stage;
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		const uint64_t time = xp_record_time(jit->recording, record);

		map_until(jit, time);
		if (!xp_is_void_marker(batch, record) && !is_replaced(jit, record, time))
			xp_buf_append(&jit->out.records, record, record->size);
	}
	return xp_stage_pass_built(stage, &jit->out);
}

static void destroy(struct xp_stage *stage)
{
	struct jit_stage *jit = (struct jit_stage *)stage;

	xp_strpool_deinit(&jit->paths);
	xp_map_deinit(&jit->dumps);
	xp_vec_deinit(&jit->by_time);
	xp_vec_deinit(&jit->by_address);
	xp_built_batch_deinit(&jit->out);
	free(jit);
}

static struct xp_error *prepare(struct jit_stage *jit)
{
	struct finder_stage *finder = XP_NEW(struct finder_stage);

	*finder = (struct finder_stage){ { .add = find_dumps, .destroy = destroy_finder }, jit };
	xp_pipeline_add_stage(jit->injection->input, &finder->stage);
	XP_TRY(xp_pipeline_read_ahead(jit->injection->input));
	if (!jit->dumps.count)
		xp_notice(jit->injection->notices,
			  "the recording maps no jitdump; have the runtime write one, as node does "
			  "with --perf-prof");
	XP_VEC_FOREACH(dump, &jit->dumps)
		XP_TRY(convert(jit, dump));
	XP_VEC_FOREACH(load, &jit->by_time)
		xp_vec_push(&jit->by_address, *load);
	xp_vec_sort(&jit->by_time, by_time);
	xp_vec_sort(&jit->by_address, by_address);
	return NULL;
}

struct xp_error *xp_jit_stage_create(const struct xp_injection *injection, struct xp_stage **out)
{
	struct jit_stage *jit = XP_NEW(struct jit_stage);

	jit->stage = (struct xp_stage){ .add = add, .destroy = destroy };
	jit->injection = injection;
	jit->recording = xp_pipeline_stream(injection->input)->recording;

	struct xp_error *error = prepare(jit);

	if (error)
		destroy(&jit->stage);
	else
		*out = &jit->stage;
	return error;
}
