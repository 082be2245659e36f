#include "support/encoders.h"
#include "support/unit.h"

#include <unistd.h>

#include "xperf/profile/aging.h"

enum {
	MAPPINGS = 40,
	FRAMES = 600,
	FORKS_PER_FRAME = 20,
	FIRST_IMPOSSIBLE_PID = 1 << 23
};

/* A child that is moved gets its own copy of what it inherited, and so weighs far more. */
TEST(ended_children_of_a_living_parent_do_not_pile_up)
{
	struct xp_recording recording = { 0 };
	struct xp_stream stream = { .recording = &recording };
	struct xp_profile *profile =
		xp_profile_create(&stream, NULL, &(struct xp_profile_options){ .live = true });
	struct xp_threads *threads = &profile->machine->threads;
	const uint32_t parent = (uint32_t)getpid();
	struct xp_task_record child = { .parent_pid = parent, .parent_tid = parent };
	const struct xp_stamp stamp = { .plan = &(struct xp_sample_plan){ 0 } };
	XP_AUTO_BUF struct xp_buf record = { 0 };
	size_t most = 0;

	for (uint64_t i = 0; i < MAPPINGS; i++)
		xp_space_map(xp_threads_at(threads, parent, parent, 1)->space, &threads->arena,
			     &(struct xp_mapping){ .start = i * 2, .end = i * 2 + 1 });
	for (uint32_t forks = 1; forks <= FRAMES * FORKS_PER_FRAME; forks++) {
		child.pid = child.tid = FIRST_IMPOSSIBLE_PID + forks;
		xp_buf_resize(&record, 0);
		xp_task_encode(&record, &child, &stamp);
		assert_true(xp_threads_apply(threads, (const struct xp_record *)record.data,
					     1 + forks));
		if (forks % FORKS_PER_FRAME == 0)
			xp_profile_age(profile, 0);
		most = XP_MAX(most, threads->all.count);
	}
	assert_in_range(most, FORKS_PER_FRAME, 1000);
	assert_non_null(
		xp_space_find(xp_threads_at(threads, parent, parent, 1)->space, 2, 1).mapping);
	xp_profile_destroy(profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		ended_children_of_a_living_parent_do_not_pile_up) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
