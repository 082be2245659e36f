#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "xperf/base/decimal.h"

/* Two values below this add up without overflow. */
#define TOO_MANY_DIGITS ((__int128)1000000000000000000 * 1000000000000000000)

enum {
	LARGEST_EXPONENT = 60
};

static __int128 magnitude(__int128 digits)
{
	return digits < 0 ? -digits : digits;
}

static bool has_room(struct xp_decimal value)
{
	return magnitude(value.digits) < TOO_MANY_DIGITS / 10;
}

static __int128 divide_rounded(__int128 digits, __int128 divisor)
{
	return (digits + (digits < 0 ? -divisor : divisor) / 2) / divisor;
}

static void add_digit(struct xp_decimal *value)
{
	value->digits *= 10;
	value->exponent--;
}

static void drop_digit(struct xp_decimal *value)
{
	value->digits = divide_rounded(value->digits, 10);
	value->exponent++;
}

static struct xp_decimal fit(struct xp_decimal value)
{
	while (magnitude(value.digits) >= TOO_MANY_DIGITS ||
	       (value.digits && value.exponent < 0 && value.digits % 10 == 0))
		drop_digit(&value);
	if (!value.digits)
		value.exponent = 0;
	return value;
}

static const char *parse_hexadecimal(const char *text, struct xp_decimal *value)
{
	for (; isxdigit((unsigned char)*text); text++) {
		const int letter = tolower((unsigned char)*text);

		if (value->digits >= TOO_MANY_DIGITS / 16)
			return NULL;
		value->digits = value->digits * 16 + letter - (isdigit(letter) ? '0' : 'a' - 10);
	}
	return text;
}

static const char *parse_digits(const char *text, bool fraction, struct xp_decimal *value)
{
	for (; isdigit((unsigned char)*text); text++) {
		if (has_room(*value)) {
			value->digits = value->digits * 10 + (*text - '0');
			value->exponent -= fraction;
		} else {
			value->exponent += !fraction;
		}
	}
	return text;
}

static const char *parse_decimal(const char *text, struct xp_decimal *value)
{
	char *end;

	if (!isdigit((unsigned char)text[*text == '.']))
		return NULL;
	text = parse_digits(text, false, value);
	if (*text == '.')
		text = parse_digits(text + 1, true, value);
	if (tolower((unsigned char)*text) != 'e' ||
	    !isdigit((unsigned char)text[1 + (text[1] == '-' || text[1] == '+')]))
		return text;
	const long exponent = strtol(text + 1, &end, 10);

	if (exponent < INT16_MIN || exponent > INT16_MAX)
		return NULL;
	value->exponent += (int)exponent;
	return end;
}

const char *xp_decimal_parse(const char *text, struct xp_decimal *out)
{
	struct xp_decimal value = { 0 };
	const bool negative = *text == '-';

	text += negative || *text == '+';
	if (!strncasecmp(text, "0x", 2))
		text = isxdigit((unsigned char)text[2]) ? parse_hexadecimal(text + 2, &value)
							: NULL;
	else
		text = parse_decimal(text, &value);
	if (negative)
		value.digits = -value.digits;
	value = fit(value);
	if (!text || abs(value.exponent) > LARGEST_EXPONENT)
		return NULL;
	*out = value;
	return text;
}

struct xp_decimal xp_decimal_add(struct xp_decimal a, struct xp_decimal b)
{
	struct xp_decimal *coarse = a.exponent > b.exponent ? &a : &b;
	struct xp_decimal *fine = coarse == &a ? &b : &a;

	while (coarse->exponent > fine->exponent && has_room(*coarse))
		add_digit(coarse);
	while (coarse->exponent > fine->exponent)
		drop_digit(fine);
	a.digits += b.digits;
	return fit(a);
}

struct xp_decimal xp_decimal_subtract(struct xp_decimal a, struct xp_decimal b)
{
	b.digits = -b.digits;
	return xp_decimal_add(a, b);
}

struct xp_decimal xp_decimal_multiply(struct xp_decimal a, struct xp_decimal b)
{
	const __int128 largest = TOO_MANY_DIGITS * 100;

	while (b.digits && magnitude(a.digits) > largest / magnitude(b.digits))
		drop_digit(magnitude(a.digits) > magnitude(b.digits) ? &a : &b);
	a.digits *= b.digits;
	a.exponent += b.exponent;
	return fit(a);
}

struct xp_decimal xp_decimal_mean(struct xp_decimal sum, uint64_t count)
{
	const int exponent = XP_MIN(sum.exponent, 0) - 2;

	while (sum.exponent > exponent && has_room(sum))
		add_digit(&sum);
	sum.digits = divide_rounded(sum.digits, count);
	return fit(sum);
}

int xp_decimal_compare(struct xp_decimal a, struct xp_decimal b)
{
	const __int128 difference = xp_decimal_subtract(a, b).digits;

	return XP_COMPARE(difference, 0);
}

/* Through the text, which rounds once. */
double xp_decimal_to_double(struct xp_decimal value)
{
	const struct xp_decimal_text shown = xp_decimal_format(value);

	return strtod(shown.text, NULL);
}

/* The product of two values in range, and its mean, fit the text. */
struct xp_decimal_text xp_decimal_format(struct xp_decimal value)
{
	struct xp_decimal_text shown;
	char *const end = shown.text + sizeof(shown.text);
	char *start = end;

	value = fit(value);
	__int128 left = magnitude(value.digits);

	*--start = '\0';
	for (int power = XP_MIN(value.exponent, 0); (left || power <= 0) && start > shown.text + 2;
	     power++) {
		if (power == 0 && value.exponent < 0)
			*--start = '.';
		*--start = (char)('0' + (power < value.exponent ? 0 : left % 10));
		if (power >= value.exponent)
			left /= 10;
	}
	if (value.digits < 0)
		*--start = '-';
	memmove(shown.text, start, (size_t)(end - start));
	return shown;
}
