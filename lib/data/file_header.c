#include "file_header.h"

#include <inttypes.h>

#include "feature.h"
#include "xperf/data/stream.h"

static const struct {
	const char *magic;
	const char *what;
	const char *remedy;
} foreign_formats[] = {
	{ "2ELIFREP", "from a big-endian machine", "read it with perf" },
	{ "PERFFILE", "in the first perf.data format (magic PERFFILE), of perf 3.2 or older",
	  "read it with perf" },
	{ "ELIFFREP", "in the first perf.data format, from a big-endian machine",
	  "read it with perf" },
	{ "\x1f\x8b", "compressed with gzip", "unpack it, or pipe it through zcat" },
	{ "\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it, or pipe it through zstdcat" },
	{ "\xfd"
	  "7zXZ",
	  "compressed with xz", "unpack it, or pipe it through xzcat" },
	{ "BZh", "compressed with bzip2", "unpack it, or pipe it through bzcat" },
};

static bool starts_with(struct xp_cursor bytes, const char *magic)
{
	return bytes.left >= strlen(magic) && memcmp(bytes.at, magic, strlen(magic)) == 0;
}

static struct xp_error *check_magic(const char *name, struct xp_cursor start)
{
	if (!start.left)
		return xp_error_new("%s is empty", name);
	for (size_t i = 0; i < XP_ARRAY_SIZE(foreign_formats); i++)
		if (starts_with(start, foreign_formats[i].magic))
			return xp_error_remedy(xp_error_new("%s is %s, which xperf does not read",
							    name, foreign_formats[i].what),
					       "%s", foreign_formats[i].remedy);
	if (!starts_with(start, XP_FILE_MAGIC))
		return xp_error_new("%s is not a perf.data recording", name);
	return NULL;
}

static struct xp_error *bad_header(const struct xp_data_file *file, const char *part)
{
	return xp_error_new("%s is cut short or damaged in its %s", file->name, part);
}

static struct xp_error *read_events(struct xp_recording *recording, const struct xp_data_file *file,
				    const struct xp_file_header *header)
{
	struct xp_cursor attrs =
		xp_data_file_section(file, header->attrs.offset, header->attrs.size);
	uint64_t id_bytes = 0;

	if (attrs.overrun ||
	    header->attr_entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct xp_section))
		return bad_header(file, "list of events");
	while (attrs.left) {
		const struct xp_attr attr =
			xp_attr_take(&attrs, header->attr_entry_size - sizeof(struct xp_section));
		struct xp_section section;

		xp_cursor_read(&attrs, &section, sizeof(section));

		struct xp_cursor ids = xp_data_file_section(file, section.offset, section.size);

		/* Lists that overlap could make a small file stand for any number of ids. */
		id_bytes += ids.left;
		if (attrs.overrun || ids.overrun || id_bytes > file->size)
			return bad_header(file, "list of events");

		if (recording->events.count == XP_MOST_EVENTS)
			return xp_error_new("%s has more than %d events", file->name,
					    XP_MOST_EVENTS);

		struct xp_recorded_event *event = xp_recording_add_event(recording, &attr, NULL);

		if (!xp_event_is_distinct(recording, event))
			return xp_error_new(
				"%s has several events, and its samples do not say which "
				"is theirs",
				file->name);
		while (ids.left >= sizeof(uint64_t))
			xp_recording_add_id(recording, event, xp_cursor_u64(&ids));
	}
	return NULL;
}

static void read_features(struct xp_recording *recording, const struct xp_data_file *file,
			  const struct xp_file_header *header)
{
	struct xp_cursor table = xp_data_file_section(file, file->end, file->size - file->end);

	for (uint64_t bit = 0; bit < XP_FEATURE_BITS; bit++) {
		struct xp_section section;

		if (!xp_bit_is_set(header->features, bit))
			continue;
		xp_cursor_read(&table, &section, sizeof(section));

		const struct xp_cursor payload =
			xp_data_file_section(file, section.offset, section.size);

		if (table.overrun || (payload.overrun && section.size))
			xp_recording_mark_incomplete(recording,
						     "the description after its records is cut");
		else
			xp_feature_read(recording, bit, xp_cursor_over(payload.at, payload.left));
	}
}

static bool has_features(const struct xp_file_header *header)
{
	static const uint64_t none[XP_ARRAY_SIZE(header->features)];

	return memcmp(header->features, none, sizeof(none)) != 0;
}

static bool starts_with_begin_mark(const struct xp_data_file *file)
{
	const struct xp_cursor data = xp_data_file_peek(file);
	const struct xp_batch all = { .bytes = data.at, .size = data.left };
	const struct xp_record *record = xp_batch_record(&all, 0);
	struct xp_message_joiner joiner = { 0 };
	struct xp_message message;
	const bool found = record && xp_message_decode(&joiner, record, &message) &&
			   message.topic == XP_MESSAGE_BEGIN;

	xp_buf_deinit(&joiner.parts);
	return found;
}

/* Until it finishes, perf leaves the data size at 0, and xperf leaves the features empty. */
static void locate_records(struct xp_recording *recording, struct xp_data_file *file,
			   const struct xp_file_header *header, bool *unfinished)
{
	const uint64_t present = file->size - header->data.offset;

	file->at = header->data.offset;
	if (!header->data.size || (!has_features(header) && starts_with_begin_mark(file))) {
		*unfinished = true;
		xp_recording_mark_incomplete(recording, "its recorder did not finish it");
	} else if (header->data.size > present) {
		xp_recording_mark_incomplete(recording,
					     "it has %" PRIu64 " of %" PRIu64
					     " bytes of records, and no build-ids",
					     present, header->data.size);
	} else {
		file->end = file->at + header->data.size;
		read_features(recording, file, header);
	}
	recording->file.data_offset = file->at;
	recording->file.data_size = file->end - file->at;
}

static struct xp_error *read_file_header(struct xp_recording *recording, struct xp_data_file *file,
					 bool *unfinished)
{
	struct xp_cursor whole = xp_data_file_peek(file);
	struct xp_file_header header;

	xp_cursor_read(&whole, &header, sizeof(header));
	if (whole.overrun || header.start.size < sizeof(header) ||
	    header.data.offset < sizeof(header) || header.data.offset > file->size)
		return bad_header(file, "header");
	XP_TRY(read_events(recording, file, &header));
	locate_records(recording, file, &header, unfinished);
	return NULL;
}

struct xp_error *xp_file_header_read(struct xp_data_file *file, struct xp_recording *recording,
				     bool *unfinished)
{
	struct xp_pipe_header header;

	XP_TRY(xp_data_file_fill(file, sizeof(header)));

	struct xp_cursor start = xp_data_file_peek(file);

	XP_TRY(check_magic(file->name, start));
	xp_cursor_read(&start, &header, sizeof(header));
	if (start.overrun)
		return bad_header(file, "header");
	recording->file.modified = file->modified.tv_sec;
	recording->file.modified_nsec = file->modified.tv_nsec;
	if (header.size == sizeof(header)) {
		recording->file.pipe = true;
		xp_data_file_consume(file, sizeof(header));
		return NULL;
	}
	if (!file->map)
		XP_TRY(xp_data_file_spool(file));
	return read_file_header(recording, file, unfinished);
}
