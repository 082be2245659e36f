/*
 * xperf's own data, carried in EVENT_UPDATE records that perf skips. A long message is split over
 * several records. Documentation/file-format.md has the layout.
 */
#pragma once

#include "xperf/data/record.h"

/* These numbers are in files: never reuse one. */
enum xp_message_topic {
	XP_MESSAGE_BEGIN = 1,	 /* an end mark is to come */
	XP_MESSAGE_END = 2,	 /* the recorder finished */
	XP_MESSAGE_FEATURE = 3,	 /* an early copy of a feature, for a file that is never finished */
	XP_MESSAGE_SYMBOLS = 4,	 /* of one binary; or, empty, that some are to come */
	XP_MESSAGE_METRIC = 8,	 /* the definition of a recorded metric */
	XP_MESSAGE_SERIES = 9,	 /* a file that is polled */
	XP_MESSAGE_POLL = 10,	 /* a reading of each of those */
	XP_MESSAGE_RECORDS = 16, /* how many the kernel has had for the rings */
	XP_MESSAGE_OMISSION = 17,    /* a part of the target was not measured */
	XP_MESSAGE_CMDLINE = 48,     /* of one process */
	XP_MESSAGE_COUNT_SETUP = 24, /* what `stat record` counts, and how */
	XP_MESSAGE_READINGS = 25,    /* of its files and tool events */
};

#define XP_METRIC_MESSAGE_VERSION 1
#define XP_MESSAGE_MAX_SIZE (UINT32_C(1) << 30)

struct xp_message {
	uint16_t topic;
	uint16_t version; /* of the topic's layout; a reader skips what it does not know */
	const void *bytes;
	size_t size;
};

void xp_message_encode(struct xp_buf *out, const struct xp_message *message);

/* Takes any record. True if it holds a whole message, which then points into it. */
bool xp_message_peek(const struct xp_record *record, struct xp_message *out);
/* The topic of the message that the record is a part of; 0 for any other record. */
uint16_t xp_message_topic_of(const struct xp_record *record);

/* Joins the parts of messages. A zeroed one is empty; release it with xp_buf_deinit(&parts). */
struct xp_message_joiner {
	struct xp_buf parts;
};

/* Takes any record. True if it completes a message, which lasts until the next call. */
bool xp_message_decode(struct xp_message_joiner *joiner, const struct xp_record *record,
		       struct xp_message *out);
