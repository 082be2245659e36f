/*
 * The records that a tool wrote, not the kernel. Through them a pipe, or a file that was never
 * finished, describes itself.
 */
#pragma once

#include "xperf/data/recording.h"

/* A zeroed one is at the start of a recording. */
struct xp_tool_records {
	struct xp_message_joiner joiner;
	bool begin_seen, end_seen; /* xperf's own marks */
};

void xp_tool_records_deinit(struct xp_tool_records *state);
/* Updates the recording. False if the records after this one cannot be understood. */
bool xp_tool_records_apply(struct xp_tool_records *state, struct xp_recording *recording,
			   const struct xp_record *record);
