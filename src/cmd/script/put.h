/* Small pieces of output that the parts of `script` share. Each appends to the buffer. */
#pragma once

#include "output/escape.h"
#include "xperf/base/digits.h"

/* Escaped, and filled up to the width on the left. */
void xp_put_name(struct xp_buf *out, const char *name, size_t width);
/* With six or nine decimals; the whole seconds are filled up to the width. */
void xp_put_seconds(struct xp_buf *out, uint64_t ns, size_t width, bool nanoseconds);
