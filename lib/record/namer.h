/* Finds the symbols that samples hit, and encodes each once. It is used by one thread. */
#pragma once

#include "xperf/profile/replay.h"

/* Replaces a sample in the namer's batches. A call chain with its markers follows. */
struct xp_sampled_addresses {
	struct xp_record header;
	uint64_t time;
	uint32_t pid, tid;
} __attribute__((packed, may_alias));

struct xp_namer;

/* For a whole run, or one file of several. The symbolizer must outlast it. */
XP_ALLOCATES struct xp_namer *xp_namer_create(const struct xp_recording *recording,
					      struct xp_symbolizer *symbolizer, bool whole_run);
void xp_namer_destroy(struct xp_namer *namer);
struct xp_machine *xp_namer_machine(struct xp_namer *namer);

/* As soon as a batch is there: takes hold of what may be out of reach once its process ends. */
void xp_namer_preview(struct xp_namer *namer, const struct xp_batch *batch);
/* Once the replay has yielded it. */
void xp_namer_count(struct xp_namer *namer, struct xp_replay *replay, const struct xp_batch *batch);
/* After a round marker: see profile/forgetting.h. */
void xp_namer_drop_ended(struct xp_namer *namer);
/* Appends records for the symbols that were first hit since the last call. */
void xp_namer_encode(struct xp_namer *namer, bool ended, struct xp_buf *records);
