/* Readings from raw counts that were stored, summed and scaled as a meter would. */
#pragma once

#include "xperf/count/meter.h"

struct xp_recount;

/*
 * The events and options must outlast it. `threads` has a label for each thread of the raw counts,
 * and `first_cpu` is the first that was counted.
 */
XP_ALLOCATES struct xp_recount *xp_recount_create(const struct xp_evlist *evlist,
						  const struct xp_meter_options *options,
						  const struct xp_strings *threads, int first_cpu);
void xp_recount_destroy(struct xp_recount *recount);

/* Adds the counters' readings to those of files and tool events, which `readings` has. */
void xp_recount_add(const struct xp_recount *recount, const struct xp_raw_counts *counts,
		    bool interval, struct xp_notices *notices, struct xp_readings *readings);
