/* Samples this thread with the running kernel. */
#include "support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/capture/capture.h"
#include "xperf/system/privileges.h"

#define BURSTS 24

static void need_sampling(void)
{
	struct xp_privileges privileges;

	xp_privileges_read(&privileges);
	if (xp_privileges_allow(&privileges, XP_ACCESS_USER) && !access("/proc/self/io", R_OK))
		return;
	print_message("this kernel refuses to sample, or counts no reads\n");
	skip();
}

static void fault(size_t times)
{
	while (times--) {
		char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		assert_ptr_not_equal(page, MAP_FAILED);
		*(volatile char *)page = 1;
		munmap(page, 1);
	}
}

static uint64_t reads_in(const char *path)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	assert_ok(xp_read_file(path, 4096, &text));
	return strtoull(strstr(text.data, "syscr:") + strlen("syscr:"), NULL, 10);
}

/* The thread that empties the rings reads a timer before each look. */
static int64_t reads_of_other_threads(void)
{
	const uint64_t all = reads_in("/proc/self/io");

	return (int64_t)(all - reads_in("/proc/thread-self/io"));
}

static void wait_for_a_look(void)
{
	const int64_t before = reads_of_other_threads();

	for (int tries = 0; reads_of_other_threads() < before + 3; tries++) {
		assert_in_range(tries, 0, 30000);
		usleep(1000);
	}
}

/* The sampler runs from then on, and top may wait for a binary before it starts the capture. */
TEST(rings_are_emptied_as_soon_as_tasks_are_tracked)
{
	const size_t burst = (size_t)getpagesize() / 32;
	const struct xp_capture_options options = { .sampling.period = 1,
						    .ring_pages = 8,
						    .delays = XP_DELAYS_ANY_TIME };
	XP_AUTO(xp_target_spec_deinit) struct xp_target_spec spec = { 0 };
	XP_AUTO(xp_target_deinit) struct xp_target target = { 0 };
	XP_AUTO(xp_notices_deinit) struct xp_notices notices = { 0 };
	XP_AUTO_EVLIST struct xp_evlist list = { 0 };
	struct xp_capture *capture;

	need_sampling();
	xp_vec_push(&spec.tids, xp_format("%d", (int)gettid()));
	assert_ok(xp_target_resolve(&spec, false, &notices, &target));
	assert_ok(xp_evlist_parse(&list, "page-faults:u", &notices));
	assert_ok(xp_capture_create(&options, &list, &target, &notices, &capture));
	assert_ok(xp_capture_track(capture));
	/* Several times what a ring holds. */
	for (int i = 0; i < BURSTS; i++) {
		wait_for_a_look();
		fault(burst);
	}
	xp_capture_stop(capture);

	const struct xp_capture_totals totals = xp_capture_totals(capture);

	xp_capture_destroy(capture);
	assert_int_equal(totals.lost, 0);
	assert_in_range(totals.records, BURSTS * burst, UINT32_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rings_are_emptied_as_soon_as_tasks_are_tracked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
