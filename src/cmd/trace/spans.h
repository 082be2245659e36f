/* --function and --span. */
#pragma once

#include "cli/events.h"
#include "xperf/analysis/trace.h"

/* Their target is a struct xp_span_list. */
xp_option_parser xp_option_parse_function, xp_option_parse_span;
void xp_span_list_deinit(struct xp_span_list *spans);

/* Adds those of their events that -e has not given. */
XP_MUST_USE struct xp_error *xp_trace_add_span_events(const struct xp_span_list *spans,
						      struct xp_event_options *events);

/* Commas also stand between an event's terms, and in a group. */
size_t xp_trace_item_length(const char *text);

#define XP_OPT_FUNCTION(spans)                                                       \
	XP_OPT_CALL(0, "function", xp_option_parse_function, spans, "[PATH:]SYMBOL", \
		    "time the calls of a function; without PATH, the kernel's")
