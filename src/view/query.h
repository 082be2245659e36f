/* Turns a report's options into what the library is asked for. */
#pragma once

#include "view/report.h"

/* Fills in its `query`, which may hold metrics' fields already, and its `profile_options`. */
XP_MUST_USE struct xp_error *xp_report_make_query(struct xp_report *report);
