#pragma once

#include "cli/command.h"

XP_MUST_USE struct xp_error *xp_sched_record(struct xp_invocation *invocation);
XP_MUST_USE struct xp_error *xp_sched_latency(struct xp_invocation *invocation);
XP_MUST_USE struct xp_error *xp_sched_timehist(struct xp_invocation *invocation);
