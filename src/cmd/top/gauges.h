/* Watched files, frame by frame: a level as last read, and a total as its rate over the frame. */
#pragma once

#include "xperf/base/buf.h"
#include "xperf/event/file_log.h"

/* A zeroed one is empty. */
XP_VEC_TYPE(xp_gauges, struct xp_gauge);

void xp_gauges_deinit(struct xp_gauges *gauges);
/* Ends a frame: takes the polls out of the log. */
void xp_gauges_advance(struct xp_gauges *gauges, struct xp_file_log *log);
/* A comment line for each, escaped for a terminal. */
void xp_gauges_text(const struct xp_gauges *gauges, struct xp_buf *out);
