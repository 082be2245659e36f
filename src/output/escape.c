#include "output/escape.h"

#include <ctype.h>
#include <locale.h>
#include <wchar.h>

#include "xperf/base/text.h"

static bool is_printable_ascii(char byte)
{
	return byte >= ' ' && byte <= '~';
}

static bool steers_terminal(uint32_t code_point)
{
	return code_point < ' ' || (code_point >= 0x7f && code_point <= 0x9f) ||
	       (code_point >= 0x2028 && code_point <= 0x202e) ||
	       (code_point >= 0x2066 && code_point <= 0x2069);
}

static void escape_controls(struct xp_buf *out, const char *text, const char *kept_controls)
{
	for (;;) {
		size_t plain = 0;
		uint32_t code_point;

		while (is_printable_ascii(text[plain]))
			plain++;
		xp_buf_append(out, text, plain);
		text += plain;
		if (!*text)
			return;
		size_t length = xp_utf8_decode(text, &code_point);

		if (length && (!steers_terminal(code_point) || strchr(kept_controls, *text))) {
			xp_buf_append(out, text, length);
		} else {
			xp_buf_printf(out, "\\x%02x", (uint8_t)*text);
			length = 1;
		}
		text += length;
	}
}

void xp_escape_terminal(struct xp_buf *out, const char *text)
{
	escape_controls(out, text, "");
}

void xp_escape_csv(struct xp_buf *out, const char *text, const char *separator)
{
	XP_AUTO_BUF struct xp_buf escaped = { 0 };

	escape_controls(&escaped, text, "\t\n");
	text = xp_buf_text(&escaped);
	if (!strpbrk(text, "\"\n") && !(*separator && strstr(text, separator))) {
		xp_buf_puts(out, text);
		return;
	}
	xp_buf_puts(out, "\"");
	for (; *text; text++)
		xp_buf_repeat(out, *text, *text == '"' ? 2 : 1);
	xp_buf_puts(out, "\"");
}

void xp_escape_label(struct xp_buf *out, const char *text)
{
	XP_AUTO_BUF struct xp_buf escaped = { 0 };

	escape_controls(&escaped, text, "\n");
	xp_buf_puts(out, "\"");
	for (text = xp_buf_text(&escaped); *text; text++) {
		if (strchr("\\\"\n", *text))
			xp_buf_puts(out, "\\");
		xp_buf_append(out, *text == '\n' ? "n" : text, 1);
	}
	xp_buf_puts(out, "\"");
}

void xp_escape_markdown(struct xp_buf *out, const char *text)
{
	XP_AUTO_FREE char *plain = xp_escaped(text);

	for (const char *at = plain; *at; at++) {
		const bool joins_words = *at == '_' && at > plain &&
					 isalnum((unsigned char)at[-1]) &&
					 isalnum((unsigned char)at[1]);

		if (strchr("\\`*_[]<>|&~$#@:", *at) && !joins_words)
			xp_buf_puts(out, "\\");
		xp_buf_append(out, at, 1);
	}
}

void xp_escape_json(struct xp_buf *out, const char *text)
{
	xp_buf_puts(out, "\"");
	for (;;) {
		size_t plain = 0;
		uint32_t code_point;

		while (is_printable_ascii(text[plain]) && text[plain] != '"' && text[plain] != '\\')
			plain++;
		xp_buf_append(out, text, plain);
		text += plain;
		if (!*text)
			break;
		const size_t length = xp_utf8_decode(text, &code_point);

		if (!length)
			xp_buf_printf(out, "\\\\x%02x", (uint8_t)*text);
		else if (*text == '"' || *text == '\\')
			xp_buf_printf(out, "\\%c", *text);
		else if (steers_terminal(code_point))
			xp_buf_printf(out, "\\u%04x", code_point);
		else
			xp_buf_append(out, text, length);
		text += XP_MAX(length, 1);
	}
	xp_buf_puts(out, "\"");
}

/* Output is UTF-8 whatever the user's locale, so widths come from a UTF-8 one, loaded on demand. */
static size_t character_width(uint32_t code_point)
{
	static locale_t utf8;

	if (code_point < 0x80)
		return 1;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	if (!utf8)
		return 1;
	locale_t former = uselocale(utf8);
	const int width = wcwidth((wchar_t)code_point);

	uselocale(former);
	return width < 0 ? 1 : (size_t)width;
}

/* Walks as far as fits in `limit` columns; returns the bytes passed. */
static size_t measure(const char *text, size_t limit, size_t *width)
{
	size_t size = 0;

	for (*width = 0; text[size];) {
		uint32_t code_point = (uint8_t)text[size];
		const size_t length =
			code_point < 0x80 ? 1 : xp_utf8_decode(text + size, &code_point);
		const size_t columns = length ? character_width(code_point) : 1;

		if (columns > limit - *width)
			break;
		*width += columns;
		size += XP_MAX(length, 1);
	}
	return size;
}

size_t xp_text_width(const char *text)
{
	size_t plain = 0, width = 0;

	while (is_printable_ascii(text[plain]))
		plain++;
	if (text[plain])
		measure(text + plain, SIZE_MAX, &width);
	return plain + width;
}

size_t xp_text_fit(const char *text, size_t columns)
{
	size_t width;

	return measure(text, columns, &width);
}

void xp_trim_padding(struct xp_buf *line)
{
	while (line->size && line->data[line->size - 1] == ' ')
		xp_buf_resize(line, line->size - 1);
}

char *xp_escaped(const char *text)
{
	struct xp_buf escaped = { 0 };

	xp_escape_terminal(&escaped, text ?: "");
	return xp_buf_take(&escaped);
}

size_t xp_escaped_width(const char *text)
{
	XP_AUTO_FREE char *escaped = xp_escaped(text);

	return xp_text_width(escaped);
}

void xp_print_escaped(FILE *stream, const char *format, ...)
{
	XP_AUTO_FREE char *text = XP_FORMAT_ARGUMENTS(format);
	XP_AUTO_FREE char *line = xp_escaped(text);

	fprintf(stream, "%s\n", line);
}
