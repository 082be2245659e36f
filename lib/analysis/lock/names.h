/* What the kernel's locks and their functions are called. */
#pragma once

#include "xperf/analysis/lock_report.h"

/* "rwsem:R", or without the mode "rwsem". */
const char *xp_lock_type_name(uint64_t flags, bool with_mode);
/* Whether the function is part of taking a lock, and so is no caller. */
bool xp_is_lock_function(const char *name);
