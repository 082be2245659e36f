/* How the evaluator hands a format over to libtraceevent. */
#pragma once

#include "xperf/data/traceevent.h"

struct xp_traceevent;

/* What the child has made of one format. */
struct xp_traceevent_format {
	uint32_t child_number; /* of the last child that was given it, from 1 */
	uint16_t id;	       /* by which children know it */
	uint16_t strikes;
	uint8_t support; /* enum xp_traceevent_support */
};

/* Appends libtraceevent's text if it is enabled, and does better than the evaluator would. */
bool xp_traceevent_take_over(struct xp_payload_format *format, struct xp_bytes payload,
			     struct xp_buf *out);
void xp_traceevent_destroy(struct xp_traceevent *traceevent);
