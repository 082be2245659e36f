/* The outputs of `report`. Without a stream, they write to standard output. */
#pragma once

#include <stdio.h>

#include "view/run.h"

void xp_report_text(const struct xp_report *report);
/* Those comment lines of the text that the browser has no other place for. */
void xp_report_banner(const struct xp_report *report, const struct xp_hist_event *event,
		      FILE *stream);
void xp_report_json(const struct xp_report *report);
/* Adds what a page needs to the prepared report's options. */
XP_MUST_USE struct xp_error *xp_report_html_prepare(struct xp_report *report,
						    struct xp_notices *notices);
XP_MUST_USE struct xp_error *xp_report_html(const struct xp_report *report,
					    struct xp_notices *notices);
void xp_report_pprof(struct xp_hist *hist, const struct xp_hist_event *event, FILE *stream);
void xp_report_folded(const struct xp_report *report, const struct xp_hist_event *event,
		      struct xp_notices *notices);
