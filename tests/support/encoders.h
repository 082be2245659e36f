/* Records that only the kernel writes, as data/sideband.h encodes the others. */
#pragma once

#include "xperf/data/sideband.h"

/* THROTTLE and UNTHROTTLE. */
struct xp_throttle_record {
	uint64_t time, id, stream_id;
	bool lifted;
};

void xp_task_encode(struct xp_buf *out, const struct xp_task_record *task,
		    const struct xp_stamp *stamp);
void xp_throttle_encode(struct xp_buf *out, const struct xp_throttle_record *throttle,
			const struct xp_stamp *stamp);
void xp_switch_encode(struct xp_buf *out, const struct xp_switch_record *change,
		      const struct xp_stamp *stamp);
