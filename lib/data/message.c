#include "xperf/data/message.h"

/* "xperfmsg" in a little-endian file. perf's own kinds are 0 to 3. */
#define MESSAGE_KIND UINT64_C(0x67736d6672657078)

struct part {
	uint64_t kind;
	uint64_t event_id; /* 0, which perf takes for the first event */
	uint16_t topic, version;
	uint32_t size, offset, total;
};

#define LONGEST_PART (XP_RECORD_MAX_SIZE - sizeof(struct xp_record) - sizeof(struct part))

void xp_message_encode(struct xp_buf *out, const struct xp_message *message)
{
	struct part part = { .kind = MESSAGE_KIND,
			     .topic = message->topic,
			     .version = message->version,
			     .total = (uint32_t)message->size };

	do {
		const size_t start = xp_record_begin(out, XP_RECORD_EVENT_UPDATE, 0);

		part.size = (uint32_t)XP_MIN(part.total - part.offset, LONGEST_PART);
		xp_buf_append(out, &part, sizeof(part));
		if (part.size)
			xp_buf_append(out, (const char *)message->bytes + part.offset, part.size);
		xp_record_end(out, start);
		part.offset += part.size;
	} while (part.offset < part.total);
}

/* NULL if the record is no part of a message. */
static const void *decode_part(const struct xp_record *record, struct part *part)
{
	struct xp_cursor body = xp_record_body(record);

	if (record->type != XP_RECORD_EVENT_UPDATE)
		return NULL;
	xp_cursor_read(&body, part, sizeof(*part));

	const void *bytes = xp_cursor_bytes(&body, part->size);

	return body.overrun || part->kind != MESSAGE_KIND || part->total > XP_MESSAGE_MAX_SIZE
		       ? NULL
		       : bytes;
}

bool xp_message_peek(const struct xp_record *record, struct xp_message *out)
{
	struct part part;
	const void *bytes = decode_part(record, &part);

	if (!bytes || part.offset || part.size != part.total)
		return false;
	*out = (struct xp_message){ part.topic, part.version, bytes, part.size };
	return true;
}

uint16_t xp_message_topic_of(const struct xp_record *record)
{
	struct part part;

	return decode_part(record, &part) ? part.topic : 0;
}

bool xp_message_decode(struct xp_message_joiner *joiner, const struct xp_record *record,
		       struct xp_message *out)
{
	struct part part;
	const void *bytes = decode_part(record, &part);

	if (!bytes)
		return false;
	if (!part.offset)
		xp_buf_resize(&joiner->parts, 0);
	if (part.offset != joiner->parts.size || part.offset > part.total)
		return false;
	xp_buf_append(&joiner->parts, bytes, part.size);
	*out = (struct xp_message){ part.topic, part.version, joiner->parts.data, part.total };
	return joiner->parts.size == part.total;
}
