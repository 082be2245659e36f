/*
 * perf's cache of binaries, by default ~/.debug. The files of a build lie in PATH/ID below it, and
 * .build-id/XX/REST is a link to that directory; `xperf archive` unpacks them there without a link.
 */
#pragma once

#include "xperf/symbol/symbolizer.h"

/* $PERF_BUILDID_DIR or ~/.debug, to be freed; NULL if there is neither. */
char *xp_cache_directory(void);

struct xp_cache_entry {
	struct xp_build_id build_id;
	char *path; /* of the original; empty if that is not known */
};

XP_VEC_TYPE(xp_cache_entries, struct xp_cache_entry);
void xp_cache_entries_deinit(struct xp_cache_entries *entries);

/* A cache that does not exist is empty. */
XP_MUST_USE struct xp_cache_entries xp_cache_list(const char *cache);
bool xp_cache_has(const char *cache, const struct xp_build_id *id);
/*
 * Copies a binary and its debug file, the vdso, or the kernel's symbols. What is there already
 * stays unless it is to be replaced. The code is ENOENT if the binary has no build-id or is not
 * here.
 */
XP_MUST_USE struct xp_error *xp_cache_add(const char *cache, struct xp_binary *binary,
					  bool replace);
/* The code is ENOENT if the cache lacks it. */
XP_MUST_USE struct xp_error *xp_cache_remove(const char *cache, const struct xp_build_id *id);
