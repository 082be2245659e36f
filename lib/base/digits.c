#include "xperf/base/digits.h"

static size_t decimal_length(uint64_t value)
{
	size_t length = 1;

	for (; value >= 10000; value /= 10000)
		length += 4;
	return length + (value >= 10) + (value >= 100) + (value >= 1000);
}

/* Returns the end of the room for the digits. */
static char *make_room(struct xp_buf *buf, size_t length, size_t width, char fill)
{
	const size_t size = XP_MAX(length, width);
	char *start = xp_buf_extend(buf, size);

	if (size > length)
		memset(start, fill, size - length);
	return start + size;
}

void xp_put_unsigned(struct xp_buf *buf, uint64_t value, size_t width, char fill)
{
	char *end = make_room(buf, decimal_length(value), width, fill);

	do
		*--end = (char)('0' + value % 10);
	while (value /= 10);
}

void xp_put_hex(struct xp_buf *buf, uint64_t value, size_t width, char fill)
{
	char *end = make_room(buf, (size_t)(67 - __builtin_clzll(value | 1)) / 4, width, fill);

	do
		*--end = "0123456789abcdef"[value & 15];
	while (value >>= 4);
}

void xp_put_signed(struct xp_buf *buf, int64_t value, size_t width, char fill)
{
	if (value >= 0) {
		xp_put_unsigned(buf, (uint64_t)value, width, fill);
		return;
	}
	const uint64_t magnitude = -(uint64_t)value;
	const size_t length = decimal_length(magnitude);
	const size_t spare = width > length + 1 ? width - length - 1 : 0;

	/* Zeros follow the sign, and blanks precede it. */
	xp_buf_repeat(buf, fill, fill == '0' ? 0 : spare);
	xp_buf_puts(buf, "-");
	xp_put_unsigned(buf, magnitude, fill == '0' ? length + spare : 0, fill);
}
