#pragma once

#include "cmd/trace/options.h"

/* Each sets the invocation's status. */
XP_MUST_USE struct xp_error *xp_trace_live(struct xp_trace_command_options *options,
					   struct xp_invocation *invocation);
XP_MUST_USE struct xp_error *xp_trace_recording(const struct xp_trace_command_options *options,
						struct xp_invocation *invocation);
