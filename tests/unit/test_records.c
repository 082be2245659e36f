#include "support/encoders.h"
#include "support/unit.h"

#include "xperf/data/deltas.h"
#include "xperf/data/message.h"
#include "xperf/data/sideband.h"

#define ALL_FIELDS ((UINT64_C(1) << 25) - 1)

static const struct xp_record *first_record(const struct xp_buf *buf)
{
	return (const struct xp_record *)buf->data;
}

static struct xp_sample full_sample(void)
{
	static const uint64_t words[] = { 11, 12, 13, 14, 15, 16 };
	static const uint8_t bytes[] = "0123456789abcdef";

	return (struct xp_sample){
		.head = { 1, 2, 3, 4, 5, 6, 7, 8, PERF_RECORD_MISC_USER },
		.stream_id = 9,
		.read = { words, 2, 20, 21, 2, 1 },
		.callchain = { words, 5 },
		.raw = { bytes, 12 },
		.branches = (const struct xp_branch *)words,
		.branch_count = 2,
		.branch_hw_index = 22,
		.branch_counters = { words, 2 },
		.user_registers = { PERF_SAMPLE_REGS_ABI_64, { words, 3 } },
		.interrupt_registers = { PERF_SAMPLE_REGS_ABI_64, { words, 1 } },
		.user_stack = { bytes, 13 },
		.weight = 23,
		.weight2 = 24,
		.weight3 = 25,
		.data_src = 26,
		.transaction = 27,
		.phys_addr = 28,
		.cgroup = 29,
		.data_page_size = 30,
		.code_page_size = 31,
		.aux = { bytes, 8 },
	};
}

TEST(every_layout_round_trips_and_every_cut_is_seen)
{
	const struct xp_sample sample = full_sample();
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		const struct xp_attr attr = { .sample_type = test_random(&seed) & ALL_FIELDS,
					      .read_format = test_random(&seed) & 31,
					      .branch_sample_type = test_random(&seed),
					      .sample_regs_user = 0x15,
					      .sample_regs_intr = 0x100 };
		XP_AUTO_BUF struct xp_buf first = { 0 };
		XP_AUTO_BUF struct xp_buf second = { 0 };
		struct xp_sample_plan plan;
		struct xp_sample decoded;

		xp_sample_plan_init(&plan, &attr);
		assert_true(xp_sample_encode(&first, &plan, &sample));
		assert_true(xp_sample_decode(&plan, first_record(&first), &decoded));
		assert_true(xp_sample_encode(&second, &plan, &decoded));
		assert_int_equal(first.size, second.size);
		assert_memory_equal(first.data, second.data, first.size);
		for (size_t size = sizeof(struct xp_record); size < first.size; size += 4) {
			XP_AUTO_FREE struct xp_record *cut = xp_memdup(first.data, size);

			cut->size = (uint16_t)size;
			assert_false(xp_sample_decode(&plan, cut, &decoded));
		}
	}
}

TEST(fields_lie_where_the_kernel_puts_them)
{
	const struct xp_attr attr = {
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_READ |
			       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_WEIGHT_STRUCT |
			       PERF_SAMPLE_DATA_SRC,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_ID,
		.sample_period = 97,
	};
	const uint64_t words[] = { 0x0050000100000009, 0xabc, 0x600000005, 500, 7, 42, 1, 0xdef,
				   0x0003000200000001, 0x68 };
	struct xp_sample_plan plan;
	struct xp_sample sample;

	xp_sample_plan_init(&plan, &attr);
	assert_true(xp_sample_decode(&plan, (const struct xp_record *)words, &sample));
	assert_int_equal(sample.head.ip, 0xabc);
	assert_int_equal(sample.head.pid, 5);
	assert_int_equal(sample.head.tid, 6);
	assert_int_equal(sample.head.cpu, XP_NO_ID);
	assert_int_equal(sample.head.period, 97);
	assert_int_equal(xp_read_value(&sample.read, 0), 500);
	assert_int_equal(xp_read_value_id(&sample.read, 0), 42);
	assert_int_equal(sample.callchain.items[0], 0xdef);
	assert_int_equal(sample.weight, 1);
	assert_int_equal(sample.weight3, 3);
	assert_int_equal(sample.data_src, 0x68);
}

static void add_two_events(struct xp_recording *recording, const struct xp_attr *attr)
{
	xp_recording_add_id(recording, xp_recording_add_event(recording, attr, "a"), 100);
	xp_recording_add_id(recording, xp_recording_add_event(recording, attr, "b"), 7);
}

TEST(a_trailer_names_its_event_and_time)
{
	const struct xp_attr attr = { .sample_id_all = 1,
				      .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
						     PERF_SAMPLE_ID | PERF_SAMPLE_CPU };
	XP_AUTO(xp_recording_deinit) struct xp_recording recording = { 0 };
	XP_AUTO_BUF struct xp_buf buf = { 0 };
	struct xp_switch_record change;
	struct xp_trailer trailer;

	add_two_events(&recording, &attr);
	xp_switch_encode(
		&buf, &(struct xp_switch_record){ .out = true, .cpu_wide = true, .other_tid = 9 },
		&(struct xp_stamp){ &recording.events.items[1]->plan, { 55, 7, 1, 2, 3 } });
	assert_string_equal(xp_trailer_decode(&recording, first_record(&buf), &trailer)->name, "b");
	assert_int_equal(trailer.time, 55);
	assert_int_equal(trailer.tid, 2);
	assert_int_equal(trailer.cpu, 3);
	assert_true(xp_switch_decode(first_record(&buf), &change));
	assert_true(change.out && !change.preempted);
	assert_int_equal(change.other_tid, 9);
	assert_null(xp_recording_event(&recording, 8));
	assert_string_equal(xp_recording_event(&recording, 0)->name, "a");
}

TEST(a_device_flagged_as_a_build_id_is_still_a_device)
{
	const struct xp_stamp stamp = { .plan = &(struct xp_sample_plan){ 0 } };
	XP_AUTO_BUF struct xp_buf buf = { 0 };
	struct xp_mmap_record mmap = { .path = "/x", .major = 254, .minor = 1, .inode = 77 };

	xp_mmap_encode(&buf, &mmap, &stamp);
	((struct xp_record *)buf.data)->misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	assert_true(xp_mmap_decode(first_record(&buf), &mmap));
	assert_int_equal(mmap.build_id.size, 0);
	assert_int_equal(mmap.inode, 77);

	xp_buf_resize(&buf, 0);
	xp_mmap_encode(&buf, &(struct xp_mmap_record){ .path = "/y", .build_id = { 16, { 1, 2 } } },
		       &stamp);
	assert_true(xp_mmap_decode(first_record(&buf), &mmap));
	assert_int_equal(mmap.build_id.size, 16);
	assert_int_equal(mmap.build_id.bytes[1], 2);
	assert_string_equal(mmap.path, "/y");
}

/* Returns the periods of the two members as first * 1000 + second. */
static uint64_t take(struct xp_deltas *deltas, const struct xp_recording *recording, uint32_t tid,
		     uint64_t first, uint64_t second)
{
	const struct xp_recorded_event *leader = recording->events.items[0];
	const uint64_t words[] = { first, 100, second, 7 };
	const struct xp_sample sample = { .head.tid = tid, .read = { words, 2, 0, 0, 2, 1 } };
	XP_AUTO_BUF struct xp_buf buf = { 0 };
	uint64_t periods = 0;

	assert_true(xp_sample_encode(&buf, &leader->plan, &sample));
	assert_true(xp_deltas_take(deltas, recording, leader, first_record(&buf)));
	XP_VEC_FOREACH(delta, &deltas->moved) {
		assert_int_not_equal(delta->period, 0);
		periods += delta->period * (delta->event == leader ? 1000 : 1);
	}
	return periods;
}

TEST(inherited_counters_count_per_thread)
{
	for (int inherit = 0; inherit <= 1; inherit++) {
		const struct xp_attr attr = {
			.inherit = inherit,
			.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_ID | PERF_SAMPLE_READ,
			.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
		};
		XP_AUTO(xp_recording_deinit) struct xp_recording recording = { 0 };
		XP_AUTO(xp_deltas_deinit) struct xp_deltas deltas = { 0 };

		add_two_events(&recording, &attr);
		assert_int_equal(take(&deltas, &recording, 1, 10, 3), 10003);
		assert_int_equal(take(&deltas, &recording, 1, 15, 3), 5000);
		assert_int_equal(take(&deltas, &recording, 2, 20, 4), inherit ? 20004 : 5001);
		assert_int_equal(take(&deltas, &recording, 2, 2, 4), 2000);
	}
}

/* Returns the size of the last message that was completed, leaving one record out. */
static size_t join(const struct xp_buf *records, size_t left_out, const void *expected)
{
	struct xp_message_joiner joiner = { 0 };
	struct xp_message message;
	size_t size = 0;

	for (size_t at = 0, index = 0; at < records->size; index++) {
		const struct xp_record *record = (const struct xp_record *)(records->data + at);

		at += record->size;
		if (index == left_out || !xp_message_decode(&joiner, record, &message))
			continue;
		assert_int_equal(message.version, 3);
		assert_memory_equal(message.bytes, expected, message.size);
		size = message.size;
	}
	xp_buf_deinit(&joiner.parts);
	return size;
}

TEST(a_long_message_arrives_whole_or_not_at_all)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };
	XP_AUTO_BUF struct xp_buf records = { 0 };

	while (text.size < 150001)
		xp_buf_printf(&text, "%zu,", text.size);
	xp_message_encode(&records, &(struct xp_message){ 99, 3, text.data, text.size });
	assert_int_equal(join(&records, SIZE_MAX, text.data), text.size);
	for (size_t part = 0; part < 3; part++)
		assert_int_equal(join(&records, part, text.data), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_layout_round_trips_and_every_cut_is_seen),
		cmocka_unit_test(fields_lie_where_the_kernel_puts_them),
		cmocka_unit_test(a_trailer_names_its_event_and_time),
		cmocka_unit_test(a_device_flagged_as_a_build_id_is_still_a_device),
		cmocka_unit_test(inherited_counters_count_per_thread),
		cmocka_unit_test(a_long_message_arrives_whole_or_not_at_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
