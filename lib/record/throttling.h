/*
 * Which waits were for a cgroup's CPU limit. No tracepoint tells, so the throttled time that
 * cpu.stat has counted meanwhile is shared out among the waits that fit it.
 */
#pragma once

#include "xperf/base/map.h"
#include "xperf/system/cgroups.h"
#include "xperf/system/target.h"

struct xp_throttling {
	struct xp_cgroups hierarchy; /* that of the cpu controller */
	struct xp_strpool paths;     /* beside the accounts */
	XP_VEC(struct xp_throttle_account) accounts;
	XP_MAP(uint64_t, uint32_t) by_cgroup; /* for threads that have ended since */
	clockid_t clock;
	uint64_t waits, ns; /* that were found to be throttled */
};

/* A thread's account, as looked up last. It starts zeroed. */
struct xp_throttle_cache {
	uint64_t valid_until;
	uint32_t account;
};

/* A wait of a thread that could have run. */
struct xp_runnable_wait {
	struct xp_task task;
	uint64_t cgroup;
	uint64_t begin, end;
	uint32_t cpu;
	bool cpu_was_idle;
};

void xp_throttling_init(struct xp_throttling *throttling, clockid_t clock);
void xp_throttling_deinit(struct xp_throttling *throttling);

/* Waits come in the order of their ends. */
bool xp_throttling_explains(struct xp_throttling *throttling, const struct xp_runnable_wait *wait,
			    struct xp_throttle_cache *cache);
