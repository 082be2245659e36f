/* `xperf lock record`, and the events that it shares with a live `lock contention`. */
#pragma once

#include "cli/command.h"
#include "xperf/event/evlist.h"

/* As in perf. */
#define XP_LOCK_STACK_DEPTH 8

/* Appends the begin, then the end. */
XP_MUST_USE struct xp_error *xp_lock_events_add(struct xp_evlist *list, struct xp_notices *notices);
XP_MUST_USE struct xp_error *xp_lock_record(struct xp_invocation *invocation);
