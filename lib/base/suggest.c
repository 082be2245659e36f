#include <ctype.h>

#include "xperf/base/text.h"

enum {
	LONGEST_NAME = 128
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][LONGEST_NAME + 1] = { 0 };

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			size_t best = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);

			best = XP_MIN(best, XP_MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = XP_MIN(best, two_above[j - 2] + 1);
			row[j] = best;
		}
	}
	return rows[a_length % 3][b_length];
}

struct xp_suggestion xp_suggestion_for(const char *typed)
{
	return (struct xp_suggestion){ .typed = typed };
}

void xp_suggestion_offer(struct xp_suggestion *suggestion, const char *name)
{
	const size_t typed_length = strlen(suggestion->typed), length = strlen(name);

	if (typed_length > LONGEST_NAME || length > LONGEST_NAME)
		return;
	const size_t allowed = XP_MIN((typed_length + 1) / 3, 4);
	const size_t distance = edit_distance(suggestion->typed, typed_length, name, length);
	const bool is_start =
		typed_length >= 3 && !strncasecmp(suggestion->typed, name, typed_length);

	if ((distance <= allowed || is_start) &&
	    (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = name;
		suggestion->distance = distance;
	}
}
