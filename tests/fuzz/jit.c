/* Files of names: perf maps, jitdumps, and copies of kallsyms. */
#include "xperf/symbol/jit.h"
#include "fuzz.h"
#include "xperf/data/reader.h"
#include "xperf/hist/hist.h"
#include "xperf/symbol/code.h"
#include "xperf/symbol/identify.h"
#include "xperf/symbol/jit_elf.h"
#include "xperf/symbol/source.h"

#define ELF_FILES_WRITTEN 8

enum kind {
	MAP,
	DUMP,
	KALLSYMS,
	KINDS,
};

static void read_in_two_steps(struct xp_cursor in, size_t first, struct xp_jit_file *file)
{
	write_input(in.at, first);
	file->open = true;
	file->fd = dup(INPUT_FD);
	xp_jit_file_read(file, false);
	append_input(in.at + first, in.left - first);
	xp_jit_file_read(file, true);
}

/* A file that is read while it grows gives what it gives when whole. */
static void compare_readings(struct xp_cursor in, bool is_dump, size_t first)
{
	XP_AUTO_JIT_FILE struct xp_jit_file whole = { .is_dump = is_dump }, grown = whole;

	read_in_two_steps(in, 0, &whole);
	read_in_two_steps(in, first, &grown);
	REQUIRE(whole.ranges.count == grown.ranges.count);
	for (size_t i = 0; i < whole.ranges.count; i++) {
		const struct xp_code_range *a = &whole.ranges.items[i], *b = &grown.ranges.items[i];

		REQUIRE(a->start == b->start && a->size == b->size && a->time == b->time &&
			!strcmp(a->name, b->name));
	}
}

/* The files of `inject --jit`. Each must be one that can be read. */
static void write_elf_files(struct xp_cursor in)
{
	XP_AUTO_JIT_FILE struct xp_jit_file dump = { .is_dump = true, .lists_code = true };
	XP_AUTO_FREE char *path = xp_format("jitted-%d.so", getpid());

	read_in_two_steps(in, 0, &dump);
	REQUIRE(dump.code.count == dump.ranges.count);
	for (size_t i = 0; i < XP_MIN(dump.code.count, ELF_FILES_WRITTEN); i++) {
		struct xp_jit_elf file;

		REQUIRE(accepted(xp_jit_elf_write(&dump, i, path, &file)));

		const struct xp_build_id id = xp_build_id_of_file(path);

		REQUIRE(!file.size || xp_build_id_equal(&id, &file.build_id));
		unlink(path);
	}
}

static void read_lines_and_code(struct xp_objects *objects, struct xp_frame frame)
{
	const struct xp_symbol *symbol = xp_objects_symbol(objects, frame);
	struct xp_binary *binary = xp_objects_binary(objects, frame.object);
	struct xp_code code = { 0 };

	if (!symbol || !objects->all.items[frame.object].is_generated)
		return;

	const struct xp_source_frames source = xp_binary_source(binary, frame.offset);

	REQUIRE(!source.count || !strcmp(source.frames->function, symbol->linkage_name));
	if (accepted(xp_binary_code(binary, symbol, &code)))
		REQUIRE(code.bytes.size == symbol->size);
	xp_buf_deinit(&code.bytes);
}

/* In `top` the file is then written anew, here without its first byte. */
static void examine_samples(struct xp_profile *profile, struct xp_cursor in)
{
	struct xp_machine *machine = profile->machine;

	if (xp_symbolizer_is_live(machine->objects.symbolizer) && xp_cursor_bytes(&in, 1)) {
		write_input(in.at, in.left);
		xp_machine_follow_generated(machine);
	}
	for (uint32_t i = 0; i < profile->tallies.items[0].sums.count; i++) {
		struct xp_bucket bucket;

		xp_profile_bucket(profile, 0, i, &bucket);
		read_lines_and_code(&machine->objects, bucket.frame);
	}
}

static void name_samples(const char *path, struct xp_symbolizer *symbolizer, bool same_clock,
			 struct xp_cursor in)
{
	static const struct xp_field_lists lists = { .default_sort = "sym",
						     .default_measures = "overhead" };
	AUTO_NOTICES struct xp_notices notices = { 0 };
	XP_AUTO(xp_query_deinit) struct xp_query query = { 0 };
	struct xp_reader *reader;

	REQUIRE(accepted(xp_reader_open(path, true, &reader)));
	REQUIRE(accepted(xp_query_set_fields(&query, &lists)));

	struct xp_stream *stream = xp_reader_stream(reader);
	struct xp_attr *attr = &stream->recording->events.items[0]->attr;

	attr->use_clockid = same_clock;
	attr->clockid = CLOCK_MONOTONIC;

	struct xp_profile *profile = xp_profile_create(
		stream, symbolizer,
		&(struct xp_profile_options){ .facets = xp_query_facets(&query) });

	for (bool more = true; more;)
		REQUIRE(accepted(xp_profile_step(profile, &more)));

	struct xp_hist *hist = xp_hist_create(profile, &query);

	xp_hist_notices(hist, &notices);
	xp_hist_destroy(hist);
	examine_samples(profile, in);
	xp_profile_destroy(profile);
	xp_reader_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const char *const recordings[KINDS] = { "map.data", "dump.data", "kernel.data" };
	struct xp_cursor in = xp_cursor_over(bytes, size);
	const uint8_t choice = xp_cursor_u8(&in);
	const enum kind kind = (choice & 3) % KINDS;
	const struct xp_symbolizer_options options = {
		.symfs = "root-with-input",
		.kallsyms = kind == KALLSYMS ? INPUT_PATH : NULL,
		.offline = true,
	};
	struct xp_symbolizer *symbolizer;

	if (kind == KALLSYMS)
		write_input(in.at, in.left);
	else
		compare_readings(in, kind == DUMP, in.left * (choice >> 3) / 32);
	if (kind == DUMP)
		write_elf_files(in);
	if (!accepted(xp_symbolizer_create(&options, &symbolizer)))
		return 0;
	if (kind != KALLSYMS && choice & 8)
		xp_symbolizer_go_live(symbolizer);
	name_samples(recordings[kind], symbolizer, choice & 4, in);
	xp_symbolizer_destroy(symbolizer);
	return 0;
}
