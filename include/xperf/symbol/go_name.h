/* ELF symbols add ".abi0" to the names that Go's table has for its functions in assembly. */
#pragma once

#include "xperf/base/text.h"

/* Whether `spelling` is the name, with or without that suffix. */
static inline bool xp_is_spelling_of(const char *spelling, const char *name)
{
	const char *rest = xp_skip_prefix(spelling, name);

	return rest && (!rest[0] || !strcmp(rest, ".abi0"));
}

static inline bool xp_spellings_contain(const struct xp_strings *spellings, const char *name)
{
	XP_VEC_FOREACH(spelling, spellings)
		if (xp_is_spelling_of(*spelling, name))
			return true;
	return false;
}
