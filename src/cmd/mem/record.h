/* `xperf mem record`, where some letters have both perf mem's meaning and record's. */
#pragma once

#include "cli/command.h"

XP_MUST_USE struct xp_error *xp_mem_record(struct xp_invocation *invocation);
