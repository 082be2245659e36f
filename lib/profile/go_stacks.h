/*
 * Go begins some stacks without clearing the frame pointer. It then leads to the stack of another
 * thread or of a goroutine that has moved on, and the kernel follows it to stale frames.
 */
#pragma once

#include "xperf/profile/chain.h"

/* Ends a chain at the function with which Go began the stack. False if it has none. */
bool xp_chain_end_go_stack(struct xp_chain *chain);
/* Whether it was cut where C calls Go: newer versions make a record there that has no address. */
bool xp_chain_is_at_go_callback(struct xp_chain *chain);
void xp_go_stacks_forget(struct xp_go_stacks *stacks, const struct xp_objects *objects);
void xp_go_stacks_destroy(struct xp_go_stacks *stacks);
