/*
 * Keeps a table of threads from growing during a long run: it is replaced by a copy that lacks the
 * threads that have ended, and the past of the others. Every pointer and index into it changes. See
 * system/live_tasks.h for `now` and `reached`.
 */
#pragma once

#include "xperf/profile/threads.h"

struct xp_compaction {
	struct xp_threads *threads;
	struct xp_threads former;
	XP_VEC(struct xp_thread *) thread_copies; /* by former index */
	XP_MAP(const struct xp_space *, struct xp_space *) space_copies;
	uint64_t now;
};

static inline bool xp_compaction_is_due(const struct xp_threads *threads, uint64_t reached)
{
	return xp_sweep_is_due(&threads->by_id.sweep, threads->size, reached);
}

void xp_compaction_begin(struct xp_compaction *compaction, struct xp_threads *threads, uint64_t now,
			 uint64_t reached);
/* Each takes something of the former table, copies it if it was dropped, and returns the new one.
 */
uint32_t xp_compaction_thread(struct xp_compaction *compaction, uint32_t thread);
uint32_t xp_compaction_comm(struct xp_compaction *compaction, uint32_t comm);
struct xp_space *xp_compaction_space(struct xp_compaction *compaction,
				     const struct xp_space *space);
/* Frees the former table. */
void xp_compaction_end(struct xp_compaction *compaction);
