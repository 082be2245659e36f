#include <stdio.h>

#include "layout.h"
#include "xperf/event/generic.h"

/* Lines for events that perf could not count. A damaged file could ask for any number. */
#define MOST_UNSUPPORTED 65536

struct xp_count_parser {
	struct xp_stream *stream;
	const struct xp_batch *batch;
	size_t offset;
	struct xp_message_joiner joiner;
	struct xp_strpool texts;
	bool has_config, has_setup; /* the second is xperf's own */
	bool has_readings;	    /* of the span that is being read */
	bool has_spans, has_total;
	bool indexes_cpus;
	uint64_t interval_start_ns;
};

/* Yields NULL at the end. The record stays the next one until it is stepped over. */
static struct xp_error *peek(struct xp_count_parser *parser, const struct xp_record **record)
{
	struct xp_stream *stream = parser->stream;

	while (!(*record = parser->batch ? xp_batch_record(parser->batch, parser->offset) : NULL)) {
		if (parser->batch)
			stream->release(stream, XP_TAKE(parser->batch));
		parser->offset = 0;
		XP_TRY(stream->next(stream, &parser->batch));
		if (!parser->batch)
			break;
	}
	return NULL;
}

/* A pipe's events may come in any batch before the counts. */
static void add_new_events(struct xp_count_reader *reader)
{
	const struct xp_recording *recording = reader->parser->stream->recording;
	struct xp_evlist *events = reader->setup.events;

	while (events->count < recording->events.count && !reader->parser->has_setup) {
		const struct xp_attr *attr = &recording->events.items[events->count]->attr;
		struct xp_evsel *evsel = xp_evlist_add(events, XP_EVSEL_COUNTER, "");

		evsel->attr = *attr;
		if (!xp_attr_is_clock(attr))
			continue;
		evsel->scale = 1.0 / XP_NS_PER_MS;
		xp_replace_string(&evsel->unit, xp_strdup("msec"));
	}
}

static struct xp_evsel *event_of(const struct xp_count_reader *reader, uint64_t id)
{
	const struct xp_recorded_event *event =
		xp_recording_event(reader->parser->stream->recording, id);
	const struct xp_evlist *events = reader->setup.events;

	return event && event->index < events->count ? events->items[event->index] : NULL;
}

static void take_threads(struct xp_count_reader *reader, struct xp_cursor *in)
{
	for (uint64_t count = reader->tids.count ? 0 : xp_cursor_u64(in); count && !in->overrun;
	     count--) {
		struct xp_thread_entry entry;

		xp_cursor_read(in, &entry, sizeof(entry));
		xp_vec_push(&reader->tids, (int)entry.tid);
		xp_vec_push(&reader->thread_labels, xp_format("%.*s-%d", (int)sizeof(entry.name),
							      entry.name, (int)entry.tid));
	}
}

static void add_cpu(struct xp_cpus *cpus, uint64_t cpu)
{
	if (cpu < XP_CPU_MAP_ANY && (!cpus->count || (int)cpu > xp_vec_last(cpus)))
		xp_vec_push(cpus, (int)cpu);
}

static void take_cpu_mask(struct xp_cpus *cpus, struct xp_cursor *in)
{
	const size_t words = xp_cursor_u16(in), word_size = xp_cursor_u16(in);

	if (word_size == sizeof(uint64_t))
		xp_cursor_u32(in);

	const uint8_t *mask = xp_cursor_array(in, words, word_size);

	for (size_t bit = 0; mask && bit < words * word_size * 8; bit++)
		if (mask[bit / 8] >> bit % 8 & 1)
			add_cpu(cpus, bit);
}

static void take_cpus(struct xp_cpus *cpus, struct xp_cursor *in)
{
	const uint16_t kind = xp_cursor_u16(in);

	if (kind == XP_CPU_MAP_MASK) {
		take_cpu_mask(cpus, in);
	} else if (kind == XP_CPU_MAP_RANGE) {
		xp_cursor_u16(in);

		const uint32_t first = xp_cursor_u16(in), last = xp_cursor_u16(in);

		for (uint32_t cpu = first; cpu <= last; cpu++)
			add_cpu(cpus, cpu);
	} else {
		for (uint16_t count = xp_cursor_u16(in); count && !in->overrun; count--)
			add_cpu(cpus, xp_cursor_u16(in));
	}
}

/* 517 for perf 5.17. A pipe does not say its version, and gives 0. */
static unsigned long release_of(const struct xp_count_parser *parser)
{
	char *rest;
	const unsigned long major =
		strtoul(parser->stream->recording->env.tool_version ?: "", &rest, 10);

	return major * 100 + (*rest == '.' ? strtoul(rest + 1, NULL, 10) : 0);
}

/* perf has numbered its groupings anew with each that it added. */
static enum xp_grouping grouping_of(uint64_t number, unsigned long release, bool has_cache_level)
{
	/* XP_GROUP_NONE also stands for perf's "unset". */
	static const enum xp_grouping before_dies[] = { XP_GROUP_CPU, XP_GROUP_NONE,
							XP_GROUP_SOCKET, XP_GROUP_CORE,
							XP_GROUP_THREAD },
				      before_caches[] = { XP_STABLE_GROUPINGS, XP_GROUP_CORE,
							  XP_GROUP_THREAD, XP_GROUP_NONE,
							  XP_GROUP_NODE },
				      before_clusters[] = { XP_STABLE_GROUPINGS, XP_GROUP_CACHE,
							    XP_GROUP_CORE,	 XP_GROUP_THREAD,
							    XP_GROUP_NONE,	 XP_GROUP_NODE },
				      latest[] = { XP_STABLE_GROUPINGS, XP_GROUP_CLUSTER,
						   XP_GROUP_CACHE,	XP_GROUP_CORE,
						   XP_GROUP_THREAD,	XP_GROUP_NONE,
						   XP_GROUP_NODE };

#define PICK(table) (number < XP_ARRAY_SIZE(table) ? (table)[number] : XP_GROUP_NONE)
	if (!has_cache_level)
		return release && release < 503 ? PICK(before_dies) : PICK(before_caches);
	return release && release < 609 ? PICK(before_clusters) : PICK(latest);
#undef PICK
}

static void take_config(struct xp_count_reader *reader, struct xp_cursor *in)
{
	struct xp_meter_options *options = reader->setup.options;
	uint64_t terms[XP_TERM_CACHE_LEVEL + 1] = { [XP_TERM_SCALE] = 1 };
	bool has_cache_level = false;

	for (uint64_t count = xp_cursor_u64(in); count && !in->overrun; count--) {
		const uint64_t term = xp_cursor_u64(in), value = xp_cursor_u64(in);

		if (term < XP_ARRAY_SIZE(terms))
			terms[term] = value;
		has_cache_level |= term == XP_TERM_CACHE_LEVEL;
	}
	options->grouping =
		grouping_of(terms[XP_TERM_GROUPING], release_of(reader->parser), has_cache_level);
	options->no_scale = !terms[XP_TERM_SCALE];
	/* perf asks for the last level by one that is too high. */
	options->cache_level =
		terms[XP_TERM_CACHE_LEVEL] <= XP_CACHE_LEVELS ? (int)terms[XP_TERM_CACHE_LEVEL] : 0;
	reader->setup.interval_ms = (uint32_t)terms[XP_TERM_INTERVAL];
	reader->parser->has_config = true;
}

static void take_update(struct xp_count_reader *reader, struct xp_cursor in)
{
	const uint64_t kind = xp_cursor_u64(&in);
	struct xp_evsel *evsel = event_of(reader, xp_cursor_u64(&in));

	if (evsel && kind == XP_UPDATE_UNIT)
		xp_replace_string(&evsel->unit, xp_strdup(xp_cursor_string(&in)));
	else if (evsel && kind == XP_UPDATE_SCALE)
		xp_cursor_read(&in, &evsel->scale, sizeof(evsel->scale));
}

/* The body of a message of this topic, if the record completes one. */
static bool find_message(struct xp_count_parser *parser, const struct xp_record *record,
			 enum xp_message_topic topic, struct xp_codec *codec)
{
	struct xp_message message;

	if (!xp_message_decode(&parser->joiner, record, &message) || message.topic != topic ||
	    message.version != XP_COUNTS_VERSION)
		return false;
	*codec = (struct xp_codec){ .in = xp_cursor_over(message.bytes, message.size),
				    .texts = &parser->texts };
	return true;
}

/* False if the record is damaged. */
static bool take_description(struct xp_count_reader *reader, const struct xp_record *record)
{
	struct xp_count_parser *parser = reader->parser;
	struct xp_codec codec = { .in = xp_record_body(record) };

	add_new_events(reader);
	if (record->type == XP_RECORD_THREAD_MAP) {
		take_threads(reader, &codec.in);
	} else if (record->type == XP_RECORD_CPU_MAP) {
		take_cpus(&reader->cpus, &codec.in);
	} else if (record->type == XP_RECORD_STAT_CONFIG) {
		take_config(reader, &codec.in);
	} else if (find_message(parser, record, XP_MESSAGE_COUNT_SETUP, &codec)) {
		xp_code_setup(&codec, &reader->setup, &parser->stream->recording->env,
			      &reader->counts);
		parser->has_setup = true;
	} else if (record->type == XP_RECORD_EVENT_UPDATE) {
		take_update(reader, codec.in);
	}
	return !codec.in.overrun;
}

/* perf knows its tool events by their names only. */
static void name_events(struct xp_count_reader *reader)
{
	const struct xp_recording *recording = reader->parser->stream->recording;
	const struct xp_evlist *events = reader->setup.events;

	XP_VEC_FOREACH(item, events) {
		struct xp_evsel *evsel = *item;
		const struct xp_recorded_event *event = recording->events.items[evsel->index];
		struct xp_generic_event generic;

		xp_replace_string(&evsel->name, xp_strdup(event->name));
		xp_replace_string(&evsel->instance_name, xp_strdup(event->name));
		evsel->leader = events->items[event->leader];
		if (xp_generic_find(event->name, &generic) && generic.type == XP_TYPE_TOOL)
			evsel->kind = XP_EVSEL_TOOL;
	}
}

static bool starts_counts(const struct xp_record *record)
{
	return record->type == XP_RECORD_STAT || record->type == XP_RECORD_STAT_ROUND ||
	       record->type == PERF_RECORD_SAMPLE;
}

struct xp_error *xp_count_reader_open(struct xp_count_reader *reader, struct xp_stream *stream,
				      const struct xp_count_setup *setup)
{
	struct xp_count_parser *parser = XP_NEW(struct xp_count_parser);

	*reader = (struct xp_count_reader){ .setup = *setup, .parser = parser };
	parser->stream = stream;
	while (!parser->has_setup) {
		const struct xp_record *record;

		XP_TRY(peek(parser, &record));
		if (!record || starts_counts(record))
			break;
		parser->offset += record->size;
		if (!take_description(reader, record))
			return xp_error_new("the description of the counts is damaged");
	}
	if (!parser->has_config && stream->recording->file.counts_only)
		return xp_error_new("the file ends before it has described its counts");
	if (!parser->has_config)
		return xp_error_remedy(xp_error_new("this file is not from 'stat record'"),
				       "read a recording of samples with 'xperf report'");
	if (!parser->has_setup)
		name_events(reader);
	return NULL;
}

void xp_count_reader_close(struct xp_count_reader *reader)
{
	struct xp_count_parser *parser = reader->parser;

	if (!parser)
		return;
	if (parser->batch)
		parser->stream->release(parser->stream, parser->batch);
	xp_buf_deinit(&parser->joiner.parts);
	xp_strpool_deinit(&parser->texts);
	free(XP_TAKE(reader->parser));
	xp_vec_deinit(&reader->cpus);
	xp_vec_deinit(&reader->tids);
	xp_strings_deinit(&reader->thread_labels);
	xp_raw_counts_deinit(&reader->counts);
	xp_vec_deinit(&reader->others);
}

/*
 * Before 5.17, perf wrote a CPU's index in place of its number, unless it had the change
 * backported. Indexes rise, so the first that differs from its CPU is the number of none.
 */
static int cpu_of(struct xp_count_reader *reader, int stored)
{
	struct xp_count_parser *parser = reader->parser;
	const struct xp_cpus *cpus = &reader->cpus;

	if (!cpus->count)
		return -1;
	if (stored < 0 || (size_t)stored >= cpus->count)
		return stored;
	parser->indexes_cpus |=
		!xp_cpus_contain(cpus, stored) && !parser->has_setup && release_of(parser) < 517;
	return parser->indexes_cpus ? cpus->items[stored] : stored;
}

static bool take_count(struct xp_count_reader *reader, struct xp_cursor in)
{
	struct xp_stat_body body;

	xp_cursor_read(&in, &body, sizeof(body));

	const struct xp_evsel *evsel = event_of(reader, body.id);
	const int cpu = cpu_of(reader, body.cpu);

	if (in.overrun || !evsel || body.thread >= reader->tids.count)
		return false;
	/* xperf's messages have these exactly, and perf may repeat a time for each CPU and thread.
	 */
	if (evsel->kind != XP_EVSEL_COUNTER && !reader->keeps_every_count &&
	    (reader->parser->has_setup || body.thread ||
	     (cpu >= 0 && cpu != reader->cpus.items[0])))
		return true;
	xp_raw_count_at(&reader->counts,
			(struct xp_count_place){ (uint32_t)evsel->index, cpu, body.thread })
		->now = body.count;
	return true;
}

/* perf writes no counts for them. */
static void add_unsupported_events(struct xp_count_reader *reader)
{
	const struct xp_cpus *cpus = &reader->cpus;
	const size_t stored = XP_MIN(reader->setup.events->count,
				     reader->parser->stream->recording->events.count);
	XP_AUTO_FREE bool *counted = XP_NEW_ARRAY(bool, reader->setup.events->count);
	size_t added = 0;

	XP_VEC_FOREACH(raw, &reader->counts)
		counted[raw->place.event] = true;
	for (uint32_t event = 0; event < stored; event++)
		for (size_t i = 0;
		     !counted[event] && i < XP_MAX(cpus->count, 1) && added++ < MOST_UNSUPPORTED;
		     i++)
			xp_raw_count_at(&reader->counts,
					(struct xp_count_place){
						event, cpus->count ? cpus->items[i] : -1, 0 })
				->unsupported = true;
}

static bool take_round(struct xp_count_reader *reader, struct xp_cursor in)
{
	struct xp_count_parser *parser = reader->parser;
	struct xp_readings *others = &reader->others;
	struct xp_round_body round;

	xp_cursor_read(&in, &round, sizeof(round));
	if (!parser->has_setup && !parser->has_spans)
		add_unsupported_events(reader);
	if (!parser->has_readings) {
		reader->span = round.is_final ? XP_COUNTS_TOTAL : XP_COUNTS_INTERVAL;
		others->end_ns = others->elapsed_ns = round.time_ns;
		if (!round.is_final)
			others->elapsed_ns -= XP_MIN(parser->interval_start_ns, round.time_ns);
	}
	parser->interval_start_ns = others->end_ns;
	reader->has_round = true;
	reader->round_ns = round.time_ns;
	return !in.overrun;
}

/* False if the record is damaged. */
static bool take_record(struct xp_count_reader *reader, const struct xp_record *record,
			bool *ends_span)
{
	struct xp_count_parser *parser = reader->parser;
	struct xp_codec codec;

	*ends_span = record->type == XP_RECORD_STAT_ROUND;
	if (*ends_span)
		return take_round(reader, xp_record_body(record));
	if (record->type == XP_RECORD_STAT)
		return take_count(reader, xp_record_body(record));
	if (!parser->has_setup || !find_message(parser, record, XP_MESSAGE_READINGS, &codec))
		return true;
	reader->others.count = 0;
	xp_code_readings(&codec, &reader->setup, &reader->span, &reader->others);
	parser->has_readings = true;
	*ends_span = reader->span == XP_COUNTS_TOTAL && reader->setup.interval_ms;
	return !codec.in.overrun;
}

/* Of the whole intervals. Those of files and tool events cannot be added up. */
static void make_up_total(struct xp_count_reader *reader)
{
	XP_VEC_FOREACH(raw, &reader->counts)
		raw->now = raw->interval_start;
	reader->span = XP_COUNTS_TOTAL;
	reader->has_round = reader->others.has_cpu_times = false;
	reader->others.count = 0;
	reader->others.end_ns = reader->others.elapsed_ns = reader->parser->interval_start_ns;
}

struct xp_error *xp_count_reader_next(struct xp_count_reader *reader, bool *found)
{
	struct xp_count_parser *parser = reader->parser;

	XP_VEC_FOREACH(raw, &reader->counts)
		raw->interval_start = raw->now;
	reader->others.count = 0;
	*found = reader->has_round = parser->has_readings = false;
	while (!*found) {
		const struct xp_record *record;

		XP_TRY(peek(parser, &record));
		if (!record)
			break;
		parser->offset += record->size;
		if (parser->has_total || take_record(reader, record, found))
			continue;
		xp_recording_mark_incomplete(parser->stream->recording,
					     "a record of its counts is damaged");
		*found = false;
		break;
	}
	if (!*found && !parser->has_spans)
		return xp_error_new("the file holds no counts: %s",
				    parser->stream->recording->incomplete
					    ?: "its recorder did not finish it");
	if (!*found && !parser->has_total) {
		make_up_total(reader);
		*found = true;
	}
	parser->has_spans = true;
	parser->has_total |= reader->span == XP_COUNTS_TOTAL;
	return NULL;
}
