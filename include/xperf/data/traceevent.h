/*
 * libtraceevent and its plugins, for the formats that the evaluator of payload.h cannot print in
 * full. It trusts both format and payload, and a changed byte of either can crash it, so it runs in
 * a child process, which starts when such a format is first printed and ends with the payloads.
 *
 * The child is this program, run anew with the single argument XP_TRACEEVENT_ARGUMENT: a mere fork
 * could inherit a lock that another thread holds.
 */
#pragma once

#include <sys/types.h>

#include "xperf/data/payload.h"

#define XP_TRACEEVENT_LIBRARY "libtraceevent.so.1"
#define XP_TRACEEVENT_ARGUMENT "--serve-libtraceevent"

/* The child's whole work, which main() calls for that argument. Returns the exit status. */
int xp_traceevent_serve(void);

struct xp_traceevent_options {
	struct xp_notices *notices;
	/* Tells of each new child, which a live trace must leave out. May be NULL. */
	void (*started)(void *context, pid_t child);
	void *context;
};

/*
 * Lets xp_payload_print() use libtraceevent, in a program whose main() serves it. The child ends
 * with the thread that started it, so print from one thread.
 */
void xp_traceevent_enable(struct xp_payloads *payloads, struct xp_traceevent_options options);

/* Appends libtraceevent's text, whatever the evaluator could do. False if it gives none. */
bool xp_traceevent_print(struct xp_payload_format *format, struct xp_bytes payload,
			 struct xp_buf *out);
