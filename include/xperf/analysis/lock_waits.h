/*
 * Waits for kernel locks: pairs lock:contention_begin with lock:contention_end, and sums the pairs
 * into buckets of integers. lock_rows.h names them afterwards.
 */
#pragma once

#include "xperf/data/stream.h"
#include "xperf/profile/stacks.h"
#include "xperf/profile/time_spans.h"

#define XP_LOCK_BEGIN_EVENT "lock:contention_begin"
#define XP_LOCK_END_EVENT "lock:contention_end"

/* The flags of a begin. */
enum {
	XP_LOCK_SPIN = 1,
	XP_LOCK_READ = 2,
	XP_LOCK_WRITE = 4,
	XP_LOCK_RT = 8,
	XP_LOCK_PERCPU = 16,
	XP_LOCK_MUTEX = 32,
};

/* What buckets are told apart by, besides the flags. */
struct xp_lock_facets {
	bool stack, thread, lock, cgroup;
};

/* The facets that were not asked for are 0. */
struct xp_lock_key {
	uint64_t lock;
	uint64_t cgroup; /* an id */
	uint32_t stack;	 /* in the waits' stacks; kernel frames only */
	uint32_t thread; /* in the machine's threads.all */
	uint64_t flags;	 /* a mutex has XP_LOCK_SPIN only if the waiter never slept */
};

/* Times are in nanoseconds. A zeroed one is empty. */
struct xp_lock_sums {
	uint64_t count, total, max, min;
};

static inline void xp_lock_sums_add(struct xp_lock_sums *sums, const struct xp_lock_sums *more)
{
	sums->min = sums->count ? XP_MIN(sums->min, more->min) : more->min;
	sums->max = XP_MAX(sums->max, more->max);
	sums->total += more->total;
	sums->count += more->count;
}

/* Waits that are in no bucket. */
struct xp_lock_unpaired {
	uint64_t no_begin, no_end;
	uint64_t across_loss; /* the begin and the end may be of two waits */
};

struct xp_lock_bucket {
	struct xp_lock_key key;
	struct xp_lock_sums sums;
};

struct xp_lock_options {
	struct xp_lock_facets facets;
	size_t max_stack; /* 0 for no limit */
	/* Only waits that begin at these times and on these CPUs; NULL for all. */
	const struct xp_time_spans *times;
	const struct xp_cpus *cpus;
	bool live; /* the stream runs dry before it ends */
};

/* Set the options, and zero the rest. It stays where it is. */
struct xp_lock_waits {
	struct xp_lock_options options;

	struct xp_machine *machine;
	struct xp_stacks stacks;
	XP_VEC(struct xp_lock_bucket) buckets;
	struct xp_lock_unpaired unpaired;
	struct xp_lock_reader *reader;
};

/*
 * Fails if the recording lacks the events, or a field that the options need. The stream and the
 * symbolizer outlive the waits.
 */
XP_MUST_USE struct xp_error *xp_lock_waits_start(struct xp_lock_waits *waits,
						 struct xp_stream *stream,
						 struct xp_symbolizer *symbolizer);
void xp_lock_waits_deinit(struct xp_lock_waits *waits);

/* Takes one more batch. *more turns false at the end of the stream, or when it has run dry. */
XP_MUST_USE struct xp_error *xp_lock_waits_step(struct xp_lock_waits *waits, bool *more);
/* Makes the buckets whole, and says what was lost or could not be paired. */
void xp_lock_waits_finish(struct xp_lock_waits *waits, struct xp_notices *notices);
