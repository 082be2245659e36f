/* What a later file of a series opens with, as its reader then sees it. */
#include "support/encoders.h"
#include "support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "record/preamble.h"
#include "xperf/base/io.h"
#include "xperf/data/built_batch.h"
#include "xperf/data/round_queue.h"
#include "xperf/profile/machine.h"

/* No kernel has such ids, so these tasks are gone. */
enum {
	PARENT = 1 << 23,
	CHILD,
	FIRST_OTHER
};

static struct xp_recording recording;
static struct xp_preamble *preamble;
static struct xp_built_batch pending;
static struct xp_stamp stamp;
static struct xp_machine *reader;
static size_t opening_size;

static int set_up(void **state)
{
	const struct xp_attr attr = { .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
				      .sample_id_all = 1 };

	(void)state;
	recording = (struct xp_recording){ .env.clock.id = CLOCK_MONOTONIC };
	stamp = (struct xp_stamp){ .plan = &xp_recording_add_event(&recording, &attr, "e")->plan };
	pending = (struct xp_built_batch){ 0 };
	preamble = xp_preamble_create(&recording);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	xp_machine_destroy(XP_TAKE(reader));
	xp_preamble_destroy(preamble);
	xp_built_batch_deinit(&pending);
	xp_recording_deinit(&recording);
	return 0;
}

static const struct xp_stamp *next_stamp(void)
{
	stamp.trailer.time++;
	return &stamp;
}

static void map(uint32_t pid, uint64_t start, uint64_t size, const char *path)
{
	const struct xp_mmap_record mmap = { .pid = pid,
					     .tid = pid,
					     .start = start,
					     .size = size,
					     .path = path,
					     .cpumode = PERF_RECORD_MISC_USER,
					     .prot = PROT_EXEC };

	xp_mmap_encode(&pending.records, &mmap, next_stamp());
}

static void exec(uint32_t pid, const char *name)
{
	xp_comm_encode(&pending.records, &(struct xp_comm_record){ pid, pid, name, true },
		       next_stamp());
}

static void fork_or_exit(struct xp_task_record task)
{
	task.time = next_stamp()->trailer.time;
	xp_task_encode(&pending.records, &task, &stamp);
}

static void fork_thread(uint32_t parent, uint32_t pid, uint32_t tid)
{
	fork_or_exit((struct xp_task_record){
		.pid = pid, .tid = tid, .parent_pid = parent, .parent_tid = parent });
}

static void exit_thread(uint32_t pid, uint32_t tid)
{
	fork_or_exit((struct xp_task_record){ .pid = pid, .tid = tid, .exit = true });
}

static void pass_pending(void)
{
	xp_preamble_add(preamble, xp_built_batch_seal(&pending));
	xp_buf_resize(&pending.records, 0);
}

/* Lets the stream go on until the exits so far are old. */
static void let_time_pass(void)
{
	stamp.trailer.time += 2 * XP_NS_PER_SEC;
	exec((uint32_t)getpid(), "test");
	pass_pending();
	for (int round = 0; round < XP_ROUNDS_HELD; round++) {
		xp_record_end(&pending.records,
			      xp_record_begin(&pending.records, XP_RECORD_FINISHED_ROUND, 0));
		pass_pending();
	}
}

static void open_next_file(void)
{
	xp_preamble_encode(preamble, &pending.records);
	opening_size = pending.records.size;
	reader = xp_machine_create(&recording, NULL);

	const struct xp_batch *batch = xp_built_batch_seal(&pending);

	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = xp_batch_record(batch, *offset);

		xp_machine_apply(reader, record, xp_record_time(&recording, record));
	}
}

static const struct xp_thread_state *state_of(uint32_t pid, uint32_t tid)
{
	return xp_machine_thread(reader, pid, tid, stamp.trailer.time);
}

static const char *object_at(uint32_t pid, uint32_t tid, uint64_t address)
{
	const struct xp_frame frame = xp_machine_frame(
		reader, state_of(pid, tid), PERF_RECORD_MISC_USER, address, stamp.trailer.time);

	return reader->objects.all.items[frame.object].name;
}

TEST(a_child_has_what_it_inherited_as_later_mappings_left_it)
{
	exec(PARENT, "parent");
	map(PARENT, 0x1000, 0x3000, "/first");
	map(PARENT, 0x2000, 0x1000, "/second");
	fork_thread(PARENT, CHILD, CHILD);
	map(PARENT, 0x1000, 0x1000, "/after_fork");
	map(CHILD, 0x3000, 0x1000, "/own");
	exit_thread(PARENT, PARENT);
	let_time_pass();
	open_next_file();
	assert_string_equal(state_of(CHILD, CHILD)->thread->comm, "parent");
	assert_string_equal(object_at(CHILD, CHILD, 0x1000), "first");
	assert_string_equal(object_at(CHILD, CHILD, 0x2000), "second");
	assert_string_equal(object_at(CHILD, CHILD, 0x3000), "own");
	assert_string_equal(object_at(PARENT, PARENT, 0x2000), "[unknown]");
}

TEST(a_task_that_was_already_running_inherits_nothing)
{
	map(PARENT, 0x1000, 0x1000, "/parent");
	fork_or_exit((struct xp_task_record){ CHILD, PARENT, CHILD, PARENT, .existing = true });
	let_time_pass();
	open_next_file();
	assert_string_equal(object_at(PARENT, PARENT, 0x1000), "parent");
	assert_string_equal(object_at(CHILD, CHILD, 0x1000), "[unknown]");
}

TEST(a_copy_of_the_program_on_huge_pages_does_not_hide_it)
{
	exec(PARENT, "program");
	map(PARENT, 0x1000, 0x2000, "/program");
	map(PARENT, 0x1000, 0x2000, "/program");
	map(PARENT, 0x1000, 0x2000, "/anon_hugepage (deleted)");
	let_time_pass();
	open_next_file();
	assert_string_equal(object_at(PARENT, PARENT, 0x1000), "program");
}

TEST(a_process_outlives_its_main_thread)
{
	exec(PARENT, "program");
	map(PARENT, 0x1000, 0x1000, "/program");
	fork_thread(PARENT, PARENT, CHILD);
	exit_thread(PARENT, PARENT);
	let_time_pass();
	open_next_file();
	assert_string_equal(object_at(PARENT, CHILD, 0x1000), "program");
}

TEST(records_that_are_not_yet_in_order_are_passed_on)
{
	map(PARENT, 0x1000, 0x1000, "/program");
	pass_pending();
	open_next_file();
	assert_string_equal(object_at(PARENT, PARENT, 0x1000), "program");
}

TEST(the_living_keep_their_mappings_while_thousands_come_and_go)
{
	exec(PARENT, "parent");
	map(PARENT, 0x1000, 0x1000, "/parent");
	for (uint32_t pid = FIRST_OTHER; pid < FIRST_OTHER + 5000; pid++) {
		fork_thread(PARENT, pid, pid);
		map(pid, 0x2000, 0x1000, "/brief");
		exit_thread(pid, pid);
	}
	let_time_pass();
	open_next_file();
	assert_string_equal(object_at(PARENT, PARENT, 0x1000), "parent");
	assert_in_range(opening_size, 1, 500);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_child_has_what_it_inherited_as_later_mappings_left_it),
		CASE(a_task_that_was_already_running_inherits_nothing),
		CASE(a_copy_of_the_program_on_huge_pages_does_not_hide_it),
		CASE(a_process_outlives_its_main_thread),
		CASE(records_that_are_not_yet_in_order_are_passed_on),
		CASE(the_living_keep_their_mappings_while_thousands_come_and_go),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
