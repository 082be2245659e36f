/* The events that a trace opens beside those of -e. */
#pragma once

#include "cmd/trace/options.h"

/* Without `with_paths`, only what it takes to count and time the selected calls. */
XP_MUST_USE struct xp_error *xp_trace_add_call_events(struct xp_event_options *events,
						      const struct xp_call_selection *selection,
						      bool with_paths);
/* Completes the list, and notes where the trace's own events begin. */
XP_MUST_USE struct xp_error *xp_trace_plan_events(struct xp_trace_command_options *options);
