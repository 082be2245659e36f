/* `report -T`: the counts of `record -s`, a row for each thread. */
#pragma once

#include "xperf/data/thread_counts.h"

/* To standard output, once the recording has been read. The separator may be NULL. */
void xp_print_thread_counts(const struct xp_thread_counts *counts, const char *separator,
			    bool header, struct xp_notices *notices);
