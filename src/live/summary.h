/* What `xperf record` says about its run, on stderr. */
#pragma once

#include "xperf/capture/capture.h"
#include "xperf/record/recorder.h"

/* A line for each event as it was opened. */
void xp_print_opened_events(const struct xp_recording *recording);

/* Adds notices of what was lost and throttled. */
void xp_notice_losses(struct xp_notices *notices, const struct xp_capture_totals *captured,
		      uint64_t samples);
void xp_print_record_summary(const struct xp_finished_file *file);
