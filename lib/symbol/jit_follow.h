/* Following the perf map and the jitdump of a running process. */
#pragma once

#include "binary.h"
#include "xperf/symbol/jit.h"

void xp_jit_follower_destroy(struct xp_jit_follower *follower);
/* Supplies what has been written since the last call. Under the binary's lock. */
void xp_follow_generated(struct xp_binary *binary);
/* What is wrong with a map that has been read, or NULL. */
struct xp_error *xp_perf_map_flaw(const struct xp_jit_file *map, pid_t pid);
