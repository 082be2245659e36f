/* What report --wall adds to a report. */
#pragma once

#include <stdio.h>

#include "output/json.h"
#include "view/report.h"

/* Before the query is made. */
XP_MUST_USE struct xp_error *xp_report_wall_prepare(struct xp_report *report,
						    struct xp_notices *notices);

/* The time of the rows, by state. Without --wall, these write nothing. */
void xp_report_wall_text(const struct xp_hist *hist, FILE *stream);
void xp_report_wall_json(const struct xp_hist *hist, struct xp_json *json);
