/*
 * Numbers distinct strings 0, 1, 2... in order of arrival and keeps one lasting copy of each.
 * Beside a vector it is a map from strings, as in keyset.h. A zeroed pool is empty.
 */
#pragma once

#include "xperf/base/arena.h"
#include "xperf/base/keyset.h"
#include "xperf/base/vec.h"

struct xp_strpool {
	struct xp_arena arena;
	struct xp_keyset hashes;
	XP_VEC(const char *) texts;
};

void xp_strpool_deinit(struct xp_strpool *pool);
uint32_t xp_strpool_intern(struct xp_strpool *pool, const char *text);
/* XP_NOT_FOUND if absent. */
uint32_t xp_strpool_find(const struct xp_strpool *pool, const char *text);

static inline const char *xp_strpool_text(const struct xp_strpool *pool, uint32_t index)
{
	return pool->texts.items[index];
}

/* The pool's copy: equal strings give equal pointers. */
static inline const char *xp_strpool_copy(struct xp_strpool *pool, const char *text)
{
	return xp_strpool_text(pool, xp_strpool_intern(pool, text));
}

uint64_t xp_hash_text(const char *text);
