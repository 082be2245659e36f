#include <math.h>
#include <stdio.h>

#include "layout.h"
#include "xperf/data/writer.h"

/* For perf, a file is a counter of hundredths, since it shows two decimals. */
#define FILE_SCALE 0.01
#define MOST_THREADS ((XP_RECORD_MAX_SIZE - 2 * sizeof(uint64_t)) / sizeof(struct xp_thread_entry))

struct xp_count_writer {
	struct xp_writer *writer;
	struct xp_recording recording;
	struct xp_count_setup setup;
	const struct xp_meter *meter;
	int first_cpu;	    /* -1 where threads are counted */
	bool joins_threads; /* a record cannot list them all */
	/* By event: for a file or tool event, what perf needs to show its readings as differences.
	 */
	struct xp_count *running_sums;
};

struct xp_error *xp_count_writer_create(const char *path, struct xp_count_writer **out)
{
	*out = XP_NEW(struct xp_count_writer);
	return xp_writer_create(&(struct xp_writer_options){ .path = path }, &(*out)->writer);
}

void xp_count_writer_destroy(struct xp_count_writer *writer)
{
	if (!writer)
		return;
	xp_writer_destroy(writer->writer);
	xp_recording_deinit(&writer->recording);
	free(writer->running_sums);
	free(writer);
}

static uint64_t id_of(size_t event)
{
	return event + 1;
}

static double stored_scale(const struct xp_evsel *evsel)
{
	return evsel->kind == XP_EVSEL_FILE ? FILE_SCALE : evsel->scale;
}

static void describe_event(struct xp_count_writer *writer, const struct xp_evsel *evsel)
{
	struct xp_recording *recording = &writer->recording;
	static const struct xp_attr dummy = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_DUMMY };
	/* perf refuses a file with a tracepoint and no format for it, which no count needs. */
	const bool is_itself =
		evsel->kind == XP_EVSEL_COUNTER && evsel->attr.type != PERF_TYPE_TRACEPOINT;
	struct xp_attr attr = is_itself ? evsel->attr : dummy;
	XP_AUTO_FREE char *name = xp_format("%s%s%s", evsel->instance_name,
					    evsel->cgroup ? " " : "", evsel->cgroup ?: "");

	/* perf needs it in a file, and its `script` fails on it in a pipe. */
	attr.sample_type = xp_writer_is_pipe(writer->writer) ? 0 : PERF_SAMPLE_IDENTIFIER;
	attr.sample_period = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	xp_recording_add_id(recording, xp_recording_add_event(recording, &attr, name),
			    id_of(evsel->index));
}

static void put_record(struct xp_buf *out, uint32_t type, const void *body, size_t size)
{
	const size_t start = xp_record_begin(out, type, 0);

	xp_buf_append(out, body, size);
	xp_record_end(out, start);
}

static void put_update(struct xp_buf *out, uint64_t kind, const struct xp_evsel *evsel,
		       const void *value, size_t size)
{
	const size_t start = xp_record_begin(out, XP_RECORD_EVENT_UPDATE, 0);

	xp_buf_u64(out, kind);
	xp_buf_u64(out, id_of(evsel->index));
	xp_buf_append(out, value, size);
	xp_record_end(out, start);
}

/* perf needs one entry at least, which is -1 where CPUs were counted. */
static void put_threads(struct xp_buf *out, const struct xp_tasks *threads)
{
	const size_t start = xp_record_begin(out, XP_RECORD_THREAD_MAP, 0);
	const size_t count = threads ? threads->count : 0;

	xp_buf_u64(out, XP_MAX(count, 1));
	for (size_t i = 0; i < XP_MAX(count, 1); i++) {
		XP_AUTO_FREE char *name = count ? xp_task_name(threads->items[i]) : NULL;
		struct xp_thread_entry entry = { .tid = (uint64_t)(count ? threads->items[i].tid
									 : -1) };

		snprintf(entry.name, sizeof(entry.name), "%s",
			 name
				 ?: count ? "[exited]"
					  : "dummy");
		xp_buf_append(out, &entry, sizeof(entry));
	}
	xp_record_end(out, start);
}

static void put_cpus(struct xp_buf *out, const struct xp_cpus *cpus)
{
	XP_AUTO_VEC XP_VEC(uint16_t) words = { 0 };

	xp_vec_push(&words, XP_CPU_MAP_LIST);
	xp_vec_push(&words, (uint16_t)(cpus ? cpus->count : 1));
	for (size_t i = 0; i < words.items[1]; i++)
		xp_vec_push(&words, cpus ? (uint16_t)cpus->items[i] : XP_CPU_MAP_ANY);
	put_record(out, XP_RECORD_CPU_MAP, words.items, words.count * sizeof(*words.items));
}

/* Where the versions of perf disagree on a grouping's number, they are told of none. */
static uint64_t grouping_number(enum xp_grouping grouping)
{
	static const enum xp_grouping stable[] = { XP_STABLE_GROUPINGS };

	for (size_t i = 0; i < XP_ARRAY_SIZE(stable); i++)
		if (stable[i] == grouping)
			return i;
	return grouping_number(XP_GROUP_NONE);
}

static void put_config(struct xp_buf *out, const struct xp_count_setup *setup)
{
	const uint64_t terms[][2] = {
		{ XP_TERM_GROUPING, grouping_number(setup->options->grouping) },
		{ XP_TERM_INTERVAL, setup->interval_ms },
		{ XP_TERM_SCALE, !setup->options->no_scale },
	};
	const size_t start = xp_record_begin(out, XP_RECORD_STAT_CONFIG, 0);

	xp_buf_u64(out, XP_ARRAY_SIZE(terms));
	xp_buf_append(out, terms, sizeof(terms));
	xp_record_end(out, start);
}

/* perf takes only the places of its two maps, so the counts of any other are added to the first. */
static void collect(const struct xp_count_writer *writer, bool unsupported,
		    struct xp_raw_counts *out)
{
	XP_AUTO(xp_raw_counts_deinit) struct xp_raw_counts all = { 0 };

	xp_meter_raw_counts(writer->meter, &all);
	XP_VEC_FOREACH(raw, &all) {
		struct xp_count_place place = raw->place;

		if (writer->first_cpu < 0)
			place.cpu = -1;
		if (writer->joins_threads)
			place.thread = 0;
		if (raw->unsupported == unsupported)
			xp_count_add(&xp_raw_count_at(out, place)->now, raw->now);
	}
}

static void put_setup(struct xp_count_writer *writer, struct xp_buf *out)
{
	XP_AUTO(xp_raw_counts_deinit) struct xp_raw_counts unsupported = { 0 };
	XP_AUTO_BUF struct xp_buf body = { 0 };

	collect(writer, true, &unsupported);
	xp_code_setup(&(struct xp_codec){ .out = &body }, &writer->setup, &writer->recording.env,
		      &unsupported);
	xp_message_encode(out, &(struct xp_message){ XP_MESSAGE_COUNT_SETUP, XP_COUNTS_VERSION,
						     body.data, body.size });
}

struct xp_error *xp_count_writer_begin(struct xp_count_writer *writer,
				       const struct xp_count_setup *setup,
				       const struct xp_meter *meter, char *const *command_line)
{
	const struct xp_tasks *threads = xp_meter_threads(meter);
	const struct xp_cpus *cpus = threads ? NULL : xp_meter_cpus(meter);
	XP_AUTO_BUF struct xp_buf records = { 0 };

	writer->setup = *setup;
	writer->meter = meter;
	writer->first_cpu = cpus ? cpus->items[0] : -1;
	writer->joins_threads = threads && threads->count > MOST_THREADS;
	writer->running_sums = XP_NEW_ARRAY(struct xp_count, setup->events->count);
	if (writer->joins_threads && setup->options->grouping == XP_GROUP_THREAD)
		return xp_error_remedy(
			xp_error_new("a file of counts can tell only %zu threads apart",
				     MOST_THREADS),
			"count fewer, or leave out --per-thread");
	writer->recording.file.counts_only = true;
	xp_env_describe_host(&writer->recording.env, command_line);
	XP_VEC_FOREACH(item, setup->events) {
		const struct xp_evsel *evsel = *item;
		const double scale = stored_scale(evsel);

		describe_event(writer, evsel);
		if (*evsel->unit)
			put_update(&records, XP_UPDATE_UNIT, evsel, evsel->unit,
				   strlen(evsel->unit) + 1);
		if (scale != 1)
			put_update(&records, XP_UPDATE_SCALE, evsel, &scale, sizeof(scale));
	}
	put_threads(&records, writer->joins_threads ? NULL : threads);
	put_cpus(&records, cpus);
	put_config(&records, setup);
	put_setup(writer, &records);
	XP_TRY(xp_writer_begin(writer->writer, &writer->recording));
	return xp_writer_add(writer->writer, records.data, records.size);
}

struct xp_error *xp_count_writer_commit(struct xp_count_writer *writer)
{
	return xp_writer_commit(writer->writer);
}

static void put_count(struct xp_buf *out, struct xp_count_place place, struct xp_count count)
{
	const struct xp_stat_body body = { id_of(place.event), place.cpu, place.thread, count };

	put_record(out, XP_RECORD_STAT, &body, sizeof(body));
}

/* What a counter cannot hold, such as a fall, is not counted for perf. */
static void add_to_running_sum(struct xp_count *sum, const struct xp_reading *reading)
{
	const double value = round(reading->count / stored_scale(reading->evsel));

	if (reading->status == XP_COUNTED && value >= 0 && value < (double)INT64_MAX)
		xp_count_add(sum, (struct xp_count){ (uint64_t)value, reading->enabled_ns,
						     reading->enabled_ns });
}

static void put_round(struct xp_count_writer *writer, enum xp_count_span span,
		      const struct xp_readings *others, struct xp_buf *out)
{
	const bool is_final = span == XP_COUNTS_TOTAL;
	const struct xp_round_body round = { is_final,
					     is_final ? others->elapsed_ns : others->end_ns };
	XP_AUTO(xp_raw_counts_deinit) struct xp_raw_counts counts = { 0 };

	collect(writer, false, &counts);
	XP_VEC_FOREACH(reading, others)
		add_to_running_sum(&writer->running_sums[reading->evsel->index], reading);
	XP_VEC_FOREACH(raw, &counts)
		put_count(out, raw->place, raw->now);
	for (uint32_t i = 0; i < writer->setup.events->count; i++)
		if (writer->setup.events->items[i]->kind != XP_EVSEL_COUNTER)
			put_count(out, (struct xp_count_place){ i, writer->first_cpu, 0 },
				  writer->running_sums[i]);
	put_record(out, XP_RECORD_STAT_ROUND, &round, sizeof(round));
}

struct xp_error *xp_count_writer_add(struct xp_count_writer *writer, enum xp_count_span span,
				     const struct xp_readings *readings)
{
	XP_AUTO_BUF struct xp_buf body = { 0 };
	XP_AUTO_BUF struct xp_buf records = { 0 };
	XP_AUTO_VEC struct xp_readings others = *readings;

	others.items = NULL;
	others.count = others.capacity = 0;
	XP_VEC_FOREACH(reading, readings)
		if (reading->evsel->kind != XP_EVSEL_COUNTER)
			xp_vec_push(&others, *reading);
	xp_code_readings(&(struct xp_codec){ .out = &body }, &writer->setup, &span, &others);
	xp_message_encode(&records, &(struct xp_message){ XP_MESSAGE_READINGS, XP_COUNTS_VERSION,
							  body.data, body.size });
	/* perf would take a round after the last interval for one more. */
	if (span == XP_COUNTS_INTERVAL || !writer->setup.interval_ms)
		put_round(writer, span, &others, &records);
	XP_TRY(xp_writer_add(writer->writer, records.data, records.size));
	if (span == XP_COUNTS_TOTAL)
		return xp_writer_finish(writer->writer);
	return xp_writer_flush(writer->writer);
}
