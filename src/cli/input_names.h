/* From the values of -i to the paths of recordings. */
#pragma once

#include "cli/options.h"

XP_VEC_TYPE(xp_input_names, const char *);

/* The first gathers them in such a list. The other keeps the last in a string, and says so. */
xp_option_parser xp_input_parse_names, xp_input_parse_one;

/* A file whose name looks like a glob is that file. */
bool xp_is_glob(const char *name);
/* Each file comes once, by the first of its names. `paths` starts empty. */
XP_MUST_USE struct xp_error *xp_input_names_expand(const struct xp_input_names *names,
						   struct xp_notices *notices,
						   struct xp_strings *paths);
/*
 * For an option, the `reader`, that takes one recording: narrows a shallow copy of the names to the
 * last, and says so. Fails if that is a glob of several.
 */
XP_MUST_USE struct xp_error *xp_input_names_keep_last(struct xp_input_names *names,
						      const char *reader,
						      struct xp_notices *notices);
