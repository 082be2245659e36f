/*
 * Waits for kernel locks: pairs lock:contention_begin with lock:contention_end, and adds the
 * intervals to a profile. lock_report.h makes rows of that.
 */
#pragma once

#include "xperf/data/pairing.h"
#include "xperf/profile/profile.h"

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

struct xp_lock_options {
	/*
	 * Waits have a thread, a cgroup, a stack of kernel frames, their lock as the subject and
	 * its flags as the kind. A mutex has XP_LOCK_SPIN only if the waiter never slept.
	 */
	uint64_t facets;
	size_t max_stack; /* 0 for no limit */
	/* Only waits that begin at these times and on these CPUs; NULL for all. */
	const struct xp_time_spans *times;
	const struct xp_cpus *cpus;
};

struct xp_lock_waits {
	struct xp_lock_options options;
	struct xp_profile *profile;
	uint32_t event; /* whose tally has the waits */
	/* Waits that are left out. */
	struct xp_pairing pairing;
	uint64_t across_loss; /* the begin and the end may be of two waits */
	struct xp_lock_reader *reader;
};

/*
 * Fails if the recording lacks the events, or a field that the options need. The waits must not
 * move, and the stream and the symbolizer outlive them. Deinit them after a failure too.
 */
XP_MUST_USE struct xp_error *xp_lock_waits_init(struct xp_lock_waits *waits,
						const struct xp_lock_options *options,
						struct xp_stream *stream,
						struct xp_symbolizer *symbolizer);
void xp_lock_waits_deinit(struct xp_lock_waits *waits);

/* Takes one more batch. *more turns false at the end of the stream, or when it has run dry. */
XP_MUST_USE struct xp_error *xp_lock_waits_step(struct xp_lock_waits *waits, bool *more);
/* Adds the waits that were held back, and says what was lost or could not be paired. */
void xp_lock_waits_finish(struct xp_lock_waits *waits, struct xp_notices *notices);
