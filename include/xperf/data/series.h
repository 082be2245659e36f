/* A log of file polls as messages in a recording. */
#pragma once

#include "xperf/data/message.h"
#include "xperf/event/file_log.h"

/* These append records: a message for each series, and one for each poll. */
void xp_file_log_encode_series(const struct xp_file_log *log, struct xp_buf *out);
void xp_file_log_encode_polls(const struct xp_file_log *log, struct xp_buf *out);
/* Takes any message. False for one of its own that is damaged. */
bool xp_file_log_absorb(struct xp_file_log *log, const struct xp_message *message);
