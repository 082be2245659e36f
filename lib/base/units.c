#include "xperf/base/units.h"

#include <string.h>

#include "xperf/base/decimal.h"

struct unit {
	const char *name;
	uint64_t factor;
};

static const struct unit sizes[] = {
	{ "B", 1 },	  { "b", 1 },	    { "K", 1 << 10 },
	{ "k", 1 << 10 }, { "M", 1 << 20 }, { "m", 1 << 20 },
	{ "G", 1 << 30 }, { "g", 1 << 30 }, { 0 },
};

static const struct unit times[] = {
	{ "ns", 1 },
	{ "us", XP_NS_PER_US },
	{ "ms", XP_NS_PER_MS },
	{ "s", XP_NS_PER_SEC },
	{ "m", 60 * XP_NS_PER_SEC },
	{ "h", 3600 * XP_NS_PER_SEC },
	{ "d", 86400 * XP_NS_PER_SEC },
	{ 0 },
};

static bool parse_amount(const char *text, const struct unit *units, uint64_t default_unit,
			 uint64_t *out)
{
	struct xp_decimal value;
	const char *name = xp_decimal_parse(text, &value);

	if (!name || value.digits < 0)
		return false;
	while (units->name && strcmp(units->name, name) != 0)
		units++;
	const struct xp_decimal factor = { .digits = *name ? units->factor : default_unit };

	value = xp_decimal_add(xp_decimal_multiply(value, factor), (struct xp_decimal){ 5, -1 });
	for (; value.exponent < 0; value.exponent++)
		value.digits /= 10;
	/* With a half added, only a number of over 30 digits keeps an exponent. */
	if (!factor.digits || value.exponent || value.digits > UINT64_MAX)
		return false;
	*out = (uint64_t)value.digits;
	return true;
}

bool xp_parse_size(const char *text, uint64_t default_unit, uint64_t *bytes)
{
	return parse_amount(text, sizes, default_unit, bytes);
}

bool xp_parse_time(const char *text, uint64_t default_unit, uint64_t *ns)
{
	return parse_amount(text, times, default_unit, ns);
}
