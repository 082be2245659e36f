/* Where the fields of the scheduler's tracepoints lie in one recording. */
#pragma once

#include "xperf/analysis/sched.h"
#include "xperf/data/payload.h"

/* Where a payload names a thread. */
struct xp_sched_subject {
	const struct xp_payload_field *comm;
	uint32_t tid, priority;
};

/* Offsets, all of which lie within `size`. Ids and priorities have 32 bits. */
struct xp_sched_format {
	enum xp_sched_kind kind;
	uint32_t size;
	struct xp_sched_subject task, next;
	uint32_t runtime, from_cpu, to_cpu;
	uint32_t state; /* of its low 32 bits */
};

struct xp_sched_formats {
	XP_VEC(struct xp_sched_format) by_event;
	struct xp_payloads *payloads;
	struct xp_payload_format *switches;
	char letters[1 << 13]; /* by a switch's state; 0 until needed. No kernel has more bits. */
};

/* Sets the formats, and what the recording has. */
XP_MUST_USE struct xp_error *xp_sched_find_formats(struct xp_sched *sched);
void xp_sched_formats_destroy(struct xp_sched_formats *formats);

char xp_sched_find_letter(struct xp_sched_formats *formats, const struct xp_sched_format *format,
			  uint32_t state);

static inline char xp_sched_letter(struct xp_sched_formats *formats,
				   const struct xp_sched_format *format, uint32_t state)
{
	state %= sizeof(formats->letters);
	if (XP_UNLIKELY(!formats->letters[state]))
		formats->letters[state] = xp_sched_find_letter(formats, format, state);
	return formats->letters[state];
}
