/*
 * Notices as they are shown. Three or more that say the same of different things, such as events,
 * files or functions, become one: the first, with a count and what the others are about.
 */
#pragma once

#include "xperf/base/error.h"

/* Appends a line for each of the notices from `first` on, or for each group of like ones. */
void xp_notices_merge(const struct xp_notices *notices, size_t first, struct xp_strings *lines);
/* For --all-notices: from now on none are merged. */
void xp_notices_keep_apart(void);
