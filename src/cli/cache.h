/* Fills the cache of --buildid-dir. */
#pragma once

#include "xperf/analysis/used_binaries.h"

/* Passes over those that have no build-id or are not here. */
XP_MUST_USE struct xp_error *xp_cache_binaries(const char *cache,
					       const struct xp_used_binaries *binaries);
/* What the recording's samples hit, or all that it maps. */
XP_MUST_USE struct xp_error *xp_cache_recording(const char *cache, const char *path, bool all);
