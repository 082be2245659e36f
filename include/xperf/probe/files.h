/* Finds a program or library by a short name such as libc, or by a marker in it. */
#pragma once

#include "xperf/base/error.h"
#include "xperf/system/target.h"

/* What is measured; its files are looked at first. Zeroed, it is the whole machine. */
struct xp_probe_scope {
	const char *program;
	struct xp_tasks tasks;
};

/* A path, or the name of a file in this directory, stands for itself. */
bool xp_probe_is_path(const char *name);
/* The path is to be freed. A notice says so where it is not one of the scope's. */
XP_MUST_USE struct xp_error *xp_probe_find_file(const char *name,
						const struct xp_probe_scope *scope,
						struct xp_notices *notices, char **path);
/* Fills an empty list. Both names may be globs. Likewise. */
XP_MUST_USE struct xp_error *xp_probe_find_marker(const char *provider, const char *name,
						  const struct xp_probe_scope *scope,
						  struct xp_notices *notices,
						  struct xp_strings *paths);
/* Appends the files that the build-id cache has copies of, as far as they still exist. */
void xp_probe_cached_files(struct xp_strings *paths);
/* Appends "sdt_PROVIDER:NAME" for each marker of the file, once. */
void xp_probe_marker_names(const char *path, struct xp_strings *names);
