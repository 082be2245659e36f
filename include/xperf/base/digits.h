/* Appends to a buffer without printf, for output that runs to millions of lines. */
#pragma once

#include <string.h>

#include "xperf/base/buf.h"

static inline void xp_put_bytes(struct xp_buf *buf, const void *bytes, size_t size)
{
	memcpy(xp_buf_extend(buf, size), bytes, size);
}

/* For a literal, whose length the compiler knows. */
static inline void xp_put(struct xp_buf *buf, const char *text)
{
	xp_put_bytes(buf, text, strlen(text));
}

/* These fill up to the width on the left. */
void xp_put_unsigned(struct xp_buf *buf, uint64_t value, size_t width, char fill);
void xp_put_hex(struct xp_buf *buf, uint64_t value, size_t width, char fill);
void xp_put_signed(struct xp_buf *buf, int64_t value, size_t width, char fill);
