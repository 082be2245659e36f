/* The window of --overwrite, which sheds records until it fits on the disk. */
#include "support/encoders.h"
#include "support/unit.h"

#include "record/window.h"
#include "xperf/data/built_batch.h"

static void add_built(struct xp_window *window, struct xp_built_batch *built)
{
	xp_window_add(window, xp_built_batch_seal(built));
	xp_buf_resize(&built->records, 0);
}

/* Each round has some names, and up to three samples. */
static void fill(struct xp_window *window, const struct xp_sample_plan *plan, uint64_t *seed)
{
	const struct xp_record marker = { XP_RECORD_FINISHED_ROUND, 0, sizeof(marker) };
	XP_AUTO(xp_built_batch_deinit) struct xp_built_batch built = { 0 };
	struct xp_stamp stamp = { .plan = plan };

	for (int round = 0; round < 5; round++) {
		for (uint64_t names = test_random(seed) % 8 + 1; names; names--) {
			stamp.trailer.time++;
			xp_comm_encode(&built.records, &(struct xp_comm_record){ 1, 1, "a", false },
				       &stamp);
		}
		for (uint64_t samples = test_random(seed) % 4; samples; samples--) {
			const struct xp_sample sample = { .head.time = ++stamp.trailer.time };

			assert_true(xp_sample_encode(&built.records, plan, &sample));
		}
		add_built(window, &built);
		xp_buf_append(&built.records, &marker, sizeof(marker));
		add_built(window, &built);
	}
}

TEST(shedding_always_gets_further)
{
	const struct xp_attr attr = { .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
				      .sample_id_all = 1 };
	struct xp_recording recording = { .env.clock.id = CLOCK_MONOTONIC };
	const struct xp_sample_plan *plan = &xp_recording_add_event(&recording, &attr, "e")->plan;
	uint64_t seed = 1;

	for (uint64_t bytes = 1; bytes < 200; bytes++) {
		struct xp_preamble *preamble = xp_preamble_create(&recording);
		struct xp_window window = { 0 };

		fill(&window, plan, &seed);
		for (bool has_samples = true; has_samples;) {
			const uint64_t before = xp_window_size(&window);

			has_samples = xp_window_shed(&window, bytes, &recording, preamble);
			assert_in_range(xp_window_size(&window), 0, before - 1);
		}
		xp_window_deinit(&window);
		xp_preamble_destroy(preamble);
	}
	xp_recording_deinit(&recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(shedding_always_gets_further),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
