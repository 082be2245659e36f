/* `mem report -D`: a line for each sample, with perf's fields. */
#pragma once

#include "view/options.h"

XP_MUST_USE struct xp_error *xp_mem_dump(const struct xp_report_options *options,
					 struct xp_notices *notices);
