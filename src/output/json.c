#include "output/json.h"

#include <math.h>

#include "output/escape.h"
#include "xperf/base/digits.h"

enum {
	FLUSH_SIZE = 64 * 1024
};

struct xp_json xp_json_to_stream(FILE *stream)
{
	return (struct xp_json){ .stream = stream };
}

struct xp_json xp_json_to_buffer(struct xp_buf *buffer)
{
	return (struct xp_json){ .buffer = buffer };
}

struct xp_json xp_json_fragment(struct xp_buf *buffer)
{
	return (struct xp_json){ .buffer = buffer, .depth = 1 };
}

static struct xp_buf *text_of(struct xp_json *json)
{
	return json->buffer ?: &json->pending;
}

static void put_escaped(struct xp_buf *out, const char *text, size_t length)
{
	XP_AUTO_FREE char *terminated = xp_strndup(text, length);

	xp_escape_json(out, terminated);
}

/* Most strings need no escapes. Without this check, `script --json` takes 36% longer. */
static inline void put_string(struct xp_buf *out, const char *text, size_t length)
{
	char *copy = xp_buf_extend(out, length + 2);

	*copy++ = '"';
	for (size_t i = 0; i < length; i++) {
		const char byte = text[i];

		if (XP_UNLIKELY(byte < ' ' || byte > '~' || byte == '"' || byte == '\\')) {
			xp_buf_resize(out, out->size - length - 2);
			put_escaped(out, text, length);
			return;
		}
		copy[i] = byte;
	}
	copy[length] = '"';
}

struct xp_buf *xp_json_key(struct xp_json *json, const char *key)
{
	struct xp_buf *out = text_of(json);

	if (json->needs_comma)
		xp_buf_puts(out, ", ");
	json->needs_comma = true;
	if (!key)
		return out;
	put_string(out, key, strlen(key));
	if (json->spaced)
		xp_buf_puts(out, " ");
	xp_buf_puts(out, ": ");
	return out;
}

static inline void end_value(struct xp_json *json)
{
	json->needs_comma = json->depth > 0;
	if (!json->depth)
		xp_buf_puts(text_of(json), "\n");
	if (json->stream && (!json->depth || json->pending.size >= FLUSH_SIZE)) {
		fwrite(json->pending.data, 1, json->pending.size, json->stream);
		xp_buf_deinit(&json->pending);
	}
}

static inline void open_bracket(struct xp_json *json, const char *key, const char *bracket)
{
	xp_buf_puts(xp_json_key(json, key), bracket);
	json->needs_comma = false;
	json->depth++;
}

static inline void close_bracket(struct xp_json *json, const char *bracket)
{
	xp_buf_puts(text_of(json), bracket);
	json->depth--;
	end_value(json);
}

void xp_json_begin_object(struct xp_json *json, const char *key)
{
	open_bracket(json, key, "{");
}

void xp_json_end_object(struct xp_json *json)
{
	close_bracket(json, "}");
}

void xp_json_begin_array(struct xp_json *json, const char *key)
{
	open_bracket(json, key, "[");
}

void xp_json_end_array(struct xp_json *json)
{
	close_bracket(json, "]");
}

void xp_json_raw(struct xp_json *json, const char *key, const char *text)
{
	xp_buf_puts(xp_json_key(json, key), text);
	end_value(json);
}

void xp_json_text(struct xp_json *json, const char *key, const char *text, size_t length)
{
	put_string(xp_json_key(json, key), text, length);
	end_value(json);
}

void xp_json_string(struct xp_json *json, const char *key, const char *text)
{
	if (text)
		xp_json_text(json, key, text, strlen(text));
	else
		xp_json_raw(json, key, "null");
}

void xp_json_optional(struct xp_json *json, const char *key, const char *text)
{
	if (text)
		xp_json_string(json, key, text);
}

void xp_json_bytes(struct xp_json *json, const char *key, const uint8_t *bytes, size_t size)
{
	struct xp_buf *out = xp_json_key(json, key);

	xp_buf_puts(out, "\"");
	for (size_t i = 0; i < size; i++)
		xp_put_hex(out, bytes[i], 2, '0');
	xp_buf_puts(out, "\"");
	end_value(json);
}

void xp_json_u64(struct xp_json *json, const char *key, uint64_t value)
{
	xp_put_unsigned(xp_json_key(json, key), value, 0, ' ');
	end_value(json);
}

void xp_json_i64(struct xp_json *json, const char *key, int64_t value)
{
	xp_put_signed(xp_json_key(json, key), value, 0, ' ');
	end_value(json);
}

void xp_json_hex(struct xp_json *json, const char *key, uint64_t value)
{
	struct xp_buf *out = xp_json_key(json, key);

	xp_buf_puts(out, "\"0x");
	xp_put_hex(out, value, 0, ' ');
	xp_buf_puts(out, "\"");
	end_value(json);
}

/* Fifteen digits read best; seventeen are used where fewer would not give the value back. */
void xp_json_double(struct xp_json *json, const char *key, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.15g", value);
	if (strtod(text, NULL) != value)
		snprintf(text, sizeof(text), "%.17g", value);
	xp_json_raw(json, key, isfinite(value) ? text : "null");
}

void xp_json_fixed(struct xp_json *json, const char *key, double value, int decimals)
{
	if (isfinite(value))
		xp_buf_printf(xp_json_key(json, key), "%.*f", decimals, value);
	else
		xp_buf_puts(xp_json_key(json, key), "null");
	end_value(json);
}

void xp_json_bool(struct xp_json *json, const char *key, bool value)
{
	xp_json_raw(json, key, value ? "true" : "false");
}

void xp_json_splice(struct xp_json *json, const char *fragment, size_t size)
{
	if (size)
		xp_buf_append(xp_json_key(json, NULL), fragment, size);
}
