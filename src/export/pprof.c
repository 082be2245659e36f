/* One event as a gzipped profile.proto message. Its ids count from 1. */
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "cli/input_set.h"
#include "export/formats.h"
#include "output/escape.h"
#include "output/file.h"
#include "output/protobuf.h"
#include "view/quality.h"

#define MOST_STEPS 30

/* The numbers of the fields, message by message. */
enum {
	SAMPLE_TYPE = 1,
	SAMPLE,
	MAPPING,
	LOCATION,
	FUNCTION,
	STRING,
	TIME = 9,
	DURATION,
	PERIOD_TYPE,
	PERIOD,
	COMMENT,

	TYPE_NAME = 1,
	TYPE_UNIT,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL,

	LABEL_KEY = 1,
	LABEL_TEXT,
	LABEL_NUMBER,

	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES,

	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE,

	LINE_FUNCTION = 1,
	LINE_NUMBER,

	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_LINKAGE_NAME,
	FUNCTION_FILE
};

struct pprof {
	struct xp_hist *hist;
	struct xp_buf out;
	struct xp_time_span span; /* of the steps that have samples */
	struct xp_strpool strings;
	struct xp_keyset locations, functions;
	XP_MAP(uint32_t, bool) mappings; /* by object: whether it has source lines */
};

/* Strings must be valid UTF-8, and pprof prints them to terminals. */
static uint32_t string_index(struct pprof *pprof, const char *text)
{
	XP_AUTO_FREE char *escaped = xp_escaped(text);

	return xp_strpool_intern(&pprof->strings, escaped);
}

static void add_type(struct pprof *pprof, uint32_t field, const char *name, const char *unit)
{
	XP_AUTO_BUF struct xp_buf type = { 0 };

	xp_proto_number(&type, TYPE_NAME, string_index(pprof, name));
	xp_proto_number(&type, TYPE_UNIT, string_index(pprof, unit));
	xp_proto_nested(&pprof->out, field, &type);
}

static uint64_t function_id(struct pprof *pprof, const char *name, const char *linkage_name,
			    const char *file)
{
	const uint64_t key[] = { string_index(pprof, name), string_index(pprof, linkage_name),
				 string_index(pprof, file) };
	const uint32_t known = pprof->functions.count;
	const uint64_t id = xp_keyset_intern(&pprof->functions, key, XP_ARRAY_SIZE(key)) + 1;
	XP_AUTO_BUF struct xp_buf function = { 0 };

	if (id <= known)
		return id;
	xp_proto_number(&function, FUNCTION_ID, id);
	xp_proto_number(&function, FUNCTION_NAME, key[0]);
	xp_proto_number(&function, FUNCTION_LINKAGE_NAME, key[1]);
	xp_proto_number(&function, FUNCTION_FILE, key[2]);
	xp_proto_nested(&pprof->out, FUNCTION, &function);
	return id;
}

static void add_line(struct xp_buf *location, uint64_t function, uint32_t number)
{
	XP_AUTO_BUF struct xp_buf line = { 0 };

	xp_proto_number(&line, LINE_FUNCTION, function);
	xp_proto_number(&line, LINE_NUMBER, number);
	xp_proto_nested(location, LOCATION_LINE, &line);
}

/* Innermost first. Returns whether there are source lines. */
static bool add_lines(struct pprof *pprof, struct xp_frame frame, struct xp_buf *location)
{
	struct xp_locations *locations = &pprof->hist->locations;
	const struct xp_symbol *symbol = xp_objects_symbol(locations->objects, frame);
	const char *name = xp_locations_at(locations, frame)->name;
	const struct xp_source_frames source = pprof->hist->query->no_inline
						       ? (struct xp_source_frames){ 0 }
						       : xp_locations_source(locations, frame);
	const struct xp_source_frame own =
		source.count ? source.frames[source.count - 1] : (struct xp_source_frame){ 0 };

	if (!symbol && !xp_object_is_mark(frame.object))
		return false;
	for (size_t i = 0; i + 1 < source.count; i++) {
		const struct xp_source_frame *inlined = &source.frames[i];

		add_line(location,
			 function_id(pprof, inlined->function ? inlined->function : "??", NULL,
				     inlined->file),
			 inlined->line);
	}
	add_line(location, function_id(pprof, name, symbol ? symbol->linkage_name : NULL, own.file),
		 own.line);
	return source.count;
}

static uint64_t location_id(struct pprof *pprof, struct xp_frame frame)
{
	const uint32_t known = pprof->locations.count;
	const uint64_t id =
		xp_keyset_intern(&pprof->locations, (uint64_t[]){ frame.object, frame.offset }, 2) +
		1;

	if (id <= known)
		return id;
	bool *has_lines = xp_map_get(&pprof->mappings, frame.object);
	XP_AUTO_BUF struct xp_buf location = { 0 };

	xp_proto_number(&location, LOCATION_ID, id);
	xp_proto_number(&location, LOCATION_MAPPING,
			(uint64_t)(has_lines - pprof->mappings.items) + 1);
	xp_proto_number(&location, LOCATION_ADDRESS, frame.offset);
	*has_lines |= add_lines(pprof, frame, &location);
	xp_proto_nested(&pprof->out, LOCATION, &location);
	return id;
}

static void add_key_label(struct pprof *pprof, const struct xp_field *field,
			  const struct xp_bucket *bucket, struct xp_buf *sample)
{
	const uint64_t key = field->key(pprof->hist, bucket);
	XP_AUTO_BUF struct xp_buf label = { 0 };

	if (key == XP_NO_KEY)
		return;
	xp_proto_number(&label, LABEL_KEY, string_index(pprof, field->name));
	xp_proto_number(&label, LABEL_TEXT,
			string_index(pprof, field->label(pprof->hist, key).text));
	xp_proto_nested(sample, SAMPLE_LABEL, &label);
}

/* Nanoseconds since 1970. */
static uint64_t time_of_day(const struct pprof *pprof, uint64_t time)
{
	return time + (uint64_t)xp_env_wall_offset(&pprof->hist->profile->recording->env);
}

/* A number, since a store makes a series of every text. With a unit, pprof would show hours. */
static void add_time_label(struct pprof *pprof, uint64_t step, struct xp_buf *sample)
{
	XP_AUTO_BUF struct xp_buf label = { 0 };

	pprof->span.start = XP_MIN(pprof->span.start, step);
	pprof->span.end =
		XP_MAX(pprof->span.end, step + pprof->hist->profile->options.time_quantum_ns);
	xp_proto_number(&label, LABEL_KEY, string_index(pprof, "time"));
	xp_proto_number(&label, LABEL_NUMBER, time_of_day(pprof, step) / XP_NS_PER_SEC);
	xp_proto_nested(sample, SAMPLE_LABEL, &label);
}

static void add_sample(struct pprof *pprof, const struct xp_bucket *bucket)
{
	const struct xp_stacks *stacks = &pprof->hist->profile->stacks;
	XP_AUTO_BUF struct xp_buf sample = { 0 }, part = { 0 };

	for (uint32_t stack = (uint32_t)bucket->extra[XP_FACET_STACK]; stack != XP_NO_STACK;
	     stack = xp_stacks_get(stacks, stack).caller)
		xp_proto_varint(&part, location_id(pprof, xp_stacks_get(stacks, stack).frame));
	xp_proto_nested(&sample, SAMPLE_LOCATIONS, &part);
	xp_proto_varint(&part, bucket->sums.samples);
	xp_proto_varint(&part, bucket->sums.period);
	xp_proto_nested(&sample, SAMPLE_VALUES, &part);
	XP_VEC_FOREACH(key, &pprof->hist->query->keys)
		add_key_label(pprof, *key, bucket, &sample);
	if (pprof->hist->profile->options.facets & XP_FACET(TIME))
		add_time_label(pprof, bucket->extra[XP_FACET_TIME], &sample);
	xp_proto_nested(&pprof->out, SAMPLE, &sample);
}

static const struct xp_binary_identity *identity_of(const struct pprof *pprof, uint32_t mapping)
{
	const uint32_t object = xp_map_key(&pprof->mappings, &pprof->mappings.items[mapping]);

	return &pprof->hist->machine->objects.all.items[object].identity;
}

/* pprof names a profile after its first mapping, which should be no library and not the kernel. */
static uint32_t program_mapping(const struct pprof *pprof)
{
	for (uint32_t index = 0; index < pprof->mappings.count; index++) {
		const char *path = identity_of(pprof, index)->path;

		if (path && path[0] == '/' && path[1] != '/' && !strstr(path, ".so") &&
		    !strstr(path, ".ko"))
			return index;
	}
	return 0;
}

/* Addresses are file offsets, so each object is as if mapped whole at 0. */
static void add_mappings(struct pprof *pprof)
{
	XP_AUTO_BUF struct xp_buf mapping = { 0 };
	const uint32_t first = program_mapping(pprof);

	for (uint32_t step = 0; step < pprof->mappings.count; step++) {
		const uint32_t index = (uint32_t)((first + step) % pprof->mappings.count);
		const struct xp_binary_identity *identity = identity_of(pprof, index);

		xp_proto_number(&mapping, MAPPING_ID, index + 1);
		xp_proto_number(&mapping, MAPPING_LIMIT, UINT64_MAX);
		xp_proto_number(&mapping, MAPPING_FILE, string_index(pprof, identity->path));
		xp_proto_number(&mapping, MAPPING_BUILD_ID,
				string_index(pprof, xp_build_id_format(&identity->build_id).text));
		/* Or pprof would look for names in whatever file has that path now. */
		xp_proto_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
		for (uint32_t field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINES; field++)
			xp_proto_number(&mapping, field, pprof->mappings.items[index]);
		xp_proto_nested(&pprof->out, MAPPING, &mapping);
	}
}

static void add_description(struct pprof *pprof, const struct xp_hist_event *event)
{
	const bool is_time = xp_event_is_time(event->event);
	const char *name = pprof->hist->profile->options.wall	   ? "wall"
			   : xp_attr_is_clock(&event->event->attr) ? "cpu"
								   : event->event->name;
	const char *unit = is_time ? "nanoseconds" : "count";
	XP_AUTO_BUF struct xp_buf quality = { 0 };

	add_type(pprof, SAMPLE_TYPE, "samples", "count");
	add_type(pprof, SAMPLE_TYPE, name, unit);
	add_type(pprof, PERIOD_TYPE, name, unit);
	xp_proto_number(&pprof->out, PERIOD, event->total.period / XP_MAX(event->total.samples, 1));
	xp_quality_text(pprof->hist, &quality);
	if (quality.size)
		xp_proto_number(&pprof->out, COMMENT, string_index(pprof, quality.data));
}

/* From the first to the last sample, as far as that is known, within the times that were chosen. */
static struct xp_time_span span_of(const struct xp_recording *recording,
				   const struct xp_time_spans *chosen)
{
	struct xp_time_span span = { recording->first_sample_time,
				     recording->last_sample_time ?: UINT64_MAX };

	if (chosen && chosen->count) {
		span.start = XP_MAX(span.start, chosen->items[0].start);
		span.end = XP_MIN(span.end, xp_vec_last(chosen).end);
	}
	return span;
}

/* A store files the profile under this time, so each file of a series must have its own. */
static void add_span(struct pprof *pprof)
{
	const struct xp_profile *profile = pprof->hist->profile;
	struct xp_time_span span = span_of(profile->recording, profile->options.times);
	const uint64_t step = profile->options.time_quantum_ns;
	uint64_t start = profile->recording->env.clock.wall_ns;

	if (pprof->span.end && !profile->recording->last_sample_time &&
	    !profile->machine->objects.merged) {
		/* It stores no span, and whole steps would overstate its duration. */
		start = XP_MAX(start, time_of_day(pprof, XP_MAX(span.start, pprof->span.start)));
	} else if (pprof->span.end) {
		/* The span of a set lacks the steps of such members. */
		if (span.start - pprof->span.start >= step)
			span.start = pprof->span.start;
		start = time_of_day(pprof, span.start);
		if (pprof->span.end - span.end > step)
			span.end = pprof->span.end;
	}
	xp_proto_number(&pprof->out, TIME, start);
	if (span.end > span.start && span.end != UINT64_MAX)
		xp_proto_number(&pprof->out, DURATION, span.end - span.start);
}

static struct xp_error *write_gzipped(const struct xp_buf *bytes, const struct xp_output_file *file)
{
	gzFile zip = gzdopen(dup(fileno(file->stream)), "wb");
	const bool written = zip && gzfwrite(bytes->data, 1, bytes->size, zip) == bytes->size;

	if (gzclose(zip) != Z_OK || !written)
		return xp_error_os(errno, "cannot write %s", file->name);
	return NULL;
}

static struct xp_buf encode(struct xp_hist *hist, const struct xp_hist_event *event)
{
	struct pprof pprof = { .hist = hist, .span.start = UINT64_MAX };

	string_index(&pprof, "");
	add_description(&pprof, event);
	for (uint32_t index = 0; index < event->row_of_bucket.count; index++) {
		struct xp_bucket bucket;

		if (event->row_of_bucket.items[index] == XP_NOT_FOUND)
			continue;
		xp_profile_bucket(hist->profile, event->event->index, index, &bucket);
		add_sample(&pprof, &bucket);
	}
	add_mappings(&pprof);
	add_span(&pprof);
	XP_VEC_FOREACH(text, &pprof.strings.texts)
		xp_proto_bytes(&pprof.out, STRING, *text, strlen(*text));

	xp_strpool_deinit(&pprof.strings);
	xp_keyset_deinit(&pprof.locations);
	xp_keyset_deinit(&pprof.functions);
	xp_map_deinit(&pprof.mappings);
	return pprof.out;
}

/* A stack is repeated in each step in which it was sampled, so the steps are few. */
static uint64_t step_for(struct xp_time_span span)
{
	static const uint64_t seconds[] = { 10, 60, 600, 3600, 6 * 3600, 24 * 3600 };
	const uint64_t duration =
		span.end > span.start && span.end != UINT64_MAX ? span.end - span.start : 0;
	size_t i = 0;

	while (i + 1 < XP_ARRAY_SIZE(seconds) && duration > MOST_STEPS * seconds[i] * XP_NS_PER_SEC)
		i++;
	return seconds[i] * XP_NS_PER_SEC;
}

/* These add to the query's keys, which have the command already. */
static struct xp_error *prepare_labels(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_recording *recording = report->input.recording;
	struct xp_profile_options *summing = &report->profile_options;
	const bool has_cgroups = xp_succeeded(xp_facets_check(recording, XP_FACET(CGROUP)));
	const char *keys = has_cgroups ? "host,cgroup" : "host";

	XP_TRY(xp_query_set_fields(&report->query, &(struct xp_field_lists){ .fields = keys }));
	summing->facets |= xp_query_facets(&report->query);
	if (report->input.set && report->input.set->unclocked)
		xp_notice(
			notices,
			"%s does not say what time of day it was, so no sample has the label time",
			report->input.set->unclocked);
	if (!recording->env.clock.wall_ns ||
	    !xp_succeeded(xp_facets_check(recording, XP_FACET(TIME))))
		return NULL;
	summing->facets |= XP_FACET(TIME);
	summing->counts_waits_once = true;
	summing->time_quantum_ns =
		report->options->time_quantum_ns ?: step_for(span_of(recording, summing->times));
	return NULL;
}

static struct xp_error *write_pprof(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_hist_event *event = xp_report_single_event(report, notices);
	const char *path = report->options->output_path;
	XP_AUTO_OUTPUT_FILE struct xp_output_file file = { 0 };

	if (!event)
		return xp_error_new("there are no samples to write to %s", path);
	XP_TRY(xp_output_file_open(&file, path));
	XP_AUTO_BUF struct xp_buf message = encode(report->hist, event);

	XP_TRY(write_gzipped(&message, &file));
	return xp_output_file_commit(&file);
}

const struct xp_report_format xp_pprof_format = {
	.shape = XP_SHAPE_STACKS,
	.writes_file = true,
	.prepare = prepare_labels,
	.write = write_pprof,
};
