/* Binaries that take turns at being open. Each is this program under another name. */
#include "support/unit.h"

#include <pthread.h>
#include <unistd.h>

#include "symbol/binary.h"
#include "xperf/base/text.h"
#include "xperf/symbol/code.h"
#include "xperf/symbol/frame_rule.h"
#include "xperf/symbol/function.h"

enum {
	LIMIT = 2,
	BINARIES = 12,
	THREADS = 4,
	ROUNDS = 60
};

static struct xp_symbolizer *symbolizer;
static struct xp_binary *binaries[BINARIES]; /* the first stays open */
static const struct xp_symbol *function;

static int set_up(void **state)
{
	XP_AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	uint64_t offset;

	(void)state;
	assert_ok(xp_symbolizer_create(&(struct xp_symbolizer_options){ 0 }, &symbolizer));
	symbolizer->open_files.limit = LIMIT;
	for (int i = 0; i < BINARIES; i++) {
		XP_AUTO_FREE char *name = xp_format("%d", i);
		const struct xp_binary_identity identity = { .path = test_path(name),
							     .recorded_ns = UINT64_MAX };

		unlink(identity.path);
		assert_int_equal(symlink(program, identity.path), 0);
		binaries[i] = xp_symbolizer_binary(symbolizer, &identity);
	}
	assert_ok(xp_function_offset(program, "xp_symbolizer_create", &offset));
	function = xp_binary_symbol(binaries[0], offset);
	assert_non_null(function);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	xp_symbolizer_destroy(symbolizer);
	return 0;
}

/* All is asked first and read afterwards, when the binary may have been closed. */
static char *describe(struct xp_binary *binary, uint64_t offset)
{
	const struct xp_symbol *symbol = xp_binary_symbol(binary, offset);
	const struct xp_source_frames source = xp_binary_source(binary, offset);
	const struct xp_frame_rule *rule = xp_binary_frame_rule(binary, offset);
	const char *directory = xp_binary_source_directory(binary, offset);
	const struct xp_code_place place = xp_binary_instruction(binary, offset);
	struct xp_code code = { 0 };
	XP_AUTO_BUF struct xp_buf text = { 0 };

	xp_succeeded(xp_binary_code(binary, symbol, &code));
	xp_buf_printf(&text, "%s in %s, %zu bytes, instruction %d, frame of %d",
		      xp_binary_symbol_name(binary, symbol), directory ?: "?", code.bytes.size,
		      place.function ? (int)place.index : -1, rule ? rule->cfa.offset : -1);
	for (size_t i = 0; i < source.count; i++)
		xp_buf_printf(&text, ", %s %s:%u", source.frames[i].function ?: "?",
			      source.frames[i].file ?: "?", source.frames[i].line);
	xp_buf_deinit(&code.bytes);
	return xp_strdup(text.data);
}

struct asker {
	pthread_t thread;
	uint64_t seed;
	int wrong;
};

static void *ask(void *context)
{
	struct asker *asker = context;

	for (int round = 0; round < ROUNDS; round++) {
		const uint64_t offset =
			function->start + test_random(&asker->seed) % function->size;
		XP_AUTO_FREE char *expected = describe(binaries[0], offset);
		XP_AUTO_FREE char *found =
			describe(binaries[1 + test_random(&asker->seed) % (BINARIES - 1)], offset);

		asker->wrong += strcmp(found, expected) != 0;
	}
	return NULL;
}

TEST(threads_get_the_same_answers_while_they_close_each_others_binaries)
{
	XP_AUTO_FREE char *entry = describe(binaries[0], function->start);
	struct asker askers[THREADS];
	int wrong = 0, open = 0;

	assert_non_null(strstr(entry, "instruction 0"));
	for (int i = 0; i < THREADS; i++) {
		askers[i] = (struct asker){ .seed = 1 + i };
		assert_int_equal(pthread_create(&askers[i].thread, NULL, ask, &askers[i]), 0);
	}
	for (int i = 0; i < THREADS; i++) {
		pthread_join(askers[i].thread, NULL);
		wrong += askers[i].wrong;
	}
	assert_int_equal(wrong, 0);
	for (int i = 0; i < BINARIES; i++)
		xp_binary_source_directory(binaries[i], function->start);
	for (int i = 0; i < BINARIES; i++)
		open += binaries[i]->image->elf != NULL;
	assert_int_equal(open, 2 * LIMIT);
}

TEST(a_closed_binary_that_is_deleted_keeps_its_answers_and_gives_no_new_ones)
{
	struct xp_binary *deleted = binaries[LIMIT];
	struct xp_source_frames source = { 0 };

	for (int i = 0; i < BINARIES; i++) {
		const struct xp_source_frames found =
			xp_binary_source(binaries[i], function->start);

		if (i == LIMIT)
			source = found;
	}
	assert_null(deleted->image->elf);
	assert_int_equal(unlink(deleted->identity.path), 0);
	assert_ptr_equal(xp_binary_source(deleted, function->start).frames, source.frames);
	assert_null(xp_binary_loss(deleted));

	XP_AUTO_FREE char *left = describe(deleted, function->start + 1);

	assert_string_equal(left,
			    "xp_symbolizer_create in ?, 0 bytes, instruction -1, frame of -1");
	assert_non_null(xp_binary_loss(deleted));
}

/* If it took the lock, the test would hang. */
TEST(a_binary_that_stays_open_gives_frame_rules_while_its_lock_is_held)
{
	const uint64_t offset = function->start + function->size / 2;
	const struct xp_frame_rule *expected = xp_binary_frame_rule(binaries[1], offset);

	xp_binary_expect_unwinding(binaries[0]);
	xp_binary_preload_source(binaries[0], offset);
	assert_true(xp_binary_await(binaries[0], true, UINT64_MAX));
	pthread_mutex_lock(&binaries[0]->lock);
	const struct xp_frame_rule *rule = xp_binary_frame_rule(binaries[0], offset);

	pthread_mutex_unlock(&binaries[0]->lock);
	assert_non_null(rule);
	assert_int_equal(rule->cfa.offset, expected->cfa.offset);
	assert_int_equal(rule->count, expected->count);
}

#define WITH_BINARIES(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_BINARIES(threads_get_the_same_answers_while_they_close_each_others_binaries),
		WITH_BINARIES(
			a_closed_binary_that_is_deleted_keeps_its_answers_and_gives_no_new_ones),
		WITH_BINARIES(a_binary_that_stays_open_gives_frame_rules_while_its_lock_is_held),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
