/*
 * The last stage: it puts the records into one file, into a series of them, or into a window in
 * memory that is written on demand. Another thread completes a file of a series.
 */
#pragma once

#include "stage.h"

/* A batch of just this record ends a file. It keeps its place through stages that delay records. */
#define XP_RECORD_CUT XP_RECORD_FINISHED_INIT

struct xp_store;

/* Fails if the first file cannot be created. The options outlive the store. */
XP_MUST_USE struct xp_error *xp_store_create(const struct xp_recorder_options *options,
					     struct xp_store **out);
void xp_store_destroy(struct xp_store *store);
/* It has no destroy of its own. */
struct xp_stage *xp_store_stage(struct xp_store *store);

/* Before and after the start-up records. */
XP_MUST_USE struct xp_error *xp_store_begin(struct xp_store *store,
					    const struct xp_stage_context *context);
XP_MUST_USE struct xp_error *xp_store_end_startup(struct xp_store *store);

/* As those of the recorder. */
XP_MUST_USE struct xp_error *xp_store_commit(struct xp_store *store);
struct xp_recorder_totals xp_store_totals(const struct xp_store *store);
bool xp_store_next_file(struct xp_store *store, struct xp_finished_file *out);
