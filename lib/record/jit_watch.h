/*
 * Follows the perf maps and jitdumps of running processes, and stores the entries that cover an
 * address that was hit. Runtimes buffer what they write, so an entry may come long after its hit.
 */
#pragma once

#include "xperf/base/map.h"
#include "xperf/profile/objects.h"

struct xp_jit_watch {
	struct xp_objects *objects;
	XP_MAP(uint32_t, struct xp_jit_process) processes; /* by object */
	uint64_t next_pass_ns;
};

void xp_jit_watch_init(struct xp_jit_watch *watch, struct xp_objects *objects);
void xp_jit_watch_deinit(struct xp_jit_watch *watch);
/* The object is a process's generated code. */
void xp_jit_watch_process(struct xp_jit_watch *watch, uint32_t object);
/* The object is a mapped dump. */
void xp_jit_watch_dump(struct xp_jit_watch *watch, uint32_t object);
void xp_jit_watch_hit(struct xp_jit_watch *watch, struct xp_frame frame);
/* Appends records for what is new. Until the recording has ended, it looks only now and then. */
void xp_jit_watch_encode(struct xp_jit_watch *watch, bool ended, struct xp_buf *records);
