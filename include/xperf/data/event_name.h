/* Finds the recorded events that a user names. */
#pragma once

#include "xperf/data/recording.h"

/* By its whole name, or that without modifiers. */
bool xp_event_is_called(const struct xp_recorded_event *event, const char *name);
/* Fails unless the name is NULL or one of the recording's events is called so. */
XP_MUST_USE struct xp_error *xp_check_event_name(const char *name,
						 const struct xp_recording *recording);

/* The first event of that name, whatever its modifiers and terms; or NULL. */
const struct xp_recorded_event *xp_find_tracepoint(const struct xp_recording *recording,
						   const char *name);
/* Fails unless it has every hit, with its thread, time and payload. NULL lacks the event `name`. */
XP_MUST_USE struct xp_error *xp_check_pairable(const struct xp_recorded_event *event,
					       const char *name);
