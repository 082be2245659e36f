#include "xperf/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

const char *xp_skip_prefix(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

bool xp_has_suffix(const char *text, const char *suffix)
{
	const size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

const char *xp_path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *xp_trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

const char *xp_getenv(const char *name, const char *otherwise)
{
	const char *value = getenv(name);

	return value && *value ? value : otherwise;
}

bool xp_parse_u64(const char *text, uint64_t *out)
{
	char *end;

	if (!isdigit((unsigned char)text[0]))
		return false;
	errno = 0;
	const uint64_t value =
		strtoull(text, &end, tolower((unsigned char)text[1]) == 'x' ? 16 : 10);

	if (errno || *end)
		return false;
	*out = value;
	return true;
}

bool xp_parse_i64(const char *text, int64_t *out)
{
	const bool negative = *text == '-';
	uint64_t magnitude;

	if (!xp_parse_u64(text + (negative || *text == '+'), &magnitude) ||
	    magnitude > (uint64_t)INT64_MAX + negative)
		return false;
	*out = (int64_t)(negative ? 0 - magnitude : magnitude);
	return true;
}

/* The program never leaves the C locale for numbers, so strtod() takes a decimal point. */
bool xp_parse_double(const char *text, double *out)
{
	char *end;
	const double value = strtod(text, &end);

	if (end == text || *end || isspace((unsigned char)*text) || !isfinite(value))
		return false;
	*out = value;
	return true;
}

size_t xp_utf8_decode(const char *text, uint32_t *code_point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t first = (uint8_t)text[0];

	*code_point = first;
	if (first < 0x80)
		return 1;
	if (first < 0xc0 || first >= 0xf8)
		return 0;
	const size_t length = 2 + (first >= 0xe0) + (first >= 0xf0);
	uint32_t value = first & (0x7f >> length);

	for (size_t i = 1; i < length; i++) {
		if (((uint8_t)text[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | ((uint8_t)text[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*code_point = value;
	return length;
}

uint64_t xp_number_after(const char *text, const char *label)
{
	const char *found = text ? strstr(text, label) : NULL;

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}
