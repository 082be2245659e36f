/*
 * All records of a stream in time order, each with its thread. The machine keeps in step.
 *
 *	do {
 *		XP_TRY(xp_sequence_read(&sequence, &more));
 *		while (xp_sequence_take(&sequence, &record))
 *			...
 *	} while (more);
 *
 * Without round markers, only records that have no time come out before the stream ends. In a
 * recording without times, a record's position in the stream stands in for its time.
 */
#pragma once

#include "xperf/profile/samples.h"

struct xp_sequence {
	struct xp_machine *machine;
	struct xp_stream *stream;

	struct xp_round_queue queue;
	uint64_t position;
	uint64_t newest_taken;
	uint64_t late; /* records that came out after a newer one */
	bool ended, untimed;
	/* Set by a caller that has no use for threads and mappings, or for `state` and `time`. */
	bool skips_threads;
};

void xp_sequence_init(struct xp_sequence *sequence, struct xp_machine *machine,
		      struct xp_stream *stream);
void xp_sequence_deinit(struct xp_sequence *sequence);

/* Reads one batch. *more turns false at the end of the stream, or when live rings are empty. */
XP_MUST_USE struct xp_error *xp_sequence_read(struct xp_sequence *sequence, bool *more);
/* For when live rings have stopped: all that was read may be taken. */
void xp_sequence_finish(struct xp_sequence *sequence);
/*
 * The oldest record, which lasts until the next call. False while an older one may still come.
 * Round markers are left out, and so are samples that cannot be decoded, which the machine counts.
 */
bool xp_sequence_take(struct xp_sequence *sequence, struct xp_resolved_record *out);

void xp_sequence_notice_late(const struct xp_sequence *sequence, struct xp_notices *notices);
/* Also says what was cut, lost or unusable. For when the stream has ended. */
void xp_sequence_notices(const struct xp_sequence *sequence, struct xp_notices *notices);
