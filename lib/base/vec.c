#include "xperf/base/vec.h"

#include <ctype.h>

#define LARGE_ITEM 128

void *xp_vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	/* Large items get no spare room at first: there may be thousands of vectors of one. */
	const size_t spare = item_size > LARGE_ITEM ? 1 : 4;

	*capacity = XP_MAX(wanted, *capacity + *capacity / 2 + spare);
	return xp_realloc(items, *capacity, item_size);
}

void xp_strings_deinit(struct xp_strings *strings)
{
	XP_VEC_FOREACH(text, strings)
		free(*text);
	xp_vec_deinit(strings);
}

static int compare_strings(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

void xp_strings_sort(struct xp_strings *strings)
{
	xp_vec_sort(strings, compare_strings);
}

bool xp_strings_contain(const struct xp_strings *strings, const char *text)
{
	XP_VEC_FOREACH(item, strings)
		if (!strcmp(*item, text))
			return true;
	return false;
}

void xp_strings_split(struct xp_strings *strings, const char *text, char separator)
{
	for (;;) {
		const char *next = strchrnul(text, separator), *end = next;

		while (text < end && isspace((unsigned char)*text))
			text++;
		while (text < end && isspace((unsigned char)end[-1]))
			end--;
		xp_vec_push(strings, xp_strndup(text, end - text));
		if (!*next)
			return;
		text = next + 1;
	}
}
