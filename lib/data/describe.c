#include "describe.h"

#define METHOD_ZSTD 1

static bool put_feature(const struct xp_description *description, enum xp_feature feature,
			struct xp_buf *out)
{
	const uint32_t compression[] = { 0, METHOD_ZSTD, description->compression_level,
					 description->compression_ratio, XP_LARGEST_EXPANSION };

	if (feature == XP_FEATURE_BUILD_ID && description->more_binaries.size) {
		xp_feature_write(description->recording, feature, out);
		xp_buf_append(out, description->more_binaries.data,
			      description->more_binaries.size);
		return true;
	}
	if (feature != XP_FEATURE_COMPRESSED || !description->compression_level)
		return xp_feature_write(description->recording, feature, out);
	xp_buf_append(out, compression, sizeof(compression));
	return true;
}

void xp_describe_mark(enum xp_message_topic topic, struct xp_buf *out)
{
	xp_message_encode(out,
			  &(struct xp_message){ .topic = topic, .version = XP_FRAMING_VERSION });
}

static void put_feature_message(const struct xp_description *description, enum xp_feature feature,
				struct xp_buf *out)
{
	XP_AUTO_BUF struct xp_buf body = { 0 };

	xp_buf_u64(&body, feature);
	if (put_feature(description, feature, &body))
		xp_message_encode(out, &(struct xp_message){ XP_MESSAGE_FEATURE, XP_FRAMING_VERSION,
							     body.data, body.size });
}

/* A report chooses its columns from the first batch, so the definitions come at once. */
static void put_opening(const struct xp_recording *recording, struct xp_buf *out)
{
	xp_describe_mark(XP_MESSAGE_BEGIN, out);
	XP_VEC_FOREACH(metric, &recording->metrics)
		xp_message_encode(out, &(struct xp_message){ XP_MESSAGE_METRIC,
							     XP_METRIC_MESSAGE_VERSION, *metric,
							     strlen(*metric) });
	xp_file_log_encode_series(&recording->file_log, out);
}

static void put_ids(const struct xp_recorded_event *event, struct xp_buf *out)
{
	xp_buf_append(out, event->ids.items, event->ids.count * sizeof(uint64_t));
}

/* perf takes names from these where there are no features: in a pipe, and after a kill. */
static void put_name_updates(const struct xp_recording *recording, struct xp_buf *out)
{
	XP_VEC_FOREACH(event, &recording->events) {
		if (!(*event)->ids.count)
			continue;

		const size_t start = xp_record_begin(out, XP_RECORD_EVENT_UPDATE, 0);

		xp_buf_u64(out, XP_UPDATE_NAME);
		xp_buf_u64(out, (*event)->ids.items[0]);
		xp_buf_append(out, (*event)->name, strlen((*event)->name) + 1);
		xp_record_end(out, start);
	}
}

void xp_describe_file_start(struct xp_description *description, struct xp_buf *out)
{
	const struct xp_recording *recording = description->recording;
	struct xp_file_header *header = &description->header;
	struct xp_section ids = { .offset = sizeof(*header) };

	*header = (struct xp_file_header){ .start = { XP_FILE_MAGIC, sizeof(*header) },
					   .attr_entry_size = XP_ATTR_SIZE_PORTABLE + sizeof(ids) };
	xp_buf_repeat(out, 0, sizeof(*header));
	XP_VEC_FOREACH(event, &recording->events)
		put_ids(*event, out);
	header->attrs.offset = out->size;
	XP_VEC_FOREACH(event, &recording->events) {
		ids.offset += ids.size;
		ids.size = (*event)->ids.count * sizeof(uint64_t);
		xp_attr_put(out, &(*event)->attr);
		xp_buf_append(out, &ids, sizeof(ids));
	}
	header->attrs.size = out->size - header->attrs.offset;
	header->data.offset = out->size;
	memcpy(out->data, header, sizeof(*header));

	put_opening(recording, out);
	put_name_updates(recording, out);
	for (enum xp_feature feature = XP_FEATURE_BUILD_ID; feature < XP_FEATURE_PORTABLE_END;
	     feature++)
		put_feature_message(description, feature, out);
	put_feature_message(description, XP_FEATURE_TRACING_DATA, out);
}

void xp_describe_file_end(struct xp_description *description, struct xp_buf *out)
{
	struct xp_file_header *header = &description->header;
	XP_AUTO_BUF struct xp_buf payloads = { 0 };
	struct xp_section sections[XP_FEATURE_PORTABLE_END];
	size_t count = 0;

	for (enum xp_feature feature = XP_FEATURE_TRACING_DATA; feature < XP_FEATURE_PORTABLE_END;
	     feature++) {
		const size_t start = payloads.size;

		if (!put_feature(description, feature, &payloads))
			continue;
		xp_bit_set(header->features, feature);
		sections[count++] = (struct xp_section){ start, payloads.size - start };
	}
	for (size_t i = 0; i < count; i++)
		sections[i].offset +=
			header->data.offset + header->data.size + count * sizeof(*sections);
	xp_buf_append(out, sections, count * sizeof(*sections));
	xp_buf_append(out, payloads.data, payloads.size);
}

static void put_feature_record(const struct xp_description *description, enum xp_feature feature,
			       struct xp_buf *out)
{
	const size_t start = xp_record_begin(out, XP_RECORD_FEATURE, 0);

	xp_buf_u64(out, feature);
	if (feature != XP_FEATURE_PORTABLE_END && !put_feature(description, feature, out))
		xp_buf_resize(out, start);
	else if (!xp_record_end(out, start))
		put_feature_message(description, feature, out);
}

static void put_tracing_data_record(const struct xp_buf *data, struct xp_buf *out)
{
	const size_t size = xp_align_up(data->size, sizeof(uint64_t));
	const size_t start = xp_record_begin(out, XP_RECORD_TRACING_DATA, 0);

	xp_buf_u32(out, (uint32_t)size);
	xp_record_end(out, start);
	xp_buf_append(out, data->data, data->size);
	xp_buf_repeat(out, 0, size - data->size);
}

struct xp_error *xp_describe_pipe_start(struct xp_description *description, struct xp_buf *out)
{
	const struct xp_recording *recording = description->recording;
	const struct xp_pipe_header header = { XP_FILE_MAGIC, sizeof(header) };

	xp_buf_append(out, &header, sizeof(header));
	XP_VEC_FOREACH(event, &recording->events) {
		const size_t start = xp_record_begin(out, XP_RECORD_ATTR, 0);

		xp_attr_put(out, &(*event)->attr);
		put_ids(*event, out);
		if (!xp_record_end(out, start))
			return xp_error_remedy(xp_error_new("%s is open %zu times, which is more "
							    "than a pipe can describe",
							    (*event)->name, (*event)->ids.count),
					       "record to a file, or fewer threads or CPUs");
	}
	put_opening(recording, out);
	for (enum xp_feature feature = XP_FEATURE_HOSTNAME; feature <= XP_FEATURE_PORTABLE_END;
	     feature++)
		put_feature_record(description, feature, out);
	if (recording->tracing_data.size)
		put_tracing_data_record(&recording->tracing_data, out);
	put_name_updates(recording, out);
	xp_describe_pipe_binaries(description, out);
	return NULL;
}

void xp_describe_pipe_binaries(struct xp_description *description, struct xp_buf *out)
{
	const struct xp_recording *recording = description->recording;

	while (description->binaries_sent < recording->binaries.count)
		xp_build_id_write(&recording->binaries.items[description->binaries_sent++], out);
}

bool xp_describes(const struct xp_description *description, const struct xp_record *record)
{
	struct xp_cursor body = xp_record_body(record);

	switch (xp_message_topic_of(record)) {
	case XP_MESSAGE_BEGIN:
	case XP_MESSAGE_END:
	case XP_MESSAGE_FEATURE:
	case XP_MESSAGE_METRIC:
	case XP_MESSAGE_SERIES:
		return true;
	default:
		break;
	}
	/* A name that comes later may be a better one. */
	if (record->type == XP_RECORD_EVENT_UPDATE)
		return !description->is_under_way && xp_cursor_u64(&body) == XP_UPDATE_NAME;
	return record->type == XP_RECORD_ATTR || record->type == XP_RECORD_FEATURE ||
	       record->type == XP_RECORD_BUILD_ID;
}
