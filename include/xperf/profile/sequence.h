/*
 * A stream's records one by one in time order, each with its thread, and with the machine brought
 * up to it. Feed it through its order, as data/order.h shows.
 */
#pragma once

#include "xperf/data/order.h"
#include "xperf/profile/machine.h"

/* Set the order's stream and the machine, and zero the rest. Release it with xp_order_deinit(). */
struct xp_sequence {
	struct xp_order order;
	struct xp_machine *machine;
};

/* Zero it before the first. It lasts until the next one. */
struct xp_moment {
	const struct xp_record *record;
	const struct xp_recorded_event *event; /* never NULL for a sample */
	/* Of another record just the head is set, from its trailer. */
	struct xp_sample sample;
	const struct xp_recorded_event *decoded; /* whose sample `sample` last held */
	uint64_t time;				 /* to ask the machine with */
	const struct xp_thread_state *state;
};

/* False if no record is ripe. Samples that cannot be decoded are counted in the machine's losses.
 */
bool xp_sequence_take(struct xp_sequence *sequence, struct xp_moment *out);
/* Says what was cut, lost, late or unusable. For when the stream has ended. */
void xp_sequence_notices(const struct xp_sequence *sequence, struct xp_notices *notices);
