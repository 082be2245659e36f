/* Unwinding while recording, under pressure. Without a round marker its thread cannot begin. */
#include "support/unit.h"

#include "xperf/arch/arch.h"
#include "xperf/data/built_batch.h"
#include "xperf/data/sideband.h"
#include "xperf/record/unwinding.h"

enum {
	STACK_SIZE = 8192,
	SAMPLES = 1000,
};

struct outcome {
	struct xp_unwinding_totals totals;
	uint64_t samples, lost;
	size_t notices;
};

static struct xp_built_batch *make_samples(const struct xp_sample_plan *plan)
{
	static const uint8_t stack[STACK_SIZE];
	struct xp_built_batch *built = XP_NEW(struct xp_built_batch);
	struct xp_sample sample = {
		.head = { .ip = 0x1000, .cpumode = PERF_RECORD_MISC_USER },
		.user_registers.abi = PERF_SAMPLE_REGS_ABI_64,
		.user_stack = { stack, sizeof(stack) },
	};

	for (sample.head.time = 1; sample.head.time <= SAMPLES; sample.head.time++)
		assert_true(xp_sample_encode(&built->records, plan, &sample));
	return built;
}

static void count_records(const struct xp_batch *batch, const struct xp_sample_plan *plan,
			  struct outcome *outcome)
{
	const struct xp_record *record;
	struct xp_lost_record lost;
	struct xp_sample sample;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (record->type == PERF_RECORD_LOST) {
			assert_true(xp_lost_decode(record, &lost));
			outcome->lost += lost.count;
			continue;
		}
		assert_true(xp_sample_decode(plan, record, &sample));
		assert_int_equal(sample.head.time, ++outcome->samples);
		assert_int_equal(sample.callchain.count, 3);
		assert_int_equal(sample.callchain.items[1], 0x1000);
		assert_int_equal(sample.callchain.items[2], 0);
	}
}

static struct outcome unwind_with_backlog(size_t backlog)
{
	const struct xp_attr attr = {
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.sample_id_all = 1,
		.exclude_callchain_user = 1,
		.sample_regs_user = xp_arch_host()->registers->unwind_mask,
		.sample_stack_user = STACK_SIZE,
	};
	XP_AUTO(xp_recording_deinit) struct xp_recording recording = { 0 };
	XP_AUTO(xp_notices_deinit) struct xp_notices notices = { 0 };
	struct xp_recorded_event *event = xp_recording_add_event(&recording, &attr, "test");
	struct xp_recorded_event stored = *event;
	struct xp_built_batch *built = make_samples(&event->plan);
	struct xp_unwinding *unwinding = NULL;
	struct outcome outcome = { 0 };

	event->to_unwind = true;
	xp_unwinding_describe(&stored);
	assert_ok(xp_unwinding_create(&recording, backlog, &unwinding));
	xp_unwinding_add(unwinding, xp_built_batch_seal(built));
	xp_built_batch_destroy(built);
	xp_unwinding_finish(unwinding);
	for (const struct xp_batch *batch; (batch = xp_unwinding_next(unwinding));)
		count_records(batch, &stored.plan, &outcome);
	outcome.totals = xp_unwinding_totals(unwinding);
	xp_unwinding_notices(unwinding, &notices);
	XP_VEC_FOREACH(text, &notices.texts)
		outcome.notices += strstr(*text, "fell behind") != NULL;
	xp_unwinding_destroy(unwinding);
	assert_int_equal(outcome.samples + outcome.lost, SAMPLES);
	assert_int_equal(outcome.totals.dropped, outcome.lost);
	assert_int_equal(outcome.totals.cut, outcome.samples);
	return outcome;
}

TEST(with_room_nothing_is_shortened)
{
	const struct outcome outcome = unwind_with_backlog(XP_UNWINDING_BACKLOG);

	assert_int_equal(outcome.totals.shortened + outcome.lost + outcome.notices, 0);
}

TEST(stacks_are_shortened_before_samples_are_dropped)
{
	const struct outcome outcome = unwind_with_backlog((size_t)SAMPLES * STACK_SIZE / 4);

	assert_in_range(outcome.totals.shortened, SAMPLES / 2, SAMPLES - 100);
	assert_int_equal(outcome.lost, 0);
	assert_int_equal(outcome.notices, 1);
}

TEST(dropped_samples_are_stored_as_lost)
{
	const struct outcome outcome = unwind_with_backlog((size_t)8 * STACK_SIZE);

	assert_in_range(outcome.lost, SAMPLES / 2, SAMPLES - 8);
	assert_int_equal(outcome.notices, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(with_room_nothing_is_shortened),
		cmocka_unit_test(stacks_are_shortened_before_samples_are_dropped),
		cmocka_unit_test(dropped_samples_are_stored_as_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
