#include "cmd/script/put.h"

void xp_put_name(struct xp_buf *out, const char *name, size_t width)
{
	const size_t start = out->size;

	xp_escape_terminal(out, name);
	const size_t size = out->size - start;

	if (size >= width)
		return;
	xp_buf_extend(out, width - size);
	memmove(out->data + start + width - size, out->data + start, size);
	memset(out->data + start, ' ', width - size);
}

void xp_put_seconds(struct xp_buf *out, uint64_t ns, size_t width, bool nanoseconds)
{
	xp_put_unsigned(out, ns / XP_NS_PER_SEC, width, ' ');
	xp_put(out, ".");
	if (nanoseconds)
		xp_put_unsigned(out, ns % XP_NS_PER_SEC, 9, '0');
	else
		xp_put_unsigned(out, ns % XP_NS_PER_SEC / 1000, 6, '0');
}

void xp_put_hex_bytes(struct xp_buf *out, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		xp_put_hex(out, bytes[i], 2, '0');
}

void xp_put_foreign_key(struct xp_buf *out, const char *key)
{
	xp_put_json_text(out, NULL, key);
	xp_put(out, ": ");
}

void xp_put_json_text(struct xp_buf *out, const char *key, const char *text)
{
	xp_put_key(out, key);
	if (text)
		xp_escape_json(out, text);
	else
		xp_put(out, "null");
}

void xp_put_json_number(struct xp_buf *out, const char *key, uint64_t value)
{
	xp_put_key(out, key);
	xp_put_unsigned(out, value, 0, ' ');
}

void xp_put_json_id(struct xp_buf *out, const char *key, uint32_t id)
{
	xp_put_key(out, key);
	xp_put_signed(out, (int32_t)id, 0, ' ');
}

void xp_put_json_address(struct xp_buf *out, const char *key, uint64_t value)
{
	xp_put_key(out, key);
	xp_put(out, "\"0x");
	xp_put_hex(out, value, 0, ' ');
	xp_put(out, "\"");
}

void xp_put_json_bool(struct xp_buf *out, const char *key, bool value)
{
	xp_put_key(out, key);
	xp_put(out, value ? "true" : "false");
}
