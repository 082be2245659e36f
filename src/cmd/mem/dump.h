/* `mem report -D`: a line for each sample, with perf's fields. */
#pragma once

#include "view/settings.h"

XP_MUST_USE struct xp_error *xp_mem_dump(struct xp_report_settings *settings,
					 struct xp_notices *notices);
