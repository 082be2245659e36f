/* The sums of a report whose input is a set of recordings. */
#pragma once

#include "view/report.h"

/* Sums each member by itself, and merges it into the report's empty profile. */
XP_MUST_USE xp_report_step xp_report_merge;
