/* A live machine's tables, while one process loads library after library at the same address. */
#include "support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "symbol/binary.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/profile/forgetting.h"

enum {
	PROGRAM = 0x1000,
	LIBRARY = 0x8000
};

static struct xp_recording recording;
static struct xp_symbolizer *symbolizer;
static struct xp_machine *machine;
static struct xp_stamp stamp;

static int set_up(void **state)
{
	const struct xp_attr attr = { .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
				      .clockid = CLOCK_MONOTONIC,
				      .sample_id_all = 1 };

	(void)state;
	recording = (struct xp_recording){ 0 };
	stamp = (struct xp_stamp){ .plan = &xp_recording_add_event(&recording, &attr, "e")->plan };
	/* Far ahead, so that the real clock never holds a sweep back. */
	stamp.trailer.time = xp_now_ns() + 3600 * XP_NS_PER_SEC;
	assert_null(xp_symbolizer_create(&(struct xp_symbolizer_options){ 0 }, &symbolizer));
	machine = xp_machine_create(&recording, symbolizer);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	xp_machine_destroy(machine);
	xp_symbolizer_destroy(symbolizer);
	xp_recording_deinit(&recording);
	return 0;
}

static uint32_t object_at(uint64_t address)
{
	const uint32_t pid = (uint32_t)getpid();
	const uint64_t time = stamp.trailer.time;

	return xp_machine_frame(machine, xp_machine_thread(machine, pid, pid, time),
				PERF_RECORD_MISC_USER, address, time)
		.object;
}

static const char *path_of(uint32_t object)
{
	const char *path = machine->objects.all.items[object].identity.path;

	assert_string_equal(xp_binary_identity(xp_objects_binary(&machine->objects, object))->path,
			    path);
	return path;
}

static uint32_t map(uint64_t start, int number, uint64_t ns_later)
{
	XP_AUTO_FREE char *path = xp_format("/absent/%d", number);
	const struct xp_mmap_record mmap = { .pid = (uint32_t)getpid(),
					     .tid = (uint32_t)getpid(),
					     .cpumode = PERF_RECORD_MISC_USER,
					     .start = start,
					     .size = 0x1000,
					     .inode = 1 + (uint64_t)number,
					     .prot = PROT_EXEC,
					     .path = path };
	XP_AUTO_BUF struct xp_buf record = { 0 };

	stamp.trailer.time += ns_later;
	xp_mmap_encode(&record, &mmap, &stamp);
	xp_machine_apply(machine, (const struct xp_record *)record.data, stamp.trailer.time);
	assert_string_equal(path_of(object_at(start)), path);
	return object_at(start);
}

/* The most entries that its tables had together. */
static size_t load_libraries(int first, int count)
{
	const struct xp_objects *objects = &machine->objects;
	size_t most = 0;

	for (int number = first; number < first + count; number++) {
		map(LIBRARY, number, 1000);
		most = XP_MAX(most, objects->all.count + objects->keys.texts.count +
					    objects->names.texts.count + objects->latest.count +
					    symbolizer->binaries.count +
					    symbolizer->strings.texts.count +
					    machine->threads.size);
		xp_machine_drop_ended(machine);
	}
	return most;
}

TEST(ten_times_the_libraries_take_no_more_room)
{
	map(PROGRAM, 0, 0);

	const size_t few = load_libraries(1, 6000);

	assert_in_range(load_libraries(6001, 60000), few / 2, few + few / 10);
	assert_string_equal(path_of(object_at(PROGRAM)), "/absent/0");
}

TEST(what_is_kept_or_held_or_was_mapped_of_late_stays)
{
	const uint32_t kept = map(LIBRARY, 1, 1), recurring = map(LIBRARY, 2, 1);
	const uint32_t dropped = map(LIBRARY, 3, 1);
	struct xp_binary *held = xp_objects_binary(&machine->objects, dropped);

	xp_binary_hold(held);
	assert_false(xp_machine_drop_ended(machine));
	for (int sweep = 0; sweep < 3; sweep++) {
		assert_int_equal(map(LIBRARY, 2, 1), recurring);
		map(LIBRARY, 4, 60 * XP_NS_PER_SEC);
		xp_objects_keep(&machine->objects, kept);
		assert_true(xp_machine_drop_ended(machine));
	}
	assert_string_equal(path_of(kept), "/absent/1");
	assert_string_equal(path_of(recurring), "/absent/2");
	assert_true(xp_object_is_forgotten(&machine->objects, dropped));
	assert_string_equal(xp_binary_identity(held)->path, "/absent/3");
	assert_int_equal(symbolizer->binaries.count, 4);
	xp_binary_release(held);
	xp_symbolizer_forget(symbolizer);
	assert_int_equal(symbolizer->binaries.count, 3);
	assert_int_equal(map(LIBRARY, 5, 1), dropped);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(ten_times_the_libraries_take_no_more_room, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(what_is_kept_or_held_or_was_mapped_of_late_stays,
						set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
