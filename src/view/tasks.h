/* report --tasks: the tree of processes and threads, with their times. */
#pragma once

#include "view/report.h"

/* Reads an open report's recording, and prints in place of its profile. */
XP_MUST_USE struct xp_error *xp_report_tasks(struct xp_report *report, bool as_json,
					     struct xp_notices *notices);
