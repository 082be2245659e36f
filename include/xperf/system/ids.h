/* The ids of processes or threads that the user has listed. A zeroed list is empty. */
#pragma once

#include "xperf/base/error.h"

XP_VEC_TYPE(xp_ids, uint32_t);

/* Appends them. */
XP_MUST_USE struct xp_error *xp_ids_parse(const struct xp_strings *texts, struct xp_ids *ids);
bool xp_ids_contain(const struct xp_ids *ids, uint32_t wanted);
