/* What threads had counted when they ended: the READ records of `record -s`. */
#pragma once

#include "xperf/base/map.h"
#include "xperf/data/stage.h"

struct xp_read_record {
	uint32_t pid, tid;
	const struct xp_recorded_event *event;
	struct xp_read_values values;
};

/* False if it is damaged, or of no event. */
bool xp_read_record_decode(const struct xp_recording *recording, const struct xp_record *record,
			   struct xp_read_record *out);

/* A stage that adds them up. It stays with its owner, and must outlive the reading. */
struct xp_thread_counts {
	struct xp_stage stage;
	const struct xp_recording *recording;
	struct xp_keyset threads;	 /* xp_pack32(pid, tid), in order of ending */
	XP_MAP(uint64_t, uint64_t) sums; /* by xp_pack32(index in threads, event) */
};

void xp_thread_counts_init(struct xp_thread_counts *counts, const struct xp_recording *recording);
void xp_thread_counts_deinit(struct xp_thread_counts *counts);
