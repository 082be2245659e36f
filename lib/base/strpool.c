#include "xperf/base/strpool.h"

void xp_strpool_deinit(struct xp_strpool *pool)
{
	xp_arena_deinit(&pool->arena);
	xp_keyset_deinit(&pool->hashes);
	xp_vec_deinit(&pool->texts);
}

uint64_t xp_hash_text(const char *text)
{
	size_t left = strlen(text);
	uint64_t hash = left, word;

	for (; left >= sizeof(word); left -= sizeof(word), text += sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		hash = xp_hash_mix(hash, word);
	}
	word = 0;
	memcpy(&word, text, left);
	return xp_hash_mix(hash, word);
}

/* Strings with one hash take the following hash values. On a miss, *hash is the free one. */
static uint32_t look_up(const struct xp_strpool *pool, const char *text, uint64_t *hash)
{
	for (*hash = xp_hash_text(text);; ++*hash) {
		const uint32_t index = xp_keyset_find(&pool->hashes, hash, 1);

		if (index == XP_NOT_FOUND || !strcmp(pool->texts.items[index], text))
			return index;
	}
}

uint32_t xp_strpool_find(const struct xp_strpool *pool, const char *text)
{
	uint64_t hash;

	return look_up(pool, text, &hash);
}

uint32_t xp_strpool_intern(struct xp_strpool *pool, const char *text)
{
	uint64_t hash;
	const uint32_t index = look_up(pool, text, &hash);

	if (index != XP_NOT_FOUND)
		return index;
	xp_vec_push(&pool->texts, xp_arena_strdup(&pool->arena, text));
	return xp_keyset_add(&pool->hashes, &hash, 1);
}
