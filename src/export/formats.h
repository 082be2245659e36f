/* The formats that a report is printed or written in. */
#pragma once

#include <stdio.h>

#include "view/report.h"

/* clang-format off */
/* A row for each: the kind of option that chooses it, its name and help, and the format. */
#define XP_EXPORT_FORMATS(ROW, context) \
	ROW(context, FORMAT, "stdio", "tables as text", xp_text_format) \
	ROW(context, FORMAT, "json", "one JSON object", xp_json_format) \
	ROW(context, FORMAT, "folded", "a line per stack, for flame-graph tools", xp_folded_format) \
	ROW(context, FILE_FORMAT, "html", "write a page with a flame graph", xp_html_format) \
	ROW(context, FILE_FORMAT, "pprof", "write a profile for pprof", xp_pprof_format) \
	ROW(context, FILE_FORMAT, "trace-json", "write a timeline for Perfetto or speedscope", \
	    xp_trace_format)

#define XP_FORMAT_OPTION(options, kind, name, help, format) \
	XP_OPT_##kind(name, options, format, help),
/* Their option rows, each followed by a comma. */
#define XP_OPT_EXPORT_FORMATS(options) XP_EXPORT_FORMATS(XP_FORMAT_OPTION, options)

#define XP_FORMAT_DECLARATION(unused, kind, name, help, format) \
	extern const struct xp_report_format format;
XP_EXPORT_FORMATS(XP_FORMAT_DECLARATION, )
/* clang-format on */

/* The text format without pager or notices, as top prints each frame. */
void xp_report_text(const struct xp_report *report);
/* Those comment lines of the text that the browser shows above its table. */
void xp_report_banner(const struct xp_report *report, const struct xp_hist_event *event,
		      FILE *stream);
