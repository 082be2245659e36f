/* Whether the times of a jitdump can be compared with those of a recording. */
#pragma once

#include "xperf/data/recording.h"
#include "xperf/symbol/jit.h"

bool xp_jitdump_shares_clock(const struct xp_jit_file *dump, const struct xp_recording *recording);
