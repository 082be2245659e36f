/* --tails and --histogram: how long single intervals took. */
#pragma once

#include "view/report.h"

#define XP_TAIL_MEASURES "count,period_mean,period_p50,period_p99,period_max"

/* Sets the options that the two imply. */
XP_MUST_USE struct xp_error *xp_tails_complete_options(struct xp_report_options *options);
/* Fits the layout to them, before the query is made. */
XP_MUST_USE struct xp_error *xp_tails_prepare(struct xp_report *report);
