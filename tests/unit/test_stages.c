/* Lists of stages, a stage on a thread, and a stream through stages. */
#include "support/unit.h"

#include <pthread.h>
#include <semaphore.h>

#include "xperf/data/pipeline.h"
#include "xperf/data/stage_thread.h"

/* The tests' records are samples that hold one letter; '|' stands for a round marker. */
static const struct xp_batch *spell(struct xp_built_batch *built, const char *letters)
{
	xp_buf_resize(&built->records, 0);
	for (; *letters; letters++) {
		const bool is_marker = *letters == '|';
		const size_t start = xp_record_begin(
			&built->records, is_marker ? XP_RECORD_FINISHED_ROUND : PERF_RECORD_SAMPLE,
			0);

		xp_buf_repeat(&built->records, *letters, 1);
		xp_record_end(&built->records, start);
	}
	return xp_built_batch_seal(built);
}

static void append_letters(struct xp_buf *out, const struct xp_batch *batch)
{
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size)
		xp_buf_append(out, record + 1, 1);
}

static void add_letters(struct xp_stage *list, const char *letters)
{
	XP_AUTO(xp_built_batch_deinit) struct xp_built_batch built = { 0 };

	assert_ok(xp_stage_add(list, spell(&built, letters)));
}

struct sink {
	struct xp_stage stage;
	struct xp_buf letters;
};

static struct xp_error *collect(struct xp_stage *stage, const struct xp_batch *batch)
{
	append_letters(&((struct sink *)stage)->letters, batch);
	return NULL;
}

static void sink_deinit(struct sink *sink)
{
	xp_buf_deinit(&sink->letters);
}

#define AUTO_SINK(name) XP_AUTO(sink_deinit) struct sink name = { .stage.add = collect }

/* Turns letters into capitals, says '.' for an empty round and '$' at the end, and fails at '!'. */
struct capitals {
	struct xp_stage stage;
	bool on_thread;
	pthread_t caller;
	bool ran_on_caller;
	size_t backlog;
	sem_t *caught_up;
};

static struct xp_error *pass_letters(struct xp_stage *stage, const char *letters)
{
	XP_AUTO(xp_built_batch_deinit) struct xp_built_batch built = { 0 };

	return xp_stage_pass(stage, spell(&built, letters));
}

static struct xp_error *capitalize(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct capitals *capitals = (struct capitals *)stage;
	XP_AUTO_BUF struct xp_buf letters = { 0 };

	capitals->ran_on_caller |= pthread_equal(pthread_self(), capitals->caller);
	append_letters(&letters, batch);
	xp_buf_puts(&letters, !batch->size && batch->rounds ? "." : "");
	if (capitals->on_thread)
		xp_stage_thread_release(stage);
	if (strchr(xp_buf_text(&letters), '!'))
		return xp_error_new("a bad letter");
	for (size_t i = 0; i < letters.size; i++)
		letters.data[i] -= letters.data[i] >= 'a' && letters.data[i] <= 'z' ? 'a' - 'A' : 0;
	return pass_letters(stage, xp_buf_text(&letters));
}

static struct xp_error *catch_up(struct xp_stage *stage)
{
	sem_t *caught_up = ((struct capitals *)stage)->caught_up;

	if (caught_up)
		sem_post(caught_up);
	return NULL;
}

static struct xp_error *say_end(struct xp_stage *stage)
{
	return pass_letters(stage, "$");
}

static struct capitals make_capitals(bool on_thread)
{
	return (struct capitals){
		.stage = { .add = capitalize, .end_pass = catch_up, .finish = say_end },
		.on_thread = on_thread,
		.caller = pthread_self(),
	};
}

static struct xp_stage *start(struct capitals *capitals, struct xp_stage_thread_options options,
			      struct sink *sink)
{
	struct xp_stage *list = &sink->stage, *thread = NULL;

	assert_ok(xp_stage_thread_create(&capitals->stage, &options, &thread));
	xp_stages_insert(&list, thread);
	return list;
}

TEST(a_thread_keeps_the_order_and_counts_an_empty_pass_as_a_round)
{
	AUTO_SINK(sink);
	struct capitals capitals = make_capitals(true);
	struct xp_stage *list = start(&capitals, (struct xp_stage_thread_options){ 0 }, &sink);
	XP_AUTO_BUF struct xp_buf wanted = { 0 };

	for (int i = 0; i < 500; i++) {
		add_letters(list, "ab");
		add_letters(list, "c");
		add_letters(list, "|");
		assert_ok(xp_stages_end_pass(list));
		assert_ok(xp_stages_end_pass(list));
		xp_buf_puts(&wanted, "ABC|.");
	}
	add_letters(list, "z");
	assert_ok(xp_stages_finish(list));
	xp_stages_destroy(list);
	xp_buf_puts(&wanted, "Z$");
	assert_string_equal(xp_buf_text(&sink.letters), xp_buf_text(&wanted));
	assert_false(capitals.ran_on_caller);
}

static void select_first(struct xp_stage *inner, const struct xp_batch *batch, size_t backlog,
			 struct xp_buf *out)
{
	const struct xp_record *first = xp_batch_record(batch, 0);

	((struct capitals *)inner)->backlog = backlog;
	if (first)
		xp_buf_append(out, first, first->size);
}

TEST(a_thread_can_get_a_part_of_what_passes_it_by)
{
	AUTO_SINK(sink);
	sem_t caught_up;
	struct capitals capitals = make_capitals(true);

	sem_init(&caught_up, 0, 0);
	capitals.caught_up = &caught_up;

	struct xp_stage *list =
		start(&capitals, (struct xp_stage_thread_options){ select_first, true }, &sink);

	add_letters(list, "abc");
	add_letters(list, "|");
	assert_int_equal(capitals.backlog, 2 * sizeof(struct xp_record));
	assert_ok(xp_stages_end_pass(list));
	sem_wait(&caught_up);
	add_letters(list, "de");
	assert_int_equal(capitals.backlog, 0);
	assert_ok(xp_stages_finish(list));
	xp_stages_destroy(list);
	sem_destroy(&caught_up);
	assert_string_equal(xp_buf_text(&sink.letters), "abc|A|deD$");
}

TEST(a_failure_on_the_thread_reaches_the_caller)
{
	AUTO_SINK(sink);
	struct capitals capitals = make_capitals(true);
	struct xp_stage *list = start(&capitals, (struct xp_stage_thread_options){ 0 }, &sink);

	add_letters(list, "!");
	add_letters(list, "a");

	struct xp_error *error = xp_stages_finish(list);

	assert_string_equal(error ? error->message : "", "a bad letter");
	xp_error_destroy(error);
	xp_stages_destroy(list);
	assert_int_equal(sink.letters.size, 0);
}

TEST(a_thread_can_be_abandoned)
{
	AUTO_SINK(sink);
	struct capitals capitals = make_capitals(true);
	struct xp_stage *list = start(&capitals, (struct xp_stage_thread_options){ 0 }, &sink);

	add_letters(list, "a");
	xp_stages_destroy(list);
	assert_int_equal(sink.letters.size, 0);
}

/* Yields one word a batch; an empty word stands for empty rings. */
struct words {
	struct xp_stream stream;
	const char *const *next;
	size_t held;
};

static struct xp_error *next_word(struct xp_stream *stream, const struct xp_batch **batch)
{
	struct words *words = (struct words *)stream;
	const char *word = *words->next ? *words->next++ : "";

	*batch = *word ? spell(XP_NEW(struct xp_built_batch), word) : NULL;
	words->held += *batch != NULL;
	stream->bytes_read += strlen(word);
	return NULL;
}

static void release_word(struct xp_stream *stream, const struct xp_batch *batch)
{
	((struct words *)stream)->held--;
	xp_built_batch_destroy((struct xp_built_batch *)batch);
}

static struct words make_words(const char *const *list, bool live)
{
	return (struct words){ { .live = live, .next = next_word, .release = release_word },
			       list,
			       0 };
}

static void assert_yields(struct xp_pipeline *pipeline, const char *wanted)
{
	struct xp_stream *stream = xp_pipeline_stream(pipeline);
	XP_AUTO_BUF struct xp_buf letters = { 0 };
	const struct xp_batch *batch = NULL;

	while (xp_succeeded(stream->next(stream, &batch)) && batch) {
		append_letters(&letters, batch);
		stream->release(stream, batch);
	}
	assert_string_equal(xp_buf_text(&letters), wanted);
}

TEST(a_pipeline_takes_a_stream_through_its_stages_in_order)
{
	struct words words = make_words((const char *[]){ "ab", "|", "c", NULL }, false);
	struct capitals first = make_capitals(false), second = make_capitals(false);
	struct xp_pipeline *pipeline = xp_pipeline_create(&words.stream);

	xp_pipeline_add_stage(pipeline, &first.stage);
	xp_pipeline_add_stage(pipeline, NULL);
	xp_pipeline_add_stage(pipeline, &second.stage);
	assert_yields(pipeline, "AB|C$$");
	assert_yields(pipeline, "");
	assert_int_equal(words.held, 0);
	xp_pipeline_destroy(pipeline);
}

TEST(empty_rings_do_not_end_a_pipeline)
{
	struct words words = make_words((const char *[]){ "a", "", "b", NULL }, true);
	struct capitals capitals = make_capitals(false);
	struct xp_pipeline *pipeline = xp_pipeline_create(&words.stream);

	xp_pipeline_add_stage(pipeline, &capitals.stage);
	assert_yields(pipeline, "A");
	assert_yields(pipeline, "B");
	xp_pipeline_destroy(pipeline);
}

TEST(reading_ahead_holds_unchanged_batches_and_copies_none)
{
	struct words words = make_words((const char *[]){ "ab", "c", NULL }, false);
	struct xp_pipeline *pipeline = xp_pipeline_create(&words.stream);

	assert_ok(xp_pipeline_read_ahead(pipeline));
	assert_int_equal(words.held, 2);
	assert_int_equal(xp_pipeline_stream(pipeline)->bytes_read, 0);
	assert_int_equal(xp_pipeline_stream(pipeline)->bytes_total, 3);
	assert_yields(pipeline, "abc");
	assert_int_equal(words.held, 0);
	xp_pipeline_destroy(pipeline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_keeps_the_order_and_counts_an_empty_pass_as_a_round),
		cmocka_unit_test(a_thread_can_get_a_part_of_what_passes_it_by),
		cmocka_unit_test(a_failure_on_the_thread_reaches_the_caller),
		cmocka_unit_test(a_thread_can_be_abandoned),
		cmocka_unit_test(a_pipeline_takes_a_stream_through_its_stages_in_order),
		cmocka_unit_test(empty_rings_do_not_end_a_pipeline),
		cmocka_unit_test(reading_ahead_holds_unchanged_batches_and_copies_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
