/* Appends numbers to a buffer without printf, for output that runs to millions of lines. */
#pragma once

#include "xperf/base/buf.h"

/* These fill up to the width on the left. */
void xp_put_unsigned(struct xp_buf *buf, uint64_t value, size_t width, char fill);
void xp_put_hex(struct xp_buf *buf, uint64_t value, size_t width, char fill);
void xp_put_signed(struct xp_buf *buf, int64_t value, size_t width, char fill);
