/* perf.data, from its bytes to the cells of a report, a dump, a copy or the readings of counts. */
#include <fcntl.h>
#include <zstd.h>

#include "fuzz.h"
#include "output/raw_dump.h"
#include "xperf/analysis/c2c.h"
#include "xperf/analysis/inject.h"
#include "xperf/analysis/lock_waits.h"
#include "xperf/base/io.h"
#include "xperf/count/recount.h"
#include "xperf/data/counts.h"
#include "xperf/data/deferred.h"
#include "xperf/data/lookahead.h"
#include "xperf/data/payload.h"
#include "xperf/data/reader.h"
#include "xperf/hist/call_graph.h"
#include "xperf/metric/recorded.h"
#include "xperf/profile/file_times.h"
#include "xperf/profile/sequence.h"
#include "xperf/profile/time_ranges.h"

/* The first byte: a view, and how the recording arrives. */
enum {
	VIEW_MASK = 0x0f,
	THROUGH_PIPE = 0x10,
	COMPRESS = 0x20,    /* changes to compressed bytes seldom get past zstd */
	FORMAT_ONLY = 0x40, /* no recording: a payload, and the format of its tracepoint */
};

enum {
	PIPE_HEADER_SIZE = 16,
	COMPRESSED_PIECE = 200,
	PIPE_CAPACITY = 1 << 16,
	ROWS_READ = 32,
	PAYLOAD_SIZE = 128,
};

/* Gives each batch memory of its exact size, since ASan cannot see past the end of a mapped one. */
struct exact_stream {
	struct xp_stream stream;
	struct xp_stream *source;
	XP_VEC(struct xp_batch *) batches;
};

static struct xp_error *next_exact(struct xp_stream *stream, const struct xp_batch **batch)
{
	struct exact_stream *exact = (struct exact_stream *)stream;
	const struct xp_batch *read = NULL;

	*batch = NULL;
	XP_TRY(exact->source->next(exact->source, &read));
	if (!read)
		return NULL;
	struct xp_batch *copy = xp_memdup(read, sizeof(*read));

	copy->bytes = xp_memdup(read->bytes, read->size);
	copy->others.items = xp_memdup(read->others.items, read->others.count * sizeof(uint32_t));
	exact->source->release(exact->source, read);
	xp_vec_push(&exact->batches, copy);
	*batch = copy;
	return NULL;
}

static void release_exact(struct xp_stream *stream, const struct xp_batch *batch)
{
	struct xp_batch *copy = (struct xp_batch *)batch;

	(void)stream;
	free((void *)XP_TAKE(copy->bytes));
	xp_vec_deinit(&copy->others);
}

static void exact_stream_deinit(struct exact_stream *exact)
{
	XP_VEC_FOREACH(batch, &exact->batches) {
		release_exact(&exact->stream, *batch);
		free(*batch);
	}
	xp_vec_deinit(&exact->batches);
}

struct view {
	void (*read)(const struct view *view, struct xp_stream *stream,
		     struct xp_symbolizer *symbolizer, struct xp_notices *notices);
	const char *sort, *measures;
	bool children, call_graphs, hierarchy, grouped, by_weight;
	const struct xp_time_spans *times;
};

static void read_cells(const struct xp_hist *hist, const struct xp_hist_event *event, uint32_t row)
{
	XP_VEC_FOREACH(column, &hist->query->columns) {
		const size_t parts = XP_MAX(xp_field_part_count(column->field), 1);

		for (size_t part = 0; part < parts; part++)
			xp_ref_cell(&(struct xp_cell_ref){ hist, event, row, column, part });
	}
	if (!hist->query->call_graphs)
		return;
	const struct xp_graph_options options = { .callers_first = row % 2, .threshold = 0.5 };
	struct xp_graph graph = xp_call_graph_of(event, row, &options);

	xp_vec_deinit(&graph);
}

static void read_rows(const struct view *view, struct xp_stream *stream,
		      struct xp_symbolizer *symbolizer, struct xp_notices *notices)
{
	XP_AUTO(xp_query_deinit)
	struct xp_query query = { .children = view->children,
				  .call_graphs = view->call_graphs,
				  .hierarchy = view->hierarchy,
				  .grouped = view->grouped };
	const struct xp_field_lists lists = {
		.default_sort = view->sort,
		.default_measures = view->measures ?: "overhead,overhead_sys,samples,period"
	};

	REQUIRE(accepted(xp_query_set_fields(&query, &lists)));

	const struct xp_profile_options options = { .facets = xp_query_facets(&query),
						    .by_weight = view->by_weight,
						    .times = view->times,
						    .time_quantum_ns = XP_NS_PER_MS };
	struct xp_profile *profile = xp_profile_create(stream, symbolizer, &options);

	for (bool more = true; more;)
		REQUIRE(accepted(xp_profile_step(profile, &more)));
	xp_profile_notices(profile, notices);

	struct xp_hist *hist = xp_hist_create(profile, &query);

	xp_hist_notices(hist, notices);
	XP_VEC_FOREACH(event, &hist->events) {
		uint64_t samples = 0;

		XP_VEC_FOREACH(row, &event->rows)
			samples += row->parent == XP_NOT_FOUND ? row->sums.samples : 0;
		REQUIRE(samples == event->total.samples);
		for (size_t i = 0; i < XP_MIN(event->shown.count, ROWS_READ); i++)
			read_cells(hist, event, event->shown.items[i]);
	}
	xp_hist_destroy(hist);
	xp_profile_destroy(profile);
}

static void read_metrics(const struct xp_recording *recording, struct xp_notices *notices)
{
	XP_AUTO_VEC struct xp_metric_candidates candidates = { 0 };

	XP_VEC_FOREACH(event, &recording->events)
		xp_vec_push(&candidates, { (*event)->name, (*event)->leader });
	XP_VEC_FOREACH(text, &recording->metrics) {
		XP_AUTO(xp_metric_deinit) struct xp_metric metric = { 0 };

		if (accepted(xp_metric_load(*text, strlen(*text), &metric)))
			accepted(xp_metric_bind(&metric, &candidates, notices));
	}
}

/* What xperf adds to a recording, and the rows of the times that it picks. */
static void read_own_sections(const struct view *view, struct xp_stream *stream,
			      struct xp_symbolizer *symbolizer, struct xp_notices *notices)
{
	const struct xp_file_log *log = &stream->recording->file_log;
	struct xp_pipeline *pipeline = xp_pipeline_create(stream);
	struct xp_sample_times samples = { 0 };
	XP_AUTO_VEC struct xp_time_spans times = { 0 }, held = { 0 };
	struct view narrowed = *view;

	REQUIRE(accepted(xp_look_ahead(pipeline, &samples)));
	read_metrics(stream->recording, notices);
	accepted(xp_time_ranges_parse(
		"10%-90%", (struct xp_time_span){ samples.first, samples.last }, &times));
	if (accepted(xp_file_log_when(log, "level > 1 | total > 0", notices, &held)))
		xp_time_spans_intersect(&times, &held);
	XP_VEC_FOREACH(series, &log->series) {
		struct xp_series_cut cut = xp_series_cut(series, &times);

		touch(xp_decimal_format(cut.mean).text);
		xp_series_cut_deinit(&cut);
	}
	narrowed.times = &times;
	read_rows(&narrowed, xp_pipeline_stream(pipeline), symbolizer, notices);
	xp_pipeline_destroy(pipeline);
}

static void read_cache_lines(const struct view *view, struct xp_stream *stream,
			     struct xp_symbolizer *symbolizer, struct xp_notices *notices)
{
	struct xp_profile *profile =
		xp_profile_create(stream, symbolizer, &(struct xp_profile_options){ 0 });
	struct xp_c2c c2c;

	(void)view;
	xp_c2c_init(&c2c,
		    &(struct xp_c2c_options){
			    .ranked_by = XP_CLASS_HITM, .by_process = true, .by_thread = true },
		    stream->recording);
	xp_c2c_start_collecting(&c2c, profile, false);
	for (bool more = true; more;)
		REQUIRE(accepted(xp_accesses_step(profile, xp_c2c_collect, &c2c, &more)));
	xp_c2c_finish(&c2c, notices);
	XP_VEC_FOREACH(line, &c2c.lines) {
		XP_AUTO(xp_c2c_sites_deinit) struct xp_c2c_sites sites = xp_c2c_sites(&c2c, line);
		uint64_t samples = 0;

		XP_VEC_FOREACH(site, &sites)
			samples += site->counts.samples[XP_CLASS_ANY];
		REQUIRE(samples == line->counts.samples[XP_CLASS_ANY]);
	}
	xp_profile_notices(profile, notices);
	xp_c2c_deinit(&c2c);
	xp_profile_destroy(profile);
}

static void read_payload(struct xp_payload_format *format, struct xp_bytes payload)
{
	XP_AUTO_FREE uint8_t *exact = xp_memdup(payload.bytes, payload.size);
	XP_AUTO_BUF struct xp_buf text = { 0 };

	payload.bytes = exact;
	XP_VEC_FOREACH(field, xp_payload_fields(format)) {
		touch(field->name);
		xp_payload_number(field, payload, field->is_array);
		xp_payload_string(field, payload);
	}
	xp_payload_print(format, payload, &text);
}

/* The records in the order of their times, with the payloads of tracepoints. */
static void read_sequence(const struct view *view, struct xp_stream *stream,
			  struct xp_symbolizer *symbolizer, struct xp_notices *notices)
{
	struct xp_sequence sequence;
	struct xp_payloads *payloads = xp_payloads_create(stream->recording, NULL, NULL);
	XP_AUTO_VEC XP_VEC(struct xp_payload_format *) formats = { 0 };
	struct xp_resolved_record current = { 0 };

	(void)view;
	xp_sequence_init(&sequence, xp_machine_create(stream->recording, symbolizer), stream);
	XP_VEC_FOREACH(event, &stream->recording->events)
		accepted(xp_payloads_format(payloads, *event, xp_vec_add(&formats)));
	for (bool more = true; more;) {
		REQUIRE(accepted(xp_sequence_read(&sequence, &more)));
		while (xp_sequence_take(&sequence, &current))
			if (current.record->type == PERF_RECORD_SAMPLE &&
			    current.event->index < formats.count &&
			    formats.items[current.event->index])
				read_payload(formats.items[current.event->index],
					     current.sample.raw);
	}
	xp_sequence_notices(&sequence, notices);
	xp_payloads_destroy(payloads);
	xp_sequence_deinit(&sequence);
	xp_machine_destroy(sequence.machine);
}

static void read_locks(const struct view *view, struct xp_stream *stream,
		       struct xp_symbolizer *symbolizer, struct xp_notices *notices)
{
	const struct xp_lock_options options = { .facets = XP_FACET(THREAD) | XP_FACET(SUBJECT) };
	struct xp_lock_waits waits;

	(void)view;
	if (accepted(xp_lock_waits_init(&waits, &options, stream, symbolizer))) {
		for (bool more = true; more;)
			REQUIRE(accepted(xp_lock_waits_step(&waits, &more)));
		xp_lock_waits_finish(&waits, notices);
	}
	xp_lock_waits_deinit(&waits);
}

static void read_spans(struct xp_count_reader *reader, struct xp_notices *notices)
{
	const struct xp_count_setup *setup = &reader->setup;
	struct xp_recount *recount =
		xp_recount_create(setup->events, setup->options, &reader->thread_labels,
				  reader->cpus.count ? reader->cpus.items[0] : -1);

	for (bool found; accepted(xp_count_reader_next(reader, &found)) && found;) {
		xp_recount_add(recount, &reader->counts, reader->span == XP_COUNTS_INTERVAL,
			       notices, &reader->others);
		XP_VEC_FOREACH(reading, &reader->others) {
			touch(reading->name);
			touch(reading->domain);
			touch(reading->cgroup);
			touch(reading->evsel->unit);
			touch(xp_decimal_format(reading->value).text);
		}
	}
	xp_recount_destroy(recount);
}

/* A file of `stat record`, summed as it says. */
static void read_counts(const struct view *view, struct xp_stream *stream,
			struct xp_symbolizer *symbolizer, struct xp_notices *notices)
{
	XP_AUTO_EVLIST struct xp_evlist events = { 0 };
	XP_AUTO_METRICS struct xp_metrics metrics = { 0 };
	XP_AUTO(xp_meter_options_deinit)
	struct xp_meter_options options = { .places_tool_events = true };
	XP_AUTO(xp_count_reader_close) struct xp_count_reader reader = { 0 };
	const struct xp_count_setup setup = { &events, &metrics, &options, 0 };

	(void)view, (void)symbolizer;
	if (!accepted(xp_count_reader_open(&reader, stream, &setup)))
		return;
	xp_env_topology(&stream->recording->env, options.cache_level, &options.topology);
	read_spans(&reader, notices);
}

static void dump_records(const struct view *view, struct xp_stream *stream,
			 struct xp_symbolizer *symbolizer, struct xp_notices *notices)
{
	struct xp_pipeline *pipeline = xp_pipeline_create(stream);
	XP_AUTO_BUF struct xp_buf text = { 0 };
	XP_AUTO(xp_raw_dump_deinit) struct xp_raw_dump dump;
	struct xp_sequence sequence;
	struct xp_resolved_record current = { 0 };

	(void)view;
	xp_raw_dump_init(&dump, pipeline, "-", &text);
	xp_sequence_init(&sequence, xp_machine_create(stream->recording, symbolizer),
			 xp_pipeline_stream(pipeline));
	for (bool more = true; more;) {
		REQUIRE(accepted(xp_sequence_read(&sequence, &more)));
		for (; xp_sequence_take(&sequence, &current); xp_buf_resize(&text, 0))
			xp_raw_dump_record(&dump, sequence.machine, &current);
	}
	xp_sequence_notices(&sequence, notices);
	xp_sequence_deinit(&sequence);
	xp_machine_destroy(sequence.machine);
	xp_pipeline_destroy(pipeline);
}

/* Without --jit, which writes where the recording says. The target `jit` has its files. */
static void copy_records(const struct view *view, struct xp_stream *stream,
			 struct xp_symbolizer *symbolizer, struct xp_notices *notices)
{
	XP_AUTO_VEC struct xp_used_binaries binaries = { 0 };
	struct xp_injection injection = { .input = xp_pipeline_create(stream),
					  .symbolizer = symbolizer,
					  .notices = notices,
					  .listed = XP_LIST_HIT_IDS,
					  .ids_in_mappings = true };

	(void)view;
	REQUIRE(accepted(xp_writer_create(&(struct xp_writer_options){ .path = "/dev/null" },
					  &injection.writer)));
	accepted(xp_inject(&injection, &binaries));
	xp_writer_destroy(injection.writer);
	xp_pipeline_destroy(injection.input);
}

static const struct view views[] = {
	{ read_rows, .sort = "comm,dso,sym", .grouped = true },
	{ read_rows, .sort = "sym", .children = true, .call_graphs = true },
	{ read_rows, .sort = "pid,tid,cpu,socket,cgroup,time,symoff,srcline", .hierarchy = true },
	{ read_rows, .sort = "dso_from,symbol_from,symbol_to,mispredict,cycles" },
	{ read_rows,
	  .sort = "mem,snoop,tlb,locked,blocked,local_weight,local_ins_lat,symbol_daddr,dso_daddr,"
		  "dcacheline,phys_daddr,data_page_size,data",
	  .measures = "overhead,op,cache,memory,snoop,dtlb", .by_weight = true },
	{ read_own_sections, .sort = "sym" },
	{ .read = read_cache_lines },
	{ .read = read_sequence },
	{ .read = read_locks },
	{ .read = read_counts },
	{ .read = dump_records },
	{ .read = copy_records },
};

static void read_recording(const char *path, const struct view *view)
{
	static const struct xp_symbolizer_options options = { .symfs = "root",
							      .kallsyms = "kallsyms",
							      .offline = true };
	AUTO_NOTICES struct xp_notices notices = { 0 };
	struct xp_symbolizer *symbolizer;
	struct xp_reader *reader;

	if (!accepted(xp_reader_open(path, true, &reader)))
		return;
	REQUIRE(accepted(xp_symbolizer_create(&options, &symbolizer)));

	struct xp_stream *source = xp_reader_stream(reader);
	struct exact_stream exact = { .stream = { .recording = source->recording,
						  .next = next_exact,
						  .release = release_exact },
				      .source = source };

	struct xp_pipeline *pipeline = xp_pipeline_create(&exact.stream);

	xp_pipeline_add_stage(pipeline, xp_deferred_stage_create(source->recording));
	view->read(view, xp_pipeline_stream(pipeline), symbolizer, &notices);
	xp_recording_notices(source->recording, &notices);
	xp_symbolizer_destroy(symbolizer);
	xp_pipeline_destroy(pipeline);
	exact_stream_deinit(&exact);
	xp_reader_close(reader);
}

/* All after a pipe's header, as one zstd stream over many records. */
static void compress_records(struct xp_cursor in, struct xp_buf *out)
{
	XP_AUTO_BUF struct xp_buf packed = { 0 };
	const size_t room = ZSTD_compressBound(in.left);

	xp_buf_append(out, xp_cursor_bytes(&in, PIPE_HEADER_SIZE), PIPE_HEADER_SIZE);
	xp_buf_resize(&packed,
		      ZSTD_compress(xp_buf_reserve(&packed, room), room, in.at, in.left, -5));
	for (size_t at = 0; at < packed.size; at += COMPRESSED_PIECE) {
		const size_t size = XP_MIN(packed.size - at, COMPRESSED_PIECE);
		const size_t start = xp_record_begin(out, XP_RECORD_COMPRESSED2, 0);

		xp_buf_u64(out, size);
		xp_buf_append(out, packed.data + at, size);
		xp_record_end(out, start);
	}
}

static void read_through_pipe(struct xp_cursor in, const struct view *view)
{
	int ends[2];

	REQUIRE(!pipe2(ends, O_NONBLOCK));
	XP_AUTO_CLOSE int read_end = ends[0];
	XP_AUTO_FREE char *path = xp_format("/proc/self/fd/%d", read_end);

	REQUIRE(write(ends[1], in.at, XP_MIN(in.left, PIPE_CAPACITY)) >= 0);
	close(ends[1]);
	read_recording(path, view);
}

static void read_format(struct xp_cursor in)
{
	static const char start[] = "0.6\0\0\x08\0\0\0\0", label[] = "name: e\nID: 0\n";
	const struct xp_bytes payload = { xp_cursor_bytes(&in, PAYLOAD_SIZE), PAYLOAD_SIZE };
	const struct xp_recorded_event event = { .name = "e", .attr.type = PERF_TYPE_TRACEPOINT };
	XP_AUTO(xp_recording_deinit) struct xp_recording recording = { 0 };
	struct xp_buf *data = &recording.tracing_data;
	struct xp_payload_format *format;

	if (in.overrun)
		return;
	xp_buf_append(data, start, sizeof(start) - 1);
	xp_buf_repeat(data, 0, 2 * (1 + sizeof(uint64_t)) + sizeof(uint32_t)); /* ftrace's own */
	xp_buf_u32(data, 1);
	xp_buf_append(data, "s", 2);
	xp_buf_u32(data, 1);
	xp_buf_u64(data, strlen(label) + in.left);
	xp_buf_puts(data, label);
	xp_buf_append(data, in.at, in.left);

	struct xp_payloads *payloads = xp_payloads_create(&recording, NULL, NULL);

	if (accepted(xp_payloads_format(payloads, &event, &format)))
		read_payload(format, payload);
	xp_payloads_destroy(payloads);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct xp_cursor in = xp_cursor_over(bytes, size);
	const uint8_t choice = xp_cursor_u8(&in);
	const struct view *view = &views[(choice & VIEW_MASK) % XP_ARRAY_SIZE(views)];
	XP_AUTO_BUF struct xp_buf compressed = { 0 };

	if (choice & FORMAT_ONLY) {
		read_format(in);
		return 0;
	}
	if (choice & COMPRESS && in.left > PIPE_HEADER_SIZE) {
		compress_records(in, &compressed);
		in = xp_cursor_over(compressed.data, compressed.size);
	}
	if (choice & THROUGH_PIPE) {
		read_through_pipe(in, view);
	} else {
		write_input(in.at, in.left);
		read_recording(INPUT_PATH, view);
	}
	return 0;
}
