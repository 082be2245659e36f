/* Unwinding while recording, under pressure. Without a round marker its thread cannot begin. */
#include "support/unit.h"

#include "xperf/arch/arch.h"
#include "xperf/data/sideband.h"
#include "xperf/profile/cuts.h"
#include "xperf/record/unwinding.h"

enum {
	STACK_SIZE = 8192,
	SAMPLES = 1000,
};

struct outcome {
	struct xp_stage sink;
	const struct xp_sample_plan *plan;
	uint64_t samples, lost;
	uint64_t shortened, dropped; /* as the notice says */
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

static struct xp_error *count_records(struct xp_stage *sink, const struct xp_batch *batch)
{
	struct outcome *outcome = (struct outcome *)sink;
	const struct xp_record *record;
	struct xp_lost_record lost;
	struct xp_sample sample;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (record->type == PERF_RECORD_LOST) {
			assert_true(xp_lost_decode(record, &lost));
			outcome->lost += lost.count;
			continue;
		}
		assert_true(xp_sample_decode(outcome->plan, record, &sample));
		assert_int_equal(sample.head.time, ++outcome->samples);
		assert_int_equal(sample.callchain.count, 3);
		assert_int_equal(sample.callchain.items[1], 0x1000);
		assert_int_equal(sample.callchain.items[2], XP_CUT_NO_TABLES);
	}
	return NULL;
}

static uint64_t number_after(const char *text, const char *words)
{
	const char *found = strstr(text, words);

	return found ? strtoull(found + strlen(words), NULL, 10) : UINT64_MAX;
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
	struct xp_built_batch *built = make_samples(&event->plan);
	struct outcome outcome = { .sink.add = count_records, .plan = &event->plan };
	struct xp_stage *stage = NULL;
	bool all_cut = false;

	event->to_unwind = true;
	assert_ok(xp_unwinding_create(&recording, backlog, &notices, &stage));
	stage->next = &outcome.sink;
	assert_ok(xp_stage_add(stage, xp_built_batch_seal(built)));
	xp_built_batch_destroy(built);
	assert_ok(xp_stages_finish(stage));
	xp_stages_destroy(stage);
	XP_VEC_FOREACH(text, &notices.texts) {
		all_cut |= strstr(*text, "100.0% of the stacks lack their outer frames") != NULL;
		if (!strstr(*text, "fell behind"))
			continue;
		outcome.notices++;
		outcome.shortened = number_after(*text, "behind: ");
		outcome.dropped = number_after(*text, "shortened and ");
	}
	assert_int_equal(outcome.samples + outcome.lost, SAMPLES);
	assert_int_equal(outcome.dropped, outcome.lost);
	assert_true(all_cut);
	return outcome;
}

TEST(with_room_nothing_is_shortened)
{
	const struct outcome outcome = unwind_with_backlog(XP_UNWINDING_BACKLOG);

	assert_int_equal(outcome.shortened + outcome.lost + outcome.notices, 0);
}

TEST(stacks_are_shortened_before_samples_are_dropped)
{
	const struct outcome outcome = unwind_with_backlog((size_t)SAMPLES * STACK_SIZE / 4);

	assert_in_range(outcome.shortened, SAMPLES / 2, SAMPLES - 100);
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
