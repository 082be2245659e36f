/* GNU build-ids: what tells one build of a program or kernel from another. */
#pragma once

#include "xperf/base/error.h"

/* As much as a recording holds; a longer id is cut to this. */
#define XP_BUILD_ID_MAX 20

struct xp_build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[XP_BUILD_ID_MAX];
};

struct xp_build_id_text {
	char text[2 * XP_BUILD_ID_MAX + 1];
};

struct xp_build_id xp_build_id_from_bytes(const void *bytes, size_t size);
struct xp_build_id_text xp_build_id_format(const struct xp_build_id *id);
/* Trailing zeros do not count: old recordings pad every id to 20 bytes. */
bool xp_build_id_equal(const struct xp_build_id *a, const struct xp_build_id *b);

/* These give size 0 for whatever has no id, is not ELF or cannot be read. */
struct xp_build_id xp_build_id_of_file(const char *path);
struct xp_build_id xp_build_id_of_member(const char *archive, uint64_t start);
struct xp_build_id xp_build_id_of_vdso(bool compat); /* compat: that of 32-bit processes */
struct xp_build_id xp_build_id_of_kernel(void);
/* A loaded module, named as in /proc/modules. */
struct xp_build_id xp_build_id_of_module(const char *name);
