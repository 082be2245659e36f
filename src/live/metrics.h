/* From `record -M` to the events to sample, and the definitions to store. */
#pragma once

#include "live/options.h"

/* Appends to the options' events. Their cgroups are final afterwards. */
XP_MUST_USE struct xp_error *xp_record_plan_metrics(struct xp_record_options *options,
						    struct xp_strings *definitions);
/* Splits the metrics' groups where the kernel could not follow the target's children with them. */
void xp_record_adapt_metrics(struct xp_record_options *options, const struct xp_target *target);
