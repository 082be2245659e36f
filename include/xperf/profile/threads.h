/*
 * Threads and their address spaces over time: the rules of fork, exec and mmap. Records are applied
 * in time order; a lookup names its time, which may lie before the latest record. An exit closes
 * nothing, since samples follow it. A long run drops ended threads with compaction.h.
 */
#pragma once

#include "xperf/base/strpool.h"
#include "xperf/data/sideband.h"
#include "xperf/profile/space.h"
#include "xperf/symbol/symbolizer.h"
#include "xperf/system/live_tasks.h"

/* One generation of a tid: when the number is used again, that is another thread. */
struct xp_thread {
	uint32_t index; /* in xp_threads.all */
	uint32_t pid, tid;
	const struct xp_thread *process; /* its main thread; itself in that one */
	const char *comm;		 /* the latest */
};

/* What a thread was called and could see during [from, until). */
struct xp_thread_state {
	uint64_t from, until;
	struct xp_space *space;
	uint32_t comm; /* in xp_threads.comms */
	uint32_t tag;  /* for whoever sums the samples; starts as 0 */
	struct xp_thread *thread;
	struct xp_thread_state *older;
};

/* The states of all threads that have had one pid and tid. */
struct xp_thread_history {
	struct xp_task_life life;
	struct xp_thread_state *newest;
};

/* A zeroed table is empty. Threads, states and spaces never move. */
struct xp_threads {
	struct xp_arena arena;
	struct xp_strpool comms;
	XP_LIVE_TASKS(struct xp_task, struct xp_thread_history) by_id;
	XP_VEC(struct xp_thread *) all;
	XP_VEC(struct xp_space *) spaces;
	size_t size; /* states and mappings, with the inherited ones that compaction would copy */
};

void xp_threads_deinit(struct xp_threads *threads);

/* NULL for a thread that is not known. It changes nothing. */
struct xp_thread_state *xp_threads_find(const struct xp_threads *threads, uint32_t pid,
					uint32_t tid, uint64_t time);
/* A thread that no record has announced is added here, named ":TID". */
struct xp_thread_state *xp_threads_at(struct xp_threads *threads, uint32_t pid, uint32_t tid,
				      uint64_t time);
/* False while it is named ":TID". */
bool xp_threads_has_name(struct xp_threads *threads, const struct xp_thread_state *state);

/* Tasks outside the recorder's PID namespace share the idle task's id: skip their records. */
bool xp_record_is_of_hidden_task(const struct xp_record *record);
/* Applies a COMM, FORK or EXIT. False if it is damaged. */
bool xp_threads_apply(struct xp_threads *threads, const struct xp_record *record, uint64_t time);
/* Takes any record. A reading that an exec or a new name has overtaken is dropped. */
void xp_threads_apply_cmdline(struct xp_threads *threads, const struct xp_record *record);
/* Its own; or, between a fork and an exec, that of its parent. */
const struct xp_cmdline *xp_space_cmdline(const struct xp_space *space);
/* The text, or else the name and why there is no more. To be freed. */
XP_ALLOCATES char *xp_cmdline_label(const struct xp_space *space);
/* Applies the mapping of a user's MMAP, unless it only copies code: then this returns false. */
bool xp_threads_map(struct xp_threads *threads, const struct xp_mmap_record *mmap,
		    enum xp_binary_kind kind, struct xp_mapping mapping);

/* For the kernel's mappings and generated code, which last as long as the table too. */
struct xp_space *xp_threads_new_space(struct xp_threads *threads, struct xp_space *parent,
				      uint64_t fork_time);
void xp_threads_map_into(struct xp_threads *threads, struct xp_space *space,
			 const struct xp_mapping *mapping);

/* The first state of a tid reaches back to time 0. A late record counts from the one before it. */
struct xp_thread_state *xp_threads_begin_state(struct xp_threads *threads, struct xp_thread *thread,
					       uint32_t comm, struct xp_space *space,
					       uint64_t time);
/* Makes the threads that are over unknown. Only compaction frees their memory. */
void xp_threads_drop_ended(struct xp_threads *threads, uint64_t now, uint64_t reached);
