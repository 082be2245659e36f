/* What other modules need to know about Go programs. */
#pragma once

#include "xperf/base/text.h"

/* Looks only at its headers. False if it cannot be read. */
bool xp_file_may_be_go(const char *path);

/* The name itself, or with the ".abi0" that ELF symbols add to Go's functions in assembly. */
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
