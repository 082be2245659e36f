/* What `report` needs for --latency and --critical-path, and says about them and about `cmdline`.
 */
#pragma once

#include "view/report.h"

/* Before the query is made. */
XP_MUST_USE struct xp_error *xp_elapsed_choose_layout(struct xp_report *report);
/* After that, and before anything reads the input. */
XP_MUST_USE struct xp_error *xp_elapsed_watch_input(struct xp_report *report);
/* After the times have been chosen. It reads the input ahead, if the report needs a timeline. */
XP_MUST_USE xp_report_step xp_elapsed_prepare;
/* After the rows have been made. */
void xp_elapsed_notices(const struct xp_report *report, struct xp_notices *notices);
