/*
 * The JSON writer. It places the commas, and each outermost value takes one line. The key is NULL
 * inside an array and at the top. Integers and strings avoid printf, as `script` writes millions.
 */
#pragma once

#include <stdio.h>

#include "xperf/base/buf.h"

struct xp_json {
	FILE *stream;
	struct xp_buf *buffer; /* in place of a stream */
	bool spaced;	       /* "key" : value, as perf stat writes it */
	bool needs_comma;
	uint32_t depth;
	struct xp_buf pending; /* for the stream; released when the outermost value ends */
};

struct xp_json xp_json_to_stream(FILE *stream);
/* Appends to the buffer. */
struct xp_json xp_json_to_buffer(struct xp_buf *buffer);
/* Appends members or elements without their brackets, to be kept for xp_json_splice(). */
struct xp_json xp_json_fragment(struct xp_buf *buffer);

void xp_json_begin_object(struct xp_json *json, const char *key);
void xp_json_end_object(struct xp_json *json);
void xp_json_begin_array(struct xp_json *json, const char *key);
void xp_json_end_array(struct xp_json *json);

/* NULL gives null. */
void xp_json_string(struct xp_json *json, const char *key, const char *text);
/* NULL leaves the member out. */
void xp_json_optional(struct xp_json *json, const char *key, const char *text);
/* A string that need not end in a NUL. */
void xp_json_text(struct xp_json *json, const char *key, const char *text, size_t length);
/* A string with two hexadecimal digits for each. */
void xp_json_bytes(struct xp_json *json, const char *key, const uint8_t *bytes, size_t size);
void xp_json_u64(struct xp_json *json, const char *key, uint64_t value);
void xp_json_i64(struct xp_json *json, const char *key, int64_t value);
/* A string such as "0x1f". */
void xp_json_hex(struct xp_json *json, const char *key, uint64_t value);
/* What is not finite gives null. */
void xp_json_double(struct xp_json *json, const char *key, double value);
void xp_json_fixed(struct xp_json *json, const char *key, double value, int decimals);
void xp_json_bool(struct xp_json *json, const char *key, bool value);
/* The text is a JSON value already. */
void xp_json_raw(struct xp_json *json, const char *key, const char *text);
/* Inside an object or array: adds what a fragment's writer wrote, which may be nothing. */
void xp_json_splice(struct xp_json *json, const char *fragment, size_t size);
/* Inside an object or array: writes the key. The caller appends one value to the result. */
struct xp_buf *xp_json_key(struct xp_json *json, const char *key);
