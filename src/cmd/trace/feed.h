/* Takes a stream's records in time order through a trace to its printer. */
#pragma once

#include "cmd/trace/printer.h"

/* Set the first two and zero the rest. It stays where it is. */
struct xp_trace_feed {
	struct xp_trace_settings *settings;
	struct xp_invocation *invocation;
	struct xp_input input; /* opened by the caller */
	char *tracefs;
	struct xp_sequence sequence;
	struct xp_trace *trace;
	struct xp_trace_printer printer;
};

/* `live` is for a stream from the rings. */
XP_MUST_USE struct xp_error *xp_trace_feed_open(struct xp_trace_feed *feed,
						struct xp_stream *stream,
						const struct xp_file_log *files, bool live);
void xp_trace_feed_deinit(struct xp_trace_feed *feed);

/* Adds to the trace what the sequence has read and put in order. */
void xp_trace_feed_take_ripe(struct xp_trace_feed *feed);
/* Writes what is shown up to that time. `goes_on` is false once no more is wanted. */
XP_MUST_USE struct xp_error *xp_trace_feed_flush(struct xp_trace_feed *feed, uint64_t time,
						 bool *goes_on);
/* Writes the unfinished calls and the summary. */
XP_MUST_USE struct xp_error *xp_trace_feed_conclude(struct xp_trace_feed *feed, uint64_t lost);
