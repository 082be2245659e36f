/* From -M to the events to sample, and the definitions to store. */
#pragma once

#include "live/options.h"

/* Appends to the options' events. */
XP_MUST_USE struct xp_error *xp_live_plan_metrics(struct xp_live_options *options,
						  const struct xp_target *target,
						  struct xp_strings *definitions);
/* Splits the groups from `first` on, where the kernel could not follow children with them. */
void xp_live_adapt_metrics(struct xp_evlist *list, size_t first, const struct xp_target *target,
			   struct xp_notices *notices);
