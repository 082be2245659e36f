/*
 * What the scheduler's tracepoints tell of the whole machine: who wakes whom, and what has had each
 * CPU lately. Their samples go in by time, and are not stored. Some may be missing: a BPF program
 * on a tracepoint can suppress them.
 */
#pragma once

#include "xperf/data/off_cpu.h"
#include "xperf/data/sideband.h"

struct xp_scheduler;

/* NULL if the tracepoints are not among the events. */
struct xp_scheduler *xp_scheduler_create(const struct xp_recording *captured,
					 struct xp_notices *notices);
void xp_scheduler_destroy(struct xp_scheduler *scheduler);

struct xp_wakeup {
	pid_t woken; /* 0 for a sample that is no wake-up, and for a thread without an id */
	bool uninterruptible; /* its sleep was */
	struct xp_waker waker;
};

/* Takes a sample of one of its events. */
struct xp_wakeup xp_scheduler_add(struct xp_scheduler *scheduler,
				  const struct xp_recorded_event *event,
				  const struct xp_record *record);
/* The thread on that CPU has given itself a new name. */
void xp_scheduler_rename(struct xp_scheduler *scheduler, uint32_t cpu, uint32_t tid,
			 const char *name);
/* For a pause, in which threads switch unseen. */
void xp_scheduler_forget(struct xp_scheduler *scheduler);

/* The address at which a new thread will start, or 0. */
uint64_t xp_scheduler_thread_start(const struct xp_scheduler *scheduler);
/* The thread that is on that CPU. */
struct xp_waker xp_scheduler_waker(struct xp_scheduler *scheduler, uint32_t cpu, uint32_t pid,
				   uint32_t tid);
/* For a wait that ends now. `arrived` is the waiter, if it has just got this CPU; else 0. */
struct xp_blocker xp_scheduler_blocker(struct xp_scheduler *scheduler, uint32_t cpu_number,
				       uint64_t begin, uint64_t end, pid_t arrived);
