#pragma once

#include "cmd/trace/options.h"

/* Each sets the invocation's status. */
XP_MUST_USE struct xp_error *xp_trace_live(struct xp_trace_settings *settings,
					   struct xp_invocation *invocation);
XP_MUST_USE struct xp_error *xp_trace_recording(struct xp_trace_settings *settings,
						struct xp_invocation *invocation);
