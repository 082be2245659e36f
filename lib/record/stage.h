/* The stages of a recorder. Each has a row in recorder.c. */
#pragma once

#include "xperf/data/stage.h"
#include "xperf/record/recorder.h"
#include "xperf/symbol/symbolizer.h"

struct xp_stage_context {
	const struct xp_recorder_options *options;
	const struct xp_recording *captured;
	/* Describes what leaves the stages made so far. One that changes samples changes it. */
	struct xp_recording *stored;
	struct xp_notices *notices;
	struct xp_symbolizer *symbolizer; /* that stages, and the files of a long run, share */
};

/* Returns NULL where the recording does not need the stage. */
typedef struct xp_stage *xp_stage_maker(const struct xp_stage_context *context);

/* Turns the running totals of a :S group into one plain sample for each member. Comes first. */
xp_stage_maker xp_group_stage_create;
/* Drops the tracepoints that the recorder's threads hit. */
xp_stage_maker xp_own_hits_stage_create;
/* Puts build-ids into the records of mappings. */
xp_stage_maker xp_build_id_stage_create;
/* Turns context switches into samples of the waits between them. */
xp_stage_maker xp_off_cpu_stage_create;
/* Keeps the names of only those cgroups that samples refer to. Takes samples as they are stored. */
xp_stage_maker xp_used_cgroups_stage_create;
/* Adds records of the symbols that samples hit. Each file has its own: see part.h. */
xp_stage_maker xp_symbol_stage_create;
/* Lists the build-ids of the mappings in a file's header. NULL for a pipe, which has none. */
struct xp_stage *xp_listing_stage_create(struct xp_writer *writer);
