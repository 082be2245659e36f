#include "support/unit.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "xperf/base/cursor.h"
#include "xperf/base/digits.h"
#include "xperf/base/io.h"
#include "xperf/base/map.h"
#include "xperf/base/strpool.h"
#include "xperf/base/text.h"

TEST(keyset_numbers_keys_in_order_of_arrival)
{
	XP_AUTO(xp_keyset_deinit) struct xp_keyset set = { 0 };
	const uint64_t absent[] = { 1, 1 };

	for (int pass = 0; pass < 2; pass++)
		for (uint64_t i = 0; i < 5000; i++)
			assert_int_equal(xp_keyset_intern(&set, (uint64_t[]){ i << 32, i % 7 }, 2),
					 i);
	assert_int_equal(xp_keyset_key(&set, 4999, 2)[0], UINT64_C(4999) << 32);
	assert_int_equal(xp_keyset_find(&set, absent, 2), XP_NOT_FOUND);
	xp_keyset_clear(&set);
	assert_int_equal(xp_keyset_intern(&set, absent, 2), 0);
}

TEST(map_agrees_with_an_array_through_adding_and_removing)
{
	enum {
		KEYS = 700
	};
	XP_MAP(uint32_t, uint32_t) map = { 0 };
	uint32_t expected[KEYS] = { 0 };
	unsigned seed = 1;
	size_t present = 0;

	for (int step = 0; step < 200000; step++) {
		const uint32_t key = rand_r(&seed) % KEYS;
		const uint32_t *found = xp_map_find(&map, key);

		assert_int_equal(found ? *found : 0, expected[key]);
		/* In phases, so that the map is now nearly full and now nearly empty. */
		if (rand_r(&seed) % 10 < (step / 10000 % 2 ? 9 : 1)) {
			if (found)
				xp_map_remove(&map, found);
			expected[key] = 0;
		} else {
			assert_int_equal(++*xp_map_get(&map, key), ++expected[key]);
		}
	}
	for (uint32_t key = 0; key < KEYS; key++)
		present += expected[key] != 0;
	assert_int_equal(map.count, present);
	XP_MAP_FOREACH_REVERSE(value, &map) {
		assert_int_equal(*value, expected[xp_map_key(&map, value)]);
		present -= *value % 2;
		if (*value % 2)
			xp_map_remove(&map, value);
	}
	assert_int_equal(map.count, present);
	xp_map_deinit(&map);
}

TEST(map_makes_a_value_only_for_a_new_key)
{
	XP_MAP(uint32_t, int) map = { 0 };
	int made = 0;

	assert_int_equal(*xp_map_get_or_add(&map, 7, ++made), 1);
	assert_int_equal(*xp_map_get_or_add(&map, 0, ++made), 2);
	assert_int_equal(*xp_map_get_or_add(&map, 7, ++made), 1);
	assert_int_equal(made, 2);
	xp_map_deinit(&map);
}

TEST(strpool_keeps_one_lasting_copy)
{
	XP_AUTO(xp_strpool_deinit) struct xp_strpool pool = { 0 };
	const char *first = xp_strpool_copy(&pool, "");

	for (uint32_t i = 1; i < 3000; i++) {
		XP_AUTO_FREE char *text = xp_format("%0*u", (int)(i % 40), i);

		assert_int_equal(xp_strpool_find(&pool, text), XP_NOT_FOUND);
		assert_int_equal(xp_strpool_intern(&pool, text), i);
		assert_string_equal(xp_strpool_text(&pool, i), text);
	}
	assert_ptr_equal(xp_strpool_copy(&pool, ""), first);
}

TEST(buffer_grows_and_stays_terminated)
{
	XP_AUTO_BUF struct xp_buf buf = { 0 };

	assert_string_equal(xp_buf_text(&buf), "");
	xp_buf_printf(&buf, "%1000s", "end");
	xp_buf_consume(&buf, 996);
	assert_string_equal(buf.data, " end");
	xp_buf_repeat(&buf, 0, 4);
	assert_int_equal(buf.size, 8);
}

TEST(digits_agree_with_printf)
{
	XP_AUTO_BUF struct xp_buf ours = { 0 };
	XP_AUTO_BUF struct xp_buf expected = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < 64 * 25; i++) {
		const uint64_t value = test_random(&seed) >> i % 64;
		const int width = i % 25;

		xp_put_hex(&ours, value, width, ' ');
		assert_int_equal(strlen(ours.data), ours.size);
		xp_put_unsigned(&ours, value, width, '0');
		xp_put_signed(&ours, (int64_t)~value, width, ' ');
		xp_buf_printf(&expected, "%*" PRIx64 "%0*" PRIu64 "%*" PRId64, width, value, width,
			      value, width, (int64_t)~value);
	}
	assert_string_equal(ours.data, expected.data);
}

TEST(cursor_never_reads_past_the_end)
{
	struct xp_cursor cursor = xp_cursor_over("ab\0cd", 5);

	assert_string_equal(xp_cursor_string(&cursor), "ab");
	assert_false(cursor.overrun);
	assert_string_equal(xp_cursor_string(&cursor), "");
	assert_true(cursor.overrun);
	assert_int_equal(xp_cursor_u8(&cursor), 0);

	cursor = xp_cursor_over("12345678", 8);
	assert_null(xp_cursor_array(&cursor, UINT64_C(1) << 61, 8));
}

TEST(numbers_are_exact_or_refused)
{
	static const char *const bad[] = {
		"", "-1", " 1", "1 ", "0x", "1.0", "18446744073709551616"
	};
	uint64_t number = 0;
	int64_t integer = 0;
	double real = 0;

	assert_true(xp_parse_u64("010", &number) && number == 10);
	assert_true(xp_parse_u64("0xffffffffffffffff", &number) && number == UINT64_MAX);
	for (size_t i = 0; i < XP_ARRAY_SIZE(bad); i++)
		assert_false(xp_parse_u64(bad[i], &number));
	assert_true(xp_parse_i64("-9223372036854775808", &integer) && integer == INT64_MIN);
	assert_false(xp_parse_i64("9223372036854775808", &integer));
	assert_true(xp_parse_double("1.5e1", &real) && real == 15);
	assert_false(xp_parse_double("nan", &real) || xp_parse_double("1,5", &real));
}

static void assert_reads_as(const char *expected, const char *bytes, size_t size)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	assert_ok(xp_read_text_file(test_write_bytes("text", bytes, size), 100, &text));
	assert_string_equal(xp_buf_text(&text), expected);
}

TEST(text_files_read_alike_however_they_were_saved)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	assert_reads_as("a\nb\nc",
			"\xef\xbb\xbf"
			"a\r\nb\rc",
			9);
	assert_reads_as("\xc3\xa9\n", "\xff\xfe\xe9\0\r\0\n\0", 8);
	assert_reads_as("x", "\xfe\xff\0x", 4);
	assert_reads_as("x", "\xff\xfex\0", 4);
	assert_reads_as("x", "x\0", 2);
	assert_fails(xp_read_text_file(test_write_bytes("text", "x\0y\0", 4), 100, &text),
		     "UTF-16 without a BOM");
	assert_fails(xp_read_text_file(test_write_bytes("text", "ab\0cd", 5), 100, &text),
		     "binary");
	assert_fails(xp_read_text_file("/dev/zero", 100, &text), "more than 100 bytes");
}

TEST(a_kernel_attribute_is_not_decoded)
{
	XP_AUTO_FREE char *text =
		xp_read_attribute("%s", test_write_bytes("attribute", "\xff\xfex\0y\0", 6));

	assert_string_equal(text, "\xff\xfex");
}

TEST(a_fifo_is_refused_without_blocking)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	assert_int_equal(mkfifo(test_path("fifo"), 0600), 0);
	assert_fails(xp_read_file(test_path("fifo"), 100, &text), "not a regular file");
}

static const char *suggest(const char *typed)
{
	static const char *const names[] = { "record", "report", "stat", "task-clock" };
	struct xp_suggestion suggestion = xp_suggestion_for(typed);

	for (size_t i = 0; i < XP_ARRAY_SIZE(names); i++)
		xp_suggestion_offer(&suggestion, names[i]);
	return suggestion.best ? suggestion.best : "";
}

TEST(only_near_names_are_suggested)
{
	assert_string_equal(suggest("reprot"), "report");
	assert_string_equal(suggest("STAT"), "stat");
	assert_string_equal(suggest("task"), "task-clock");
	assert_string_equal(suggest("banana"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keyset_numbers_keys_in_order_of_arrival),
		cmocka_unit_test(map_agrees_with_an_array_through_adding_and_removing),
		cmocka_unit_test(map_makes_a_value_only_for_a_new_key),
		cmocka_unit_test(strpool_keeps_one_lasting_copy),
		cmocka_unit_test(buffer_grows_and_stays_terminated),
		cmocka_unit_test(digits_agree_with_printf),
		cmocka_unit_test(cursor_never_reads_past_the_end),
		cmocka_unit_test(numbers_are_exact_or_refused),
		cmocka_unit_test(text_files_read_alike_however_they_were_saved),
		cmocka_unit_test(a_kernel_attribute_is_not_decoded),
		cmocka_unit_test(a_fifo_is_refused_without_blocking),
		cmocka_unit_test(only_near_names_are_suggested),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
