/*
 * Reads foreign bytes, in this machine's byte order and at any alignment. A read past the end
 * yields zeros or an empty string and sets `overrun`, which stays set: decode a whole structure,
 * then check once.
 */
#pragma once

#include <string.h>

#include "xperf/base/compiler.h"

struct xp_cursor {
	const uint8_t *at;
	size_t left;
	bool overrun;
};

static inline struct xp_cursor xp_cursor_over(const void *bytes, size_t size)
{
	return (struct xp_cursor){ .at = bytes, .left = size };
}

/* Steps over size bytes and returns their start, or NULL if they are not all there. */
static inline const void *xp_cursor_bytes(struct xp_cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->at;

	if (XP_UNLIKELY(size > cursor->left)) {
		cursor->overrun = true;
		cursor->left = 0;
		return NULL;
	}
	if (size) {
		cursor->at += size;
		cursor->left -= size;
	}
	return start;
}

/* A cursor over what lies past the offset. */
static inline struct xp_cursor xp_cursor_from(struct xp_cursor cursor, uint64_t offset)
{
	xp_cursor_bytes(&cursor, offset);
	return cursor;
}

static inline const void *xp_cursor_array(struct xp_cursor *cursor, uint64_t count, size_t size)
{
	uint64_t total;

	return xp_cursor_bytes(cursor,
			       __builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
}

static inline void xp_cursor_read(struct xp_cursor *cursor, void *out, size_t size)
{
	const void *bytes = xp_cursor_bytes(cursor, size);

	if (XP_LIKELY(bytes))
		memcpy(out, bytes, size);
	else
		memset(out, 0, size);
}

#define XP_CURSOR_READER(name, type)                           \
	static inline type name(struct xp_cursor *cursor)      \
	{                                                      \
		type value;                                    \
		xp_cursor_read(cursor, &value, sizeof(value)); \
		return value;                                  \
	}
XP_CURSOR_READER(xp_cursor_u8, uint8_t)
XP_CURSOR_READER(xp_cursor_u16, uint16_t)
XP_CURSOR_READER(xp_cursor_u32, uint32_t)
XP_CURSOR_READER(xp_cursor_u64, uint64_t)

/* Steps over size bytes and returns a cursor over just those. */
static inline struct xp_cursor xp_cursor_part(struct xp_cursor *cursor, uint64_t size)
{
	const void *bytes = xp_cursor_bytes(cursor, size);

	return (struct xp_cursor){ .at = bytes,
				   .left = bytes ? size : 0,
				   .overrun = cursor->overrun };
}

/* Steps over a string and its NUL. */
static inline const char *xp_cursor_string(struct xp_cursor *cursor)
{
	const size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
	const char *text = xp_cursor_bytes(cursor, length + 1);

	return text ? text : "";
}

/* For bytes whose bounds were checked already. */
static inline uint64_t xp_load_u64(const void *bytes)
{
	uint64_t value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

static inline uint32_t xp_load_u32(const void *bytes)
{
	uint32_t value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}
