/*
 * Runs a stage on a thread of its own, for work that would keep the rings waiting. The result is a
 * stage too. It queues what it is given, wakes the thread at the end of each pass, and passes on
 * what the inner stage has produced by then. It waits for the thread only in finish().
 *
 * The inner stage sees these differences:
 * - A batch lasts until it calls xp_stage_thread_release(), so it can hold batches without a copy.
 * - A pass that brought no round marker comes as an empty batch that counts as a round.
 * - end_pass() is called whenever it has been given all that was queued, and enable() never.
 * - finish() and destroy() run on the caller's thread, after its own has ended.
 */
#pragma once

#include "xperf/data/stage.h"

struct xp_stage_thread_options {
	/*
	 * Appends the records that the inner stage is to get for a batch; with NULL it gets all.
	 * Runs on the caller's thread. The backlog is the size of the batches that are not released
	 * yet.
	 */
	void (*select)(struct xp_stage *inner, const struct xp_batch *batch, size_t backlog,
		       struct xp_buf *out);
	/* The input is passed on at once as well, so the inner stage only adds records to it. */
	bool passes_input;
};

/* Takes over the inner stage, and destroys it if the thread cannot be started. */
XP_MUST_USE struct xp_error *xp_stage_thread_create(struct xp_stage *inner,
						    const struct xp_stage_thread_options *options,
						    struct xp_stage **out);

/* For the inner stage: it is done with the oldest batch that it has. */
void xp_stage_thread_release(struct xp_stage *inner);
