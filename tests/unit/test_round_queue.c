/* The queue that holds records until their round is safe. */
#include "support/unit.h"

#include "xperf/data/built_batch.h"
#include "xperf/data/round_queue.h"

#define AUTO_QUEUE XP_AUTO(xp_round_queue_deinit)

/* A sample with just a time, and an address to tell it by. */
struct sample {
	struct xp_record header;
	uint64_t label, time;
};

static struct sample make_sample(uint64_t label, uint64_t time)
{
	return (struct sample){ { PERF_RECORD_SAMPLE, 0, sizeof(struct sample) }, label, time };
}

static void push(struct xp_round_queue *queue, uint64_t label, uint64_t time)
{
	const struct sample sample = make_sample(label, time);

	xp_round_queue_push(queue, &sample.header, time);
}

static uint64_t label_of(const struct xp_timed_record *timed)
{
	return timed->record->type == PERF_RECORD_SAMPLE ? xp_load_u64(timed->record + 1) : '|';
}

static void assert_pops(struct xp_round_queue *queue, uint64_t until, const char *labels)
{
	XP_AUTO_BUF struct xp_buf popped = { 0 };

	for (struct xp_timed_record next; xp_round_queue_pop(queue, until, &next);)
		xp_buf_repeat(&popped, (char)label_of(&next), 1);
	assert_string_equal(xp_buf_text(&popped), labels);
}

TEST(a_record_waits_for_the_second_marker)
{
	AUTO_QUEUE struct xp_round_queue queue = { 0 };

	push(&queue, 'c', 30);
	push(&queue, 'a', 10);
	xp_round_queue_end_round(&queue);
	assert_pops(&queue, queue.safe_time, "");
	push(&queue, 'd', 40);
	push(&queue, 'b', 20);
	xp_round_queue_end_round(&queue);
	assert_pops(&queue, queue.safe_time, "abc");
	assert_int_equal(xp_round_queue_oldest_time(&queue), 40);
	assert_pops(&queue, UINT64_MAX, "d");
	assert_int_equal(xp_round_queue_oldest_time(&queue), UINT64_MAX);
}

TEST(equal_times_keep_their_order)
{
	AUTO_QUEUE struct xp_round_queue queue = { 0 };

	push(&queue, 'a', 5);
	push(&queue, 'd', 6);
	push(&queue, 'b', 5);
	push(&queue, 'c', 5);
	push(&queue, 'e', 6);
	assert_pops(&queue, UINT64_MAX, "abcde");
}

TEST(a_run_can_grow_while_it_is_taken_and_after)
{
	AUTO_QUEUE struct xp_round_queue queue = { 0 };

	push(&queue, 'a', 1);
	push(&queue, 'b', 2);
	assert_pops(&queue, 1, "a");
	push(&queue, 'c', 3);
	assert_pops(&queue, 3, "bc");
	push(&queue, 'd', 4);
	assert_pops(&queue, 4, "d");
}

TEST(listing_gives_what_is_left_as_it_came)
{
	AUTO_QUEUE struct xp_round_queue queue = { 0 };
	XP_AUTO_VEC struct xp_timed_records left = { 0 };

	push(&queue, 'x', 1);
	push(&queue, 'a', 9);
	push(&queue, 'b', 7);
	push(&queue, 'c', 8);
	assert_pops(&queue, 1, "x");
	xp_round_queue_list(&queue, &left);
	assert_int_equal(left.count, 3);
	for (size_t i = 0; i < left.count; i++)
		assert_int_equal(label_of(&left.items[i]), 'a' + i);
	assert_pops(&queue, UINT64_MAX, "bca");
}

TEST(many_records_come_out_sorted_and_whole)
{
	const uint64_t count = 100003, stride = 997;
	AUTO_QUEUE struct xp_round_queue queue = { 0 };
	uint64_t popped = 0;

	for (uint64_t i = 0; i < count; i++)
		push(&queue, i * stride % count, i * stride % count);
	for (struct xp_timed_record next; xp_round_queue_pop(&queue, UINT64_MAX, &next); popped++) {
		assert_int_equal(next.time, popped);
		assert_int_equal(label_of(&next), popped);
	}
	assert_int_equal(popped, count);
}

static void count_release(struct xp_stream *stream, const struct xp_batch *batch)
{
	stream->bytes_read += batch->size;
}

TEST(a_held_batch_goes_back_after_its_last_record)
{
	const struct xp_attr attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME };
	const struct sample first[] = { make_sample('b', 20), make_sample('a', 10) };
	const struct sample second = make_sample('c', 30);
	XP_AUTO(xp_recording_deinit) struct xp_recording recording = { 0 };
	XP_AUTO(xp_built_batch_deinit) struct xp_built_batch built = { 0 };
	struct xp_stream stream = { .recording = &recording, .release = count_release };
	AUTO_QUEUE struct xp_round_queue queue = { 0 };

	xp_recording_add_event(&recording, &attr, "test");
	xp_buf_append(&built.records, first, sizeof(first));
	xp_record_end(&built.records, xp_record_begin(&built.records, XP_RECORD_FINISHED_ROUND, 0));
	xp_buf_append(&built.records, &second, sizeof(second));
	xp_record_end(&built.records, xp_record_begin(&built.records, XP_RECORD_FINISHED_ROUND, 0));
	xp_round_queue_hold_batch(&queue, &stream, xp_built_batch_seal(&built));
	assert_pops(&queue, queue.safe_time, "||ab");
	assert_int_equal(stream.bytes_read, 0);
	assert_pops(&queue, UINT64_MAX, "c");
	assert_int_equal(stream.bytes_read, built.records.size);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_record_waits_for_the_second_marker),
		cmocka_unit_test(equal_times_keep_their_order),
		cmocka_unit_test(a_run_can_grow_while_it_is_taken_and_after),
		cmocka_unit_test(listing_gives_what_is_left_as_it_came),
		cmocka_unit_test(many_records_come_out_sorted_and_whole),
		cmocka_unit_test(a_held_batch_goes_back_after_its_last_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
