#include <iconv.h>

#include "xperf/base/text.h"

static struct xp_error *convert_from_utf16(struct xp_buf *text)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return xp_error_new("it is UTF-16, for which this build has no converter");
	/* Two bytes become at most three. */
	size_t left = text->size, room = 2 * text->size;
	struct xp_buf converted = { 0 };
	char *in = text->data, *out = xp_buf_reserve(&converted, room);

	iconv(converter, &in, &left, &out, &room);
	iconv_close(converter);
	xp_buf_resize(&converted, (size_t)(out - converted.data));
	xp_buf_deinit(text);
	*text = converted;
	return left ? xp_error_new("it starts as UTF-16, but is not valid UTF-16") : NULL;
}

static struct xp_error *decode(struct xp_buf *text)
{
	static const char utf8_bom[] = "\xef\xbb\xbf";

	if (xp_skip_prefix(text->data, "\xff\xfe") || xp_skip_prefix(text->data, "\xfe\xff"))
		XP_TRY(convert_from_utf16(text));
	while (xp_skip_prefix(text->data, utf8_bom))
		xp_buf_consume(text, strlen(utf8_bom));
	/* Some drivers send the NUL that ends their string. */
	if (text->size > 1 && !text->data[text->size - 1])
		text->size--;
	if (strlen(text->data) != text->size)
		return xp_error_new("it holds NUL bytes: binary data, or UTF-16 without a BOM");
	return NULL;
}

static void unify_line_ends(struct xp_buf *text)
{
	size_t kept = 0;

	if (!memchr(text->data, '\r', text->size))
		return;
	for (size_t i = 0; i < text->size; i++) {
		if (text->data[i] != '\r')
			text->data[kept++] = text->data[i];
		else if (text->data[i + 1] != '\n')
			text->data[kept++] = '\n';
	}
	xp_buf_resize(text, kept);
}

struct xp_error *xp_text_decode(struct xp_buf *text)
{
	if (!text->size)
		return NULL;
	struct xp_error *error = decode(text);

	if (error)
		return xp_error_remedy(error, "save it as UTF-8 text");
	unify_line_ends(text);
	return NULL;
}
