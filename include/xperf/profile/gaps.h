/*
 * When each CPU's ring lost records. A gap can hide one wait's end and the next one's begin, so a
 * pair that meets one proves nothing. Only the order of the file shows where a gap starts, so this
 * is a stage before the merge by time. It passes all batches on.
 */
#pragma once

#include "xperf/base/map.h"
#include "xperf/data/stage.h"
#include "xperf/profile/time_spans.h"

struct xp_gaps {
	struct xp_stage stage;
	const struct xp_recording *recording;
	XP_MAP(uint32_t, struct xp_cpu_gaps) cpus;
	struct xp_time_spans anywhere;
	uint64_t placed_records; /* how many lost ones the gaps account for */

	uint64_t relied_on_until; /* set by the caller */
	bool came_late;		  /* a gap turned up that starts before that time */
};

void xp_gaps_init(struct xp_gaps *gaps, const struct xp_recording *recording);
void xp_gaps_deinit(struct xp_gaps *gaps);
/* At the end: losses that no ring has told of came after the last sample of some CPU. */
void xp_gaps_finish(struct xp_gaps *gaps, uint64_t lost_records);

bool xp_gaps_meet(const struct xp_gaps *gaps, uint32_t cpu, struct xp_time_span span);
bool xp_gaps_meet_anywhere(const struct xp_gaps *gaps, struct xp_time_span span);
