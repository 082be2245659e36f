/* The fields of a sample, for raw_dump.h. */
#pragma once

#include "xperf/data/recording.h"

/* From its name to the last of its lines. */
void xp_put_raw_sample(struct xp_buf *out, const struct xp_recording *recording,
		       const struct xp_recorded_event *event, const struct xp_record *record,
		       const struct xp_sample *sample);
