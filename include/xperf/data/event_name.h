/* Finds the recorded events that a user names. */
#pragma once

#include "xperf/data/recording.h"

/* By its whole name, or that without modifiers. */
bool xp_event_is_called(const struct xp_recorded_event *event, const char *name);
/* Fails unless the name is NULL or one of the recording's events is called so. */
XP_MUST_USE struct xp_error *xp_check_event_name(const char *name,
						 const struct xp_recording *recording);
