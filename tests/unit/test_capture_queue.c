/* The way from a ring to batches, with this test acting as the kernel. */
#include "support/unit.h"

#include "capture/queue.h"

#define RING_SIZE 1024
#define MOST_HELD 8

struct producer {
	struct perf_event_mmap_page control;
	uint64_t data[RING_SIZE / sizeof(uint64_t)];
	uint64_t serial;
};

static void put_word(struct producer *producer, uint64_t word)
{
	producer->data[producer->control.data_head % RING_SIZE / sizeof(word)] = word;
	producer->control.data_head += sizeof(word);
}

/* Every word of the body is the record's serial number; every third record is no sample. */
static void produce(struct producer *producer, size_t words)
{
	const struct xp_record header = {
		.type = producer->serial % 3 ? PERF_RECORD_SAMPLE : PERF_RECORD_COMM,
		.size = (uint16_t)((words + 1) * sizeof(uint64_t)),
	};

	if (producer->control.data_head + header.size - producer->control.data_tail >= RING_SIZE)
		return;
	put_word(producer, xp_load_u64(&header));
	while (words--)
		put_word(producer, producer->serial);
	producer->serial++;
}

/* Returns the serial number that follows the batch. */
static uint64_t check_batch(const struct xp_batch *batch, uint64_t serial)
{
	const struct xp_record *record;
	size_t samples = 0;
	size_t others = 0;
	size_t at = 0;

	for (; (record = xp_batch_record(batch, at)); at += record->size, serial++) {
		for (struct xp_cursor body = xp_record_body(record); body.left;)
			assert_int_equal(xp_cursor_u64(&body), serial);
		if (serial % 3)
			samples++;
		else
			assert_int_equal(batch->others.items[others++], at);
	}
	assert_int_equal(at, batch->size);
	assert_int_equal(samples, batch->sample_count);
	assert_int_equal(others, batch->others.count);
	return serial;
}

TEST(batches_are_whole_and_stay_intact_until_released_in_any_order)
{
	struct producer producer = { 0 };
	struct xp_ring ring = { .control = &producer.control,
				.data = (const uint8_t *)producer.data,
				.size = RING_SIZE };
	struct xp_batch_queue queue = { 0 };
	struct {
		const struct xp_batch *batch;
		uint64_t serial;
	} held[MOST_HELD] = { 0 };
	uint64_t seed = 1;
	uint64_t expected = 0;

	for (int step = 0; step < 20000; step++) {
		__auto_type slot = &held[test_random(&seed) % MOST_HELD];

		produce(&producer, 1 + test_random(&seed) % 20);
		if (step % 3 == 0)
			xp_batch_queue_add_ring(&queue, &ring);
		if (slot->batch) {
			check_batch(slot->batch, slot->serial);
			xp_batch_queue_release(&queue, slot->batch);
		}
		slot->batch = xp_batch_queue_next(&queue);
		slot->serial = expected;
		if (slot->batch)
			expected = check_batch(slot->batch, expected);
	}
	assert_true(expected > 10000);
	xp_batch_queue_deinit(&queue);
}

TEST(a_large_ring_gets_space_back_before_all_of_it_is_taken)
{
	const struct xp_record header = { .type = PERF_RECORD_SAMPLE, .size = 40000 };
	const size_t size = 8 << 20, count = size / header.size;
	XP_AUTO_FREE uint8_t *data = XP_NEW_ARRAY(uint8_t, size);
	struct perf_event_mmap_page control = { .data_head = count * header.size };
	struct xp_ring ring = { .control = &control, .data = data, .size = size };
	struct xp_batch_queue queue = { 0 };
	size_t samples = 0;

	for (size_t i = 0; i < count; i++)
		memcpy(data + i * header.size, &header, sizeof(header));
	xp_batch_queue_add_ring(&queue, &ring);
	for (const struct xp_batch *batch; (batch = xp_batch_queue_next(&queue));) {
		assert_in_range(batch->size, header.size, size / 4);
		samples += batch->sample_count;
		xp_batch_queue_release(&queue, batch);
		assert_int_equal(control.data_tail, samples * header.size);
	}
	assert_int_equal(samples, count);
	xp_batch_queue_deinit(&queue);
}

/* Returns the serial number that follows. */
static uint64_t take_all(struct xp_batch_queue *queue, uint64_t serial)
{
	for (const struct xp_batch *batch; (batch = xp_batch_queue_next(queue));) {
		serial = check_batch(batch, serial);
		xp_batch_queue_release(queue, batch);
	}
	return serial;
}

TEST(records_are_rescued_in_order_up_to_the_limit_and_never_from_under_a_batch)
{
	const size_t words = 7, record = (words + 1) * sizeof(uint64_t), limit = 100 * record;
	struct producer producer = { 0 };
	struct xp_ring ring = { .control = &producer.control,
				.data = (const uint8_t *)producer.data,
				.size = RING_SIZE };
	struct xp_batch_queue queue = { 0 };

	produce(&producer, words);
	xp_batch_queue_add_ring(&queue, &ring);
	produce(&producer, words);
	xp_batch_queue_rescue(&queue, &ring, limit);
	assert_int_equal(producer.control.data_tail, 0);

	xp_batch_queue_copy_out(&queue);
	for (int step = 0; step < 1000; step++) {
		xp_batch_queue_rescue(&queue, &ring, limit);
		produce(&producer, words);
	}
	assert_int_equal(producer.control.data_tail, record + limit);
	xp_batch_queue_add_ring(&queue, &ring);
	assert_int_equal(take_all(&queue, 0), producer.serial);
	assert_true(queue.totals.ring_filled);
	assert_int_equal(queue.rescued_bytes, 0);
	xp_batch_queue_deinit(&queue);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(batches_are_whole_and_stay_intact_until_released_in_any_order),
		cmocka_unit_test(a_large_ring_gets_space_back_before_all_of_it_is_taken),
		cmocka_unit_test(
			records_are_rescued_in_order_up_to_the_limit_and_never_from_under_a_batch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
