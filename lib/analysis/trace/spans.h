/* Pairs the two events of each span, such as the entry and the return of a function. */
#pragma once

#include "xperf/analysis/trace.h"
#include "xperf/data/pairing.h"

struct xp_span_event {
	const struct xp_recorded_event *event;
	struct xp_payload_format *format; /* or NULL */
	/* Those of probe/frame.h, as far as it has them. */
	const struct xp_payload_field *frame_base, *frame_offset, *goroutine, *stack_top;
};

struct xp_span_events {
	const struct xp_span *span;
	struct xp_span_event begin, end;
};

struct xp_open_span {
	struct xp_open_interval interval;
	const struct xp_thread *thread;
	uint64_t frame;
	struct xp_bytes payload; /* a copy, if spans are shown */
};

/* Innermost last. */
XP_VEC_TYPE(xp_open_spans, struct xp_open_span);

/* Within which spans nest. */
struct xp_span_owner {
	const struct xp_span *span;
	const struct xp_thread *thread; /* of a goroutine, its process */
	uint64_t within;		/* the goroutine, or the CPU of an idle thread */
};

struct xp_spans {
	XP_VEC(struct xp_span_events) all;
	XP_MAP(struct xp_span_owner, struct xp_open_spans) open;
};

/* Finds their events, and marks their roles. */
XP_MUST_USE struct xp_error *xp_spans_init(struct xp_trace *trace,
					   const struct xp_recording *recording);
void xp_spans_deinit(struct xp_spans *spans);
void xp_spans_add(struct xp_trace *trace, const struct xp_resolved_record *current);
/* Counts those that are open as unfinished. */
void xp_spans_finish(struct xp_trace *trace);
