#include "cli/cache.h"

#include <errno.h>

#include "cli/input.h"
#include "xperf/symbol/cache.h"

struct xp_error *xp_cache_binaries(const char *cache, const struct xp_used_binaries *binaries)
{
	XP_VEC_FOREACH(binary, binaries) {
		XP_AUTO_ERROR struct xp_error *error = xp_cache_add(cache, *binary, false);

		if (error && error->code != ENOENT)
			return XP_TAKE(error);
	}
	return NULL;
}

struct xp_error *xp_cache_recording(const char *cache, const char *path, bool all)
{
	const struct xp_input_options options = { .path = path, .symbols.offline = true };
	XP_AUTO_INPUT struct xp_input input = { 0 };
	XP_AUTO_VEC struct xp_used_binaries binaries = { 0 };

	XP_TRY(xp_input_open(&input, &options));
	XP_TRY(xp_find_used_binaries(input.stream, input.symbolizer, !all, &binaries));
	return xp_cache_binaries(cache, &binaries);
}
