/* A growable run of bytes, for text and binary data alike. A zeroed one is empty. */
#pragma once

#include <string.h>

#include "xperf/base/alloc.h"

struct xp_buf {
	char *data; /* NULL until first used; then followed by a NUL that size does not count */
	size_t size;
	size_t capacity;
};

void xp_buf_deinit(struct xp_buf *buf);
#define XP_AUTO_BUF XP_AUTO(xp_buf_deinit)

void xp_buf_grow(struct xp_buf *buf, size_t size);

/* Room for size more bytes, which count once xp_buf_resize() includes them. */
static inline XP_ALLOCATES void *xp_buf_reserve(struct xp_buf *buf, size_t size)
{
	if (XP_UNLIKELY(!buf->data || size >= buf->capacity - buf->size))
		xp_buf_grow(buf, size);
	return buf->data + buf->size;
}

/* Up to the reserved size. */
static inline void xp_buf_resize(struct xp_buf *buf, size_t size)
{
	buf->size = size;
	if (buf->data)
		buf->data[size] = '\0';
}

/* Adds size bytes for the caller to fill. */
static inline char *xp_buf_extend(struct xp_buf *buf, size_t size)
{
	char *start = xp_buf_reserve(buf, size);

	buf->size += size;
	start[size] = '\0';
	return start;
}

static inline void xp_buf_append(struct xp_buf *buf, const void *bytes, size_t size)
{
	if (size)
		memcpy(xp_buf_extend(buf, size), bytes, size);
}

static inline void xp_buf_repeat(struct xp_buf *buf, char byte, size_t count)
{
	memset(xp_buf_extend(buf, count), byte, count);
}

static inline void xp_buf_puts(struct xp_buf *buf, const char *text)
{
	xp_buf_append(buf, text, strlen(text));
}

XP_PRINTF(2) void xp_buf_printf(struct xp_buf *buf, const char *format, ...);
void xp_buf_u32(struct xp_buf *buf, uint32_t value);
void xp_buf_u64(struct xp_buf *buf, uint64_t value);
/* Drops bytes from the front. */
void xp_buf_consume(struct xp_buf *buf, size_t size);

XP_ALLOCATES const char *xp_buf_text(const struct xp_buf *buf);
/* Hands the bytes to the caller, who frees them, and leaves the buffer empty. */
XP_ALLOCATES char *xp_buf_take(struct xp_buf *buf);
