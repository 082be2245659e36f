/* Records as the options say: the whole of `xperf record` once they are parsed. */
#pragma once

#include "live/options.h"

/* The invocation's operands are the workload. Sets the invocation's status. */
XP_MUST_USE struct xp_error *xp_record_run(struct xp_record_options *options,
					   struct xp_invocation *invocation);
