/* The text of source files, each read once. */
#pragma once

#include "xperf/base/error.h"
#include "xperf/base/strpool.h"

struct xp_source_file {
	const char *path;	/* where it was looked for */
	struct xp_error *error; /* why it has no lines, or NULL */
	uint64_t modified_ns;
	char *text;
	XP_VEC(const char *) lines;
};

struct xp_source_files {
	const char *prefix;
	int strip;
	struct xp_strpool paths;
	XP_VEC(struct xp_source_file *) files;
};

/* Each path loses its first `strip` directories and is looked for under `prefix`, if not NULL. */
static inline void xp_source_files_init(struct xp_source_files *files, const char *prefix,
					int strip)
{
	*files = (struct xp_source_files){ .prefix = prefix, .strip = strip };
}

void xp_source_files_deinit(struct xp_source_files *files);
/* A relative path starts from the directory, unless that is NULL. */
const struct xp_source_file *xp_source_files_get(struct xp_source_files *files,
						 const char *directory, const char *path);

/* Lines count from 1. NULL if there is no such line. */
static inline const char *xp_source_file_line(const struct xp_source_file *file, uint64_t number)
{
	return number && number <= file->lines.count ? file->lines.items[number - 1] : NULL;
}
