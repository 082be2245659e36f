#include "support/unit.h"

#include <inttypes.h>

#include "xperf/base/decimal.h"

static struct xp_decimal value(const char *text)
{
	struct xp_decimal parsed = { 0 };
	const char *rest = xp_decimal_parse(text, &parsed);

	assert_non_null(rest);
	assert_string_equal(rest, "");
	return parsed;
}

static void expect(struct xp_decimal actual, const char *text)
{
	const struct xp_decimal_text shown = xp_decimal_format(actual);

	assert_string_equal(shown.text, text);
}

TEST(every_spelling_is_read_exactly)
{
	static const char *const cases[][2] = {
		{ "18446744073709551615", "18446744073709551615" },
		{ "-9223372036854775808", "-9223372036854775808" },
		{ "0xFFFFffffFFFFffff", "18446744073709551615" },
		{ "-0x10", "-16" },
		{ "010", "10" },
		{ "+1.50", "1.5" },
		{ "-.001", "-0.001" },
		{ "-0.0", "0" },
		{ "2e3", "2000" },
		{ "2.3283064365386962890625e-10", "0.00000000023283064365386962890625" },
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(cases); i++)
		expect(value(cases[i][0]), cases[i][1]);
}

TEST(what_is_no_number_or_absurd_is_refused)
{
	static const char *const cases[] = { "",    "-",  ".",	   "nan",
					     "inf", "0x", "1e999", "1e-99999999999" };
	struct xp_decimal parsed;

	for (size_t i = 0; i < XP_ARRAY_SIZE(cases); i++)
		assert_null(xp_decimal_parse(cases[i], &parsed));
}

TEST(arithmetic_is_decimal)
{
	expect(xp_decimal_subtract(value("0.3"), value("0.1")), "0.2");
	expect(xp_decimal_multiply(value("18446744073709551615"), value("1e-6")),
	       "18446744073709.551615");
	expect(xp_decimal_mean(value("-20"), 3), "-6.67");
	assert_true(xp_decimal_compare(value("1e60"), value("1e-60")) > 0);
	assert_true(xp_decimal_to_double(value("45.125")) == 45.125);
}

TEST(too_many_digits_round_and_never_overflow)
{
	const struct xp_decimal huge = value("999999999999999999999999999999999999e60");

	assert_true(xp_decimal_to_double(xp_decimal_multiply(huge, huge)) == 1e192);
	assert_true(xp_decimal_to_double(xp_decimal_add(huge, huge)) == 2e96);
}

TEST(differences_agree_with_integers)
{
	uint64_t seed = 1;

	for (int i = 0; i < 2000; i++) {
		const uint64_t a = test_random(&seed), b = test_random(&seed) >> (i % 64);
		XP_AUTO_FREE char *first = xp_format("%" PRIu64, a);
		XP_AUTO_FREE char *second = xp_format("0x%" PRIx64, b);
		XP_AUTO_FREE char *difference =
			xp_format("%s%" PRIu64, b < a ? "-" : "", b < a ? a - b : b - a);

		expect(xp_decimal_subtract(value(second), value(first)), difference);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_is_read_exactly),
		cmocka_unit_test(what_is_no_number_or_absurd_is_refused),
		cmocka_unit_test(arithmetic_is_decimal),
		cmocka_unit_test(too_many_digits_round_and_never_overflow),
		cmocka_unit_test(differences_agree_with_integers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
