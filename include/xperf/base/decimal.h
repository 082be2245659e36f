/*
 * The value of a counter or a watched file. It is decimal, so that 64-bit integers of either sign,
 * fractions and their products with a scale such as 0.001 all stay exact. Only a result of more
 * than 36 digits is rounded. A zeroed value is 0.
 */
#pragma once

#include "xperf/base/compiler.h"

/* No more aligned than a pointer, so that a value fits wherever other structures do. */
typedef __int128 xp_decimal_digits __attribute__((aligned(8)));

struct xp_decimal {
	xp_decimal_digits digits;
	int exponent; /* of ten */
};

/*
 * Reads a signed decimal, with optional fraction and exponent, or 0x hexadecimal. Returns the text
 * that follows, or NULL if there is no number or it is beyond 1e-60 to 1e60.
 */
const char *xp_decimal_parse(const char *text, struct xp_decimal *out);

struct xp_decimal xp_decimal_add(struct xp_decimal a, struct xp_decimal b);
struct xp_decimal xp_decimal_subtract(struct xp_decimal a, struct xp_decimal b);
struct xp_decimal xp_decimal_multiply(struct xp_decimal a, struct xp_decimal b);
/* Rounded to two more decimals than the sum has. */
struct xp_decimal xp_decimal_mean(struct xp_decimal sum, uint64_t count);
int xp_decimal_compare(struct xp_decimal a, struct xp_decimal b);
double xp_decimal_to_double(struct xp_decimal value);

struct xp_decimal_text {
	char text[224];
};

/* Every digit, with no exponent, grouping or trailing zero in a fraction: also a JSON number. */
struct xp_decimal_text xp_decimal_format(struct xp_decimal value);
