/*
 * ELF files that run from inside another file, as Android's libraries do from a zip archive. The
 * loader can map one only if it is stored whole, at the start of a page, so any format will do.
 *
 * Such a member goes by the path "ARCHIVE!0xSTART/NAME", and its offsets count from its own start.
 */
#pragma once

#include "xperf/base/map.h"
#include "xperf/symbol/symbolizer.h"

struct xp_archive_member {
	uint64_t start; /* 0 if the offset lies in no member, as in a plain ELF file */
	char name[64];	/* or "" */
};

/* 64 pages of a file. Its times are left out, as those of a JIT's file change all the while. */
struct xp_file_stretch {
	uint64_t device, inode, file_size, index;
};

/* What has been read, so that a file with many mappings is read once. A zeroed one is empty. */
struct xp_member_search {
	XP_MAP(struct xp_file_stretch, uint64_t)
	starts; /* a bit for each page that begins as ELF */
};

void xp_member_search_deinit(struct xp_member_search *search);

/* The one whose segments cover an offset of the file. */
struct xp_archive_member xp_member_at(struct xp_member_search *search, const char *path,
				      uint64_t offset);
/* Likewise for a recorded path, which is looked for under --symfs or the process's root. */
struct xp_archive_member xp_symbolizer_member(const struct xp_symbolizer *symbolizer,
					      struct xp_member_search *search, const char *path,
					      pid_t pid, uint64_t offset);

/* To be freed. */
char *xp_member_path(const char *archive, const struct xp_archive_member *member);
/* Cuts a member's path down to its archive's, and returns its start. 0 for any other path. */
uint64_t xp_member_split(char *path);
