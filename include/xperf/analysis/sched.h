/*
 * Follows threads through the scheduler's tracepoints. Give it every record in time order; for each
 * that matters, it says what happened, and how long the thread had waited and run.
 *
 *	left		woken		arrived		leaves
 *	  |---------------- wait ---------|----- run -----|
 *			  |---- delay ----|
 *
 * A thread that is preempted counts as woken at once. Ids and names are those in the payloads,
 * which also hold for a thread that is exiting, or outside the recorder's PID namespace.
 */
#pragma once

#include "xperf/data/pairing.h"
#include "xperf/profile/gaps.h"
#include "xperf/profile/samples.h"

#define XP_SCHED_SWITCH "sched:sched_switch"
#define XP_SCHED_WAKING "sched:sched_waking"
#define XP_SCHED_WAKEUP "sched:sched_wakeup" /* later than that, and used only without it */
#define XP_SCHED_WAKEUP_NEW "sched:sched_wakeup_new"
#define XP_SCHED_MIGRATE "sched:sched_migrate_task"
#define XP_SCHED_RUNTIME "sched:sched_stat_runtime"

/* A time whose begin was not recorded, or during which records were lost. */
#define XP_UNTIMED UINT64_MAX

/* How a thread came onto its CPU. Each of the times may be XP_UNTIMED. */
struct xp_sched_arrival {
	uint64_t time, wait, delay;
	uint64_t until_migration; /* the part of the delay before it was moved, or 0 */
	int32_t priority;
	char left_as; /* the letter of its state during the wait */
	bool first;   /* no earlier event told of the thread */
};

/* One generation of a tid. Each CPU has an idle task of its own, with the tid 0. */
struct xp_sched_task {
	uint32_t index; /* in `tasks` */
	uint32_t tid;
	uint32_t pid, parent;		 /* XP_NO_ID if unknown */
	char comm[16];			 /* the latest; empty if unknown */
	bool seen;			 /* in a tracepoint */
	struct xp_sched_arrival arrival; /* the latest */

	struct xp_open_interval wait, delay;
	uint64_t migrated_at;
	bool awake; /* its wake-up has been seen, so another one says nothing */
};

enum xp_sched_kind {
	XP_SCHED_OTHER,
	XP_SCHED_SWITCHED, /* `task` left the CPU to `other` */
	XP_SCHED_WOKEN,	   /* by `other`, or by an interrupt of it */
	XP_SCHED_MIGRATED, /* likewise */
	XP_SCHED_RAN,	   /* the kernel charged `task` with `amount` nanoseconds */
	XP_SCHED_LOST,	   /* `amount` records of the CPU */
};

/* Only the members of its kind are set. */
struct xp_sched_event {
	enum xp_sched_kind kind;
	uint32_t cpu;
	uint64_t time;
	const struct xp_sched_task *task, *other;
	uint64_t amount;
	uint32_t from_cpu, to_cpu;
	/* Of the task that left: */
	struct xp_sched_arrival arrival;
	int32_t priority;
	char state; /* as the recorded kernel prints it: R, S, D and so on */
};

struct xp_sched_cpu {
	struct xp_sched_task *idle, *current;
};

struct xp_sched {
	XP_VEC(struct xp_sched_task *) tasks;
	bool has_wakeups, has_migrations, has_runtimes;
	bool in_namespace;	  /* a task's pid is that of the recorder's, but its tid is not */
	struct xp_pairing delays; /* no_begin counts arrivals without a wake-up */
	uint64_t delays_across_loss;
	uint64_t switches, unknown_arrivals;

	struct xp_machine *machine;
	const struct xp_gaps *gaps;
	struct xp_sched_formats *formats;
	struct xp_pairing waits;
	XP_MAP(uint32_t, struct xp_sched_task *) by_tid;
	/* By the low bits of the tid. Without it, the benchmark's `sched latency` takes 18% longer.
	 */
	struct xp_sched_task *recent[4096];
	XP_VEC(struct xp_sched_cpu) cpus;
};

/*
 * The records must have passed through `gaps`. Fails if the machine's recording has no usable
 * switches. A zeroed one may be released too.
 */
XP_MUST_USE struct xp_error *xp_sched_init(struct xp_sched *sched, struct xp_machine *machine,
					   const struct xp_gaps *gaps);
void xp_sched_deinit(struct xp_sched *sched);

/* Returns the kind that it has set. */
enum xp_sched_kind xp_sched_take(struct xp_sched *sched, const struct xp_resolved_record *record,
				 struct xp_sched_event *out);
/* At the end: says which times could not be measured. */
void xp_sched_notices(const struct xp_sched *sched, struct xp_notices *notices);
