#include "xperf/profile/stacks.h"

void xp_stacks_deinit(struct xp_stacks *stacks)
{
	xp_keyset_deinit(&stacks->keys);
	xp_vec_deinit(&stacks->latest);
}

/*
 * A chain mostly starts as the one before did. Trying that before the hash table takes a report of
 * 620,000 samples, 19 frames deep on average, from 190 ms of CPU time to 145.
 */
static inline uint32_t extend(struct xp_stacks *stacks, uint32_t caller, struct xp_frame frame,
			      size_t depth)
{
	const uint64_t key[] = { frame.offset, xp_pack32(caller, frame.object) };

	if (depth < stacks->latest.count) {
		const uint64_t *latest =
			xp_keyset_key(&stacks->keys, stacks->latest.items[depth], 2);

		if (latest[0] == key[0] && latest[1] == key[1])
			return stacks->latest.items[depth];
	} else {
		xp_vec_resize(&stacks->latest, depth + 1);
	}
	return stacks->latest.items[depth] = xp_keyset_intern(&stacks->keys, key, 2);
}

uint32_t xp_stacks_intern(struct xp_stacks *stacks, const struct xp_chain *chain)
{
	uint32_t stack = XP_NO_STACK;
	size_t depth = 0;

	if (chain->cut)
		stack = extend(stacks, stack, (struct xp_frame){ XP_OBJECT_CUT, chain->cut },
			       depth++);
	for (size_t i = chain->links.count; i-- > 0;)
		stack = extend(stacks, stack, chain->links.items[i].frame, depth++);
	return stack;
}

uint32_t xp_stacks_push(struct xp_stacks *stacks, uint32_t caller, struct xp_frame frame)
{
	return xp_keyset_intern(&stacks->keys,
				(uint64_t[]){ frame.offset, xp_pack32(caller, frame.object) }, 2);
}

uint32_t xp_stacks_add(struct xp_stacks *stacks, struct xp_stack stack)
{
	const uint64_t key[] = { stack.cut ?: stack.frame.offset,
				 xp_pack32(stack.caller, stack.frame.object) };

	return xp_keyset_add(&stacks->keys, key, 2);
}
