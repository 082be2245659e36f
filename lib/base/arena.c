#include "xperf/base/arena.h"

#include <string.h>

enum {
	/* Small, as each binary has some: twice this costs a report of 70,000 another 32 MB. */
	FIRST_BLOCK_SIZE = 96,
	LARGEST_BLOCK_SIZE = 1 << 20,
};

struct xp_arena_block {
	struct xp_arena_block *older;
	size_t size;
	char bytes[];
};

void xp_arena_deinit(struct xp_arena *arena)
{
	while (arena->block) {
		struct xp_arena_block *older = arena->block->older;

		free(arena->block);
		arena->block = older;
	}
	arena->used = 0;
}

void *xp_arena_alloc(struct xp_arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		xp_out_of_memory();
	size = xp_align_up(size, 8);
	if (!arena->block || size > arena->block->size - arena->used) {
		const size_t usual = arena->block
					     ? XP_MIN(arena->block->size * 2, LARGEST_BLOCK_SIZE)
					     : FIRST_BLOCK_SIZE;
		struct xp_arena_block *block = xp_alloc(1, sizeof(*block) + XP_MAX(size, usual));

		block->older = arena->block;
		block->size = XP_MAX(size, usual);
		*arena = (struct xp_arena){ .block = block };
	}
	arena->used += size;
	return arena->block->bytes + arena->used - size;
}

char *xp_arena_strndup(struct xp_arena *arena, const char *text, size_t length)
{
	length = strnlen(text, length);
	return memcpy(xp_arena_alloc(arena, length + 1), text, length);
}

char *xp_arena_strdup(struct xp_arena *arena, const char *text)
{
	return xp_arena_strndup(arena, text, strlen(text));
}
