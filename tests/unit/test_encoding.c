#include "support/unit.h"

#include <iconv.h>

#include "xperf/base/text.h"

enum {
	BOM = 0xfeff
};

static struct xp_buf encoded(const uint32_t *code_points, size_t count, const char *encoding)
{
	iconv_t converter = iconv_open(encoding, "WCHAR_T");
	size_t left = count * sizeof(*code_points), room = left;
	struct xp_buf text = { 0 };
	char *in = (char *)code_points, *out = xp_buf_reserve(&text, room);

	assert_true((intptr_t)converter != -1);
	assert_int_equal(iconv(converter, &in, &left, &out, &room), 0);
	iconv_close(converter);
	xp_buf_resize(&text, (size_t)(out - text.data));
	return text;
}

static void every_character_of_utf16_becomes_its_utf8(void **state)
{
	static const char *const encodings[] = { "UTF-16LE", "UTF-16BE" };
	XP_AUTO_VEC XP_VEC(uint32_t) all = { 0 };

	(void)state;
	xp_vec_push(&all, BOM);
	for (uint32_t code_point = ' '; code_point <= 0x10ffff; code_point++)
		if (code_point < 0xd800 || code_point > 0xdfff)
			xp_vec_push(&all, code_point);
	XP_AUTO_BUF struct xp_buf expected = encoded(all.items + 1, all.count - 1, "UTF-8");

	for (size_t i = 0; i < XP_ARRAY_SIZE(encodings); i++) {
		XP_AUTO_BUF struct xp_buf text = encoded(all.items, all.count, encodings[i]);

		assert_null(xp_text_decode(&text));
		assert_int_equal(text.size, expected.size);
		assert_int_equal(memcmp(text.data, expected.data, text.size), 0);
	}
}

static void half_a_surrogate_pair_is_refused(void **state)
{
	static const char broken[][7] = { "\xff\xfe\x21\x21\x3d\xd8", "\xff\xfe\x3d\xd8\x21\x21",
					  "\xff\xfe\x01\xde\x01\xde" };

	(void)state;
	for (size_t i = 0; i < XP_ARRAY_SIZE(broken); i++) {
		XP_AUTO_BUF struct xp_buf text = { 0 };

		xp_buf_append(&text, broken[i], sizeof(broken[i]) - 1);
		XP_AUTO_ERROR struct xp_error *error = xp_text_decode(&text);

		assert_non_null(error);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_character_of_utf16_becomes_its_utf8),
		cmocka_unit_test(half_a_surrogate_pair_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
