/* Small pieces of output that the parts of `script` share. Each appends to the buffer. */
#pragma once

#include "output/escape.h"
#include "xperf/base/digits.h"

/* Escaped, and filled up to the width on the left. */
void xp_put_name(struct xp_buf *out, const char *name, size_t width);
/* With six or nine decimals; the whole seconds are filled up to the width. */
void xp_put_seconds(struct xp_buf *out, uint64_t ns, size_t width, bool nanoseconds);
/* Two digits for each. */
void xp_put_hex_bytes(struct xp_buf *out, const uint8_t *bytes, size_t size);

/*
 * JSON without printf, and in pieces that can be kept. The buffer ends inside an object or array.
 * A key needs no escaping; it is NULL in an array.
 */
static inline void xp_put_key(struct xp_buf *out, const char *key)
{
	if (out->size && out->data[out->size - 1] != '{' && out->data[out->size - 1] != '[')
		xp_put(out, ", ");
	if (!key)
		return;
	xp_put(out, "\"");
	xp_put(out, key);
	xp_put(out, "\": ");
}

/* For a key that comes from the recording. */
void xp_put_foreign_key(struct xp_buf *out, const char *key);
/* NULL gives null. */
void xp_put_json_text(struct xp_buf *out, const char *key, const char *text);
void xp_put_json_number(struct xp_buf *out, const char *key, uint64_t value);
/* A pid, tid or CPU, of which XP_NO_ID is -1. */
void xp_put_json_id(struct xp_buf *out, const char *key, uint32_t id);
void xp_put_json_address(struct xp_buf *out, const char *key, uint64_t value);
void xp_put_json_bool(struct xp_buf *out, const char *key, bool value);
