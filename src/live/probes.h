/* Makes the probes among a command's events ready to be opened on its target. */
#pragma once

#include "cli/events.h"
#include "xperf/system/target.h"

/* Once all events have been added. What it sets up lasts as long as the options. */
XP_MUST_USE struct xp_error *xp_prepare_probes(struct xp_event_options *events,
					       const struct xp_target *target,
					       const struct xp_invocation *invocation);
