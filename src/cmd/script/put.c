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
