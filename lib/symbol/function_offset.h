/* From a name to its functions. */
#pragma once

#include "table.h"

/*
 * Appends those of the functions that fit the name best. Fails if there is none, with a
 * suggestion, and for one that only selects another. `binary` is NULL for the running kernel.
 */
XP_MUST_USE struct xp_error *xp_functions_named(const struct xp_binary *binary,
						const struct xp_candidates *functions,
						const char *name, struct xp_candidates *found);
