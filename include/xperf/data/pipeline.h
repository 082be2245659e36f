/*
 * A stream that is another stream after a list of stages. A batch that the stages pass on unchanged
 * is not copied. They get add() and, unless the input is live, finish().
 */
#pragma once

#include "xperf/data/stage.h"

struct xp_pipeline;

/* Without stages it yields what the input does. The input outlives it. */
XP_ALLOCATES struct xp_pipeline *xp_pipeline_create(struct xp_stream *input);
/* Destroys the stages too. Batches of the input that were never released stay with the input. */
void xp_pipeline_destroy(struct xp_pipeline *pipeline);

/* Puts a stage, unless it is NULL, after the others. It sees only what is read from then on. */
void xp_pipeline_add_stage(struct xp_pipeline *pipeline, struct xp_stage *stage);
struct xp_stream *xp_pipeline_stream(struct xp_pipeline *pipeline);

/* Takes the whole input through the stages at once. The stream still yields all of it. */
XP_MUST_USE struct xp_error *xp_pipeline_read_ahead(struct xp_pipeline *pipeline);
