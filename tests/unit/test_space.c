/* Address spaces against a model that copies every page at every step. */
#include "support/unit.h"

#include <string.h>

#include "xperf/profile/space.h"

enum {
	ADDRESSES = 48,
	STEPS = 80,
	SPACES = 24
};

struct history {
	struct xp_arena arena;
	struct xp_space spaces[SPACES];
	uint64_t born[SPACES];
	size_t space_count;
	uint32_t objects[STEPS][SPACES][ADDRESSES]; /* 0 where nothing is mapped */
};

static void take_step(struct history *history, uint64_t time, uint64_t *seed)
{
	/* Mostly one of the youngest, so that chains get deep enough to share their trees. */
	const size_t choices = test_random(seed) % 8 ? 2 : SPACES;
	const size_t index = history->space_count - 1 -
			     test_random(seed) % XP_MIN(history->space_count, choices);
	const uint64_t start = test_random(seed) % ADDRESSES;
	const uint64_t end = start + test_random(seed) % (ADDRESSES - start + 1);
	__auto_type now = history->objects[time];

	memcpy(now, history->objects[time - 1], sizeof(history->objects[0]));
	if (history->space_count < SPACES && test_random(seed) % 3 == 0) {
		const size_t child = history->space_count++;

		xp_space_fork(&history->spaces[child], &history->spaces[index], time);
		history->born[child] = time;
		memcpy(now[child], now[index], sizeof(now[0]));
		return;
	}
	xp_space_map(
		&history->spaces[index], &history->arena,
		&(struct xp_mapping){ .start = start, .end = end, .time = time, .object = time });
	for (uint64_t address = start; address < end; address++)
		now[index][address] = time;
}

/* The answer must hold over the whole extent that comes with it, since callers cache it. */
static void check_answer(const struct history *history, size_t index, uint64_t address,
			 uint64_t time)
{
	const struct xp_extent extent = xp_space_find(&history->spaces[index], address, time);
	const uint32_t object = extent.mapping ? extent.mapping->object : 0;

	assert_true(extent.start <= address && address < extent.end);
	assert_true(extent.from <= time && time < extent.until);
	for (uint64_t t = XP_MAX(extent.from, history->born[index]);
	     t < XP_MIN(extent.until, STEPS); t++)
		for (uint64_t a = extent.start; a < XP_MIN(extent.end, ADDRESSES); a++)
			assert_int_equal(history->objects[t][index][a], object);
}

TEST(every_answer_agrees_with_the_model)
{
	uint64_t seed = 7;
	int shared = 0;

	for (int round = 0; round < 100; round++) {
		struct history history = { .space_count = 1 };

		for (uint64_t time = 1; time < STEPS; time++)
			take_step(&history, time, &seed);
		for (size_t index = 0; index < history.space_count; index++)
			for (uint64_t time = history.born[index]; time < STEPS; time++)
				check_answer(&history, index, test_random(&seed) % ADDRESSES, time);
		shared += history.spaces[history.space_count - 1].tree_maker != NULL;
		xp_arena_deinit(&history.arena);
	}
	assert_in_range(shared, 30, 100);
}

static void map_one(struct xp_space *space, struct xp_arena *arena, uint32_t address, uint64_t time)
{
	xp_space_map(
		space, arena,
		&(struct xp_mapping){
			.start = address, .end = address + 1, .time = time, .object = address });
}

TEST(a_lookup_at_the_end_of_a_long_chain_asks_few_ancestors)
{
	const uint32_t count = 30000;
	XP_AUTO(xp_arena_deinit) struct xp_arena arena = { 0 };
	XP_AUTO_FREE struct xp_space *chain = XP_NEW_ARRAY(struct xp_space, count + 1);
	const struct xp_space *last = &chain[count];

	for (uint32_t i = 0; i < count; i++) {
		map_one(&chain[i], &arena, i, i);
		xp_space_fork(&chain[i + 1], &chain[i], i);
		map_one(&chain[i], &arena, count, i + 1);
	}
	assert_in_range(last->links, 1, 16);
	for (uint32_t i = 0; i < count; i++)
		assert_int_equal(xp_space_find(last, i, 0).mapping->object, i);
	assert_null(xp_space_find(last, count, count).mapping);
}

TEST(a_late_fork_does_not_inherit_what_was_mapped_after_it)
{
	XP_AUTO(xp_arena_deinit) struct xp_arena arena = { 0 };
	struct xp_space chain[SPACES] = { 0 };

	for (uint32_t i = 0; i + 1 < SPACES; i++) {
		map_one(&chain[i], &arena, 1, i);
		map_one(&chain[i], &arena, 2, i + 1);
		xp_space_fork(&chain[i + 1], &chain[i], i);
		assert_int_equal(xp_space_find(&chain[i + 1], 1, SPACES).mapping->time, i);
		assert_null(xp_space_find(&chain[i + 1], 2, SPACES).mapping);
	}
}

TEST(a_lookup_in_the_past_finds_its_layer_among_many)
{
	enum {
		LAYERS = 3000
	};
	static struct xp_mapping all[LAYERS];
	XP_AUTO(xp_arena_deinit) struct xp_arena arena = { 0 };
	struct xp_space space = { 0 };
	uint64_t seed = 3;

	for (uint32_t i = 0; i < LAYERS; i++) {
		const uint64_t start = test_random(&seed) % 8;
		const uint64_t lateness = test_random(&seed) % 200 ? 0 : test_random(&seed) % 100;

		all[i] = (struct xp_mapping){ .start = start,
					      .end = start + 1 + test_random(&seed) % 4,
					      .time = 100 + i - lateness,
					      .object = i + 1 };
		xp_space_map(&space, &arena, &all[i]);
	}
	for (uint64_t time = 0; time < LAYERS + 200; time++) {
		const uint64_t address = test_random(&seed) % 12;
		const struct xp_extent extent = xp_space_find(&space, address, time);

		/* Also at the end of the time for which it says that it holds. */
		for (int last = 0; last < 2; last++) {
			uint32_t expected = 0;

			for (const struct xp_mapping *each = all; each < all + LAYERS; each++)
				if (each->start <= address && address < each->end &&
				    each->time <= (last ? extent.until - 1 : time))
					expected = each->object;
			assert_int_equal(extent.mapping ? extent.mapping->object : 0, expected);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_answer_agrees_with_the_model),
		cmocka_unit_test(a_lookup_at_the_end_of_a_long_chain_asks_few_ancestors),
		cmocka_unit_test(a_late_fork_does_not_inherit_what_was_mapped_after_it),
		cmocka_unit_test(a_lookup_in_the_past_finds_its_layer_among_many),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
