/* The fixed parts of a perf.data file. */
#pragma once

#include "xperf/data/recording.h"

#define XP_FILE_MAGIC "PERFILE2"

struct xp_section {
	uint64_t offset, size;
};

struct xp_pipe_header {
	char magic[8];
	uint64_t size;
};

struct xp_file_header {
	struct xp_pipe_header start;
	uint64_t attr_entry_size; /* an attribute, then the section of its ids */
	struct xp_section attrs, data, unused;
	uint64_t features[XP_FEATURE_BITS / 64];
};

/* Kinds of EVENT_UPDATE. */
enum {
	XP_UPDATE_UNIT,
	XP_UPDATE_SCALE,
	XP_UPDATE_NAME,
};

/* Of XP_MESSAGE_BEGIN, XP_MESSAGE_END and XP_MESSAGE_FEATURE. */
#define XP_FRAMING_VERSION 1

static inline bool xp_bit_is_set(const uint64_t *bits, uint64_t bit)
{
	return bits[bit / 64] >> bit % 64 & 1;
}

static inline void xp_bit_set(uint64_t *bits, uint64_t bit)
{
	bits[bit / 64] |= UINT64_C(1) << bit % 64;
}

/* An attribute of any stored size: what is missing is 0, and what is newer is left out. */
static inline struct xp_attr xp_attr_take(struct xp_cursor *cursor, uint64_t size)
{
	const void *bytes = xp_cursor_bytes(cursor, size);
	struct xp_attr attr = { 0 };

	if (bytes)
		memcpy(&attr, bytes, XP_MIN(size, sizeof(attr)));
	return attr;
}

/* perf 6.1 refuses a file with larger attributes. */
static inline void xp_attr_put(struct xp_buf *out, const struct xp_attr *attr)
{
	struct xp_attr stored = *attr;

	stored.size = XP_ATTR_SIZE_PORTABLE;
	xp_buf_append(out, &stored, stored.size);
}

/* A recording with more is refused. */
#define XP_MOST_EVENTS 16384
