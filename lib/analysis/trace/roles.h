/* What each event of a recording is to a trace. */
#pragma once

#include "xperf/analysis/trace.h"

enum xp_event_role {
	XP_ROLE_SHOWN,
	XP_ROLE_ENTRY,
	XP_ROLE_EXIT,
	XP_ROLE_TEXTS,	 /* one call's own entry, with copies of its strings */
	XP_ROLE_PROGRAM, /* the path that an exec has loaded */
};

struct xp_text_field {
	size_t argument;
	const struct xp_payload_field *pointer, *text;
};

struct xp_role {
	enum xp_event_role role;
	struct xp_payload_format *format;
	const struct xp_payload_field *number; /* of the call */
	const struct xp_payload_field *value;  /* the arguments, the result or the program */
	struct xp_text_field texts[XP_CALL_ARGUMENTS];
	size_t text_count;
	bool switches_on, switches_off;
	bool in_span;
};

/* Fills an array with a role for each event. */
XP_MUST_USE struct xp_error *xp_roles_assign(const struct xp_trace_options *options,
					     const struct xp_recording *recording,
					     struct xp_payloads *payloads, struct xp_role *roles);
