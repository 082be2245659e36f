/* The options that choose samples. */
#pragma once

#include "cli/options.h"
#include "xperf/analysis/filter_options.h"
#include "xperf/hist/query.h"

xp_option_parser xp_filter_parse_names, xp_filter_parse_ids;
extern const struct xp_keywords xp_percentage_bases;

/* clang-format off */
#define XP_OPT_SAMPLE_FILTERS(filters, symbols_help) \
	XP_OPT_HEADING("Choosing samples"), \
	XP_OPT_CALL('c', "comms", xp_filter_parse_names, &(filters)->comms, "LIST", \
		    "only these commands; file://PATH reads one name a line"), \
	XP_OPT_CALL('d', "dsos", xp_filter_parse_names, &(filters)->dsos, "LIST", \
		    "only these objects"), \
	XP_OPT_CALL('S', "symbols", xp_filter_parse_names, &(filters)->symbols, "LIST", symbols_help), \
	XP_OPT_STRING(0, "symbol-filter", &(filters)->symbol_part, "TEXT", \
		      "only symbols that contain TEXT"), \
	XP_OPT_CALL(0, "pid", xp_filter_parse_ids, &(filters)->pids, "LIST", "only these processes"), \
	XP_OPT_CALL(0, "tid", xp_filter_parse_ids, &(filters)->tids, "LIST", "only these threads"), \
	XP_OPT_STRING('C', "cpu", &(filters)->cpus, "LIST", "only these CPUs, such as 0-3,8"), \
	XP_OPT_STRING(0, "socket-filter", &(filters)->socket, "N", "only this socket"), \
	XP_OPT_FLAG('U', "hide-unresolved", &(filters)->hide_unnamed, "only samples with a symbol")
#define XP_OPT_PERCENTAGE(filters) \
	XP_OPT_KEYWORD(0, "percentage", xp_percentage_bases, &(filters)->relative, "BASE", \
		       "absolute (default): shares of all samples; relative: of those chosen")
#define XP_OPT_FILTERS(filters) \
	XP_OPT_SAMPLE_FILTERS(filters, "only these symbols"), \
	XP_OPT_CALL(0, "hosts", xp_filter_parse_names, &(filters)->hosts, "LIST", \
		    "only the recordings of these hosts"), \
	XP_OPT_PERCENTAGE(filters)
/* clang-format on */

void xp_filter_options_deinit(struct xp_filter_options *filters);
/* Appends the options that choose the same samples, each after a blank. */
void xp_filter_options_describe(const struct xp_filter_options *filters, struct xp_buf *out);
/* Likewise for any option, unless its value is NULL. */
void xp_describe_option(const char *name, const char *value, struct xp_buf *out);
XP_MUST_USE struct xp_error *xp_filter_options_apply(const struct xp_filter_options *filters,
						     struct xp_query *query);
