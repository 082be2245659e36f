/* Uses the visitor as an export would: a description is an index into a table of frames. */
#include "support/unit.h"

#include "xperf/analysis/visitor.h"
#include "xperf/data/built_batch.h"

#define FUNCTIONS UINT64_C(0xffffffff00001000)

static const char *const names[] = { "outer", "left", "right" };

struct fixture {
	struct xp_stream stream; /* first, so that it can be cast back */
	struct xp_recording recording;
	struct xp_built_batch built;
	bool read;
	struct xp_strings frames;
};

static struct xp_error *next_batch(struct xp_stream *stream, const struct xp_batch **batch)
{
	struct fixture *fixture = (struct fixture *)stream;

	*batch = fixture->read ? NULL : xp_built_batch_seal(&fixture->built);
	fixture->read = true;
	return NULL;
}

static void release_batch(struct xp_stream *stream, const struct xp_batch *batch)
{
	(void)stream, (void)batch;
}

static void add_frame(void *context, const struct xp_named_frame *frame, struct xp_buf *out)
{
	struct xp_strings *frames = context;

	xp_buf_u32(out, (uint32_t)frames->count);
	xp_vec_push(frames, xp_strdup(xp_vec_last(&frame->functions).name ?: "?"));
}

/* Times fall from 40 to 10. Each sample is in `left` or `right`, which `outer` called. */
static void record(struct fixture *fixture)
{
	const struct xp_attr attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						     PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
				      .sample_id_all = 1 };
	const struct xp_sample_plan *plan =
		&xp_recording_add_event(&fixture->recording, &attr, "test")->plan;

	for (size_t i = 0; i < XP_ARRAY_SIZE(names); i++)
		xp_ksymbol_encode(&fixture->built.records,
				  &(struct xp_ksymbol_record){ .address = FUNCTIONS + 0x100 * i,
							       .size = 0x100,
							       .name = names[i] },
				  &(struct xp_stamp){ .plan = plan });
	for (uint64_t i = 0; i < 4; i++) {
		const uint64_t ip = FUNCTIONS + 0x110 + 0x100 * (i % 2);
		const uint64_t chain[] = { PERF_CONTEXT_KERNEL, ip, FUNCTIONS + 0x10 };
		struct xp_sample sample = { .callchain = { chain, XP_ARRAY_SIZE(chain) } };

		sample.head = (struct xp_sample_head){ .ip = ip,
						       .pid = 1,
						       .tid = 1,
						       .time = 40 - 10 * i,
						       .cpumode = PERF_RECORD_MISC_KERNEL };
		assert_true(xp_sample_encode(&fixture->built.records, plan, &sample));
	}
}

static void list_sample(struct xp_visitor *visitor, const struct xp_strings *frames,
			struct xp_buf *out)
{
	const struct xp_described_chain *chain = xp_visitor_chain(visitor, XP_STYLE_SYMBOLS);

	xp_buf_printf(out, "%d", (int)visitor->current.sample.head.time);
	XP_VEC_FOREACH(frame, &chain->frames)
		xp_buf_printf(out, " %s", frames->items[xp_load_u32(frame->bytes)]);
	xp_buf_puts(out, ";");
}

static void expect_visit(const struct xp_visitor_options *options, const char *expected,
			 size_t frames_named)
{
	struct fixture fixture = { .stream = { .recording = &fixture.recording,
					       .next = next_batch,
					       .release = release_batch } };
	XP_AUTO_BUF struct xp_buf listed = { 0 };
	struct xp_symbolizer *symbolizer;
	struct xp_visitor visitor;

	record(&fixture);
	assert_ok(xp_symbolizer_create(&(struct xp_symbolizer_options){ 0 }, &symbolizer));
	assert_ok(xp_visitor_init(&visitor, &fixture.stream, symbolizer, NULL, options,
				  (struct xp_describer){ add_frame, &fixture.frames }));
	for (bool more = true; more;) {
		assert_ok(xp_visitor_read(&visitor, &more));
		while (xp_visitor_next(&visitor))
			if (visitor.current.record->type == PERF_RECORD_SAMPLE)
				list_sample(&visitor, &fixture.frames, &listed);
	}
	assert_string_equal(xp_buf_text(&listed), expected);
	assert_int_equal(fixture.frames.count, frames_named);
	assert_int_equal(visitor.samples_read, 4);
	xp_visitor_deinit(&visitor);
	xp_symbolizer_destroy(symbolizer);
	xp_strings_deinit(&fixture.frames);
	xp_built_batch_deinit(&fixture.built);
	xp_recording_deinit(&fixture.recording);
}

TEST(samples_come_by_time_and_each_frame_is_named_once)
{
	expect_visit(&(struct xp_visitor_options){ 0 },
		     "10 right outer;20 left outer;30 right outer;40 left outer;", 3);
}

TEST(what_is_left_out_is_not_described)
{
	expect_visit(&(struct xp_visitor_options){ .filters.symbol_part = "ef", .max_stack = 1 },
		     "20 left;40 left;", 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_come_by_time_and_each_frame_is_named_once),
		cmocka_unit_test(what_is_left_out_is_not_described),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
