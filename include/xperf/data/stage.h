/*
 * A stage takes batches of records and passes them on, changed or not. Stages form a list: the
 * recorder's ends in the file, and a pipeline's (pipeline.h) in a stream. stage_thread.h runs one
 * on a thread of its own. Each kind of stage embeds this struct as its first member.
 *
 * Where the records come from rings, a round marker is a batch of its own.
 */
#pragma once

#include "xperf/data/built_batch.h"

struct xp_stage {
	/* The batch lasts only for the call. */
	struct xp_error *(*add)(struct xp_stage *stage, const struct xp_batch *batch);

	/* The other callbacks may be NULL. */

	/* After every pass over the rings, even one that found nothing. */
	struct xp_error *(*end_pass)(struct xp_stage *stage);
	/* The events have been started or paused. */
	struct xp_error *(*enable)(struct xp_stage *stage, bool enabled);
	/* No more batches will come. */
	struct xp_error *(*finish)(struct xp_stage *stage);
	/* NULL for a stage that its list does not own. */
	void (*destroy)(struct xp_stage *stage);

	struct xp_stage *next;
	/*
	 * Whether a marker has come in this pass. If none has by end_pass(), the rings were empty,
	 * and nothing older than what the stage holds can still come.
	 */
	bool pass_had_round;
};

static inline struct xp_error *xp_stage_add(struct xp_stage *stage, const struct xp_batch *batch)
{
	stage->pass_had_round |= batch->rounds > 0;
	return stage->add(stage, batch);
}

/* Hands a batch to the next stage. */
static inline struct xp_error *xp_stage_pass(struct xp_stage *stage, const struct xp_batch *batch)
{
	return xp_stage_add(stage->next, batch);
}

/* Passes on the records that a stage has built, if there are any, and empties the batch. */
XP_MUST_USE struct xp_error *xp_stage_pass_built(struct xp_stage *stage,
						 struct xp_built_batch *built);

/* Puts a stage, unless it is NULL, before the last of the list: the one that takes the result. */
void xp_stages_insert(struct xp_stage **list, struct xp_stage *stage);

/* Each of these calls the stages of a list in order, up to the first that fails. */
XP_MUST_USE struct xp_error *xp_stages_end_pass(struct xp_stage *list);
XP_MUST_USE struct xp_error *xp_stages_enable(struct xp_stage *list, bool enabled);
XP_MUST_USE struct xp_error *xp_stages_finish(struct xp_stage *list);
void xp_stages_destroy(struct xp_stage *list);
