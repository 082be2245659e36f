/* A cell's value as people read it. Each function appends to the buffer. */
#pragma once

#include "xperf/base/buf.h"
#include "xperf/hist/cell.h"

/* A length of time in a unit that fits it, such as "1.25 ms", filled up on the left. */
void xp_put_time(struct xp_buf *out, uint64_t ns, int width);
/* Not escaped, and without the blanks that only align it. */
void xp_cell_raw_text(const struct xp_cell *cell, struct xp_buf *out);
/* Escaped for a terminal. */
void xp_cell_terminal_text(const struct xp_cell *cell, struct xp_buf *out);
