/* Distinct call chains, each as (its caller's chain, a frame). A zeroed table is empty. */
#pragma once

#include "xperf/profile/chain.h"

#define XP_NO_STACK XP_NOT_FOUND

struct xp_stack {
	uint32_t caller;       /* a smaller number, or XP_NO_STACK */
	struct xp_frame frame; /* a chain that was cut starts at one in XP_OBJECT_CUT */
	enum xp_cut cut;       /* why, at that frame; a key holds it in place of the offset */
};

struct xp_stacks {
	struct xp_keyset keys;
	XP_VEC(uint32_t) latest; /* the last chain's stack at each depth, from the outermost */
};

void xp_stacks_deinit(struct xp_stacks *stacks);
uint32_t xp_stacks_intern(struct xp_stacks *stacks, const struct xp_chain *chain);

static inline struct xp_stack xp_stacks_get(const struct xp_stacks *stacks, uint32_t stack)
{
	const uint64_t *key = xp_keyset_key(&stacks->keys, stack, 2);
	const uint32_t caller = (uint32_t)(key[1] >> 32), object = (uint32_t)key[1];

	if (XP_UNLIKELY(object == XP_OBJECT_CUT))
		return (struct xp_stack){ caller, { .object = object }, (enum xp_cut)key[0] };
	return (struct xp_stack){ .caller = caller, .frame = { object, key[0] } };
}

/* The stack that has one more frame on top. */
uint32_t xp_stacks_push(struct xp_stacks *stacks, uint32_t caller, struct xp_frame frame);
/* It must not be there yet. */
uint32_t xp_stacks_add(struct xp_stacks *stacks, struct xp_stack stack);
