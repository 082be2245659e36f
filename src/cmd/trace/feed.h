/* Takes a stream's records in time order through a trace to its printer. */
#pragma once

#include "cmd/trace/printer.h"

struct xp_trace_feed {
	const struct xp_trace_command_options *options;
	struct xp_notices *notices;
	struct xp_input input;
	struct xp_trace_options trace_options; /* the trace reads `live` anew for each call */
	char *tracefs;
	struct xp_sequence sequence;
	struct xp_trace *trace;
	struct xp_trace_printer printer;
};

/* The caller then opens the input. The feed points into itself, so do not copy it. */
void xp_trace_feed_init(struct xp_trace_feed *feed, const struct xp_trace_command_options *options,
			struct xp_notices *notices);
XP_MUST_USE struct xp_error *xp_trace_feed_open(struct xp_trace_feed *feed,
						const struct xp_file_log *files);
void xp_trace_feed_deinit(struct xp_trace_feed *feed);

/* Adds to the trace what the sequence has read and put in order. */
void xp_trace_feed_take_ready(struct xp_trace_feed *feed);
/* Writes what is shown up to that time. `goes_on` is false once no more is wanted. */
XP_MUST_USE struct xp_error *xp_trace_feed_flush(struct xp_trace_feed *feed, uint64_t time,
						 bool *goes_on);
/* Writes the unfinished calls and the summary. */
XP_MUST_USE struct xp_error *xp_trace_feed_conclude(struct xp_trace_feed *feed, uint64_t lost);
