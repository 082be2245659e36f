/* Made-up tracing data, for tests of tracepoints' payloads. */
#pragma once

#include "xperf/base/buf.h"
#include "xperf/base/vec.h"

/* The format files all belong to the system `test`. The kernel has a string at the address 1. */
void put_tracing_data(struct xp_buf *data, const struct xp_strings *paths);
