#include "support/unit.h"

#include "xperf/base/units.h"

struct spelling {
	const char *text;
	uint64_t default_unit, value;
};

TEST(sizes_are_powers_of_1024)
{
	static const struct spelling sizes[] = {
		{ "7B", 0, 7 },	       { "7b", 0, 7 },	     { "1.5K", 0, 1536 },
		{ "2k", 4096, 2048 },  { "8m", 0, 8 << 20 }, { "010M", 0, 10 << 20 },
		{ ".5G", 0, 1 << 29 }, { "3", 4096, 12288 }, { "0", 1, 0 },
	};
	uint64_t bytes;

	for (size_t i = 0; i < XP_ARRAY_SIZE(sizes); i++) {
		assert_true(xp_parse_size(sizes[i].text, sizes[i].default_unit, &bytes));
		assert_int_equal(bytes, sizes[i].value);
	}
	assert_false(xp_parse_size("10s", 1, &bytes));
	assert_false(xp_parse_size("10KB", 1, &bytes));
}

TEST(times_are_exact_to_the_nanosecond)
{
	static const struct spelling times[] = {
		{ "1ns", 0, 1 },
		{ "0.0014us", 0, 1 },
		{ "0.0015us", 0, 2 },
		{ "1e3ms", 0, XP_NS_PER_SEC },
		{ "2m", 0, 120 * XP_NS_PER_SEC },
		{ "0.5h", 0, 1800 * XP_NS_PER_SEC },
		{ "1d", 0, 86400 * XP_NS_PER_SEC },
		{ "0.05", XP_NS_PER_MS, 50000 },
		{ "5.", XP_NS_PER_SEC, 5 * XP_NS_PER_SEC },
		{ "18446744073.709551615", XP_NS_PER_SEC, UINT64_MAX },
	};
	uint64_t ns;

	for (size_t i = 0; i < XP_ARRAY_SIZE(times); i++) {
		assert_true(xp_parse_time(times[i].text, times[i].default_unit, &ns));
		assert_int_equal(ns, times[i].value);
	}
}

TEST(what_is_no_time_is_refused)
{
	static const char *const texts[] = {
		"",	"s",  ".s",   "5",     "-1s",	"1 s",
		"1,5s", "1M", "infs", "1e40s", "1e99s", "18446744074s"
	};
	uint64_t ns;

	for (size_t i = 0; i < XP_ARRAY_SIZE(texts); i++)
		assert_false(xp_parse_time(texts[i], 0, &ns));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_are_powers_of_1024),
		cmocka_unit_test(times_are_exact_to_the_nanosecond),
		cmocka_unit_test(what_is_no_time_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
