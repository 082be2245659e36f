/*
 * Pairs begins with ends, which come in time order, to make intervals. The caller keeps an
 * xp_open_interval wherever one can be open, as in a thread, and knows which end belongs to it.
 * Zeroed structs have seen nothing.
 */
#pragma once

#include "xperf/base/compiler.h"

struct xp_pairing {
	uint64_t losses; /* the caller adds 1 wherever records are missing */
	uint64_t no_begin, no_end;
};

struct xp_open_interval {
	uint64_t begin;
	uint64_t losses; /* the pairing's, at that time */
	bool open;
};

enum xp_pair {
	XP_PAIR_NONE,	     /* the end has no begin */
	XP_PAIR_ACROSS_LOSS, /* the end may be that of a later interval */
	XP_PAIR_WHOLE,
};

/* If it is open, its end will not be seen. */
static inline void xp_pairing_abandon(struct xp_pairing *pairing, struct xp_open_interval *interval)
{
	pairing->no_end += interval->open;
	interval->open = false;
}

static inline void xp_pairing_begin(struct xp_pairing *pairing, struct xp_open_interval *interval,
				    uint64_t time)
{
	xp_pairing_abandon(pairing, interval);
	*interval = (struct xp_open_interval){ time, pairing->losses, true };
}

static inline bool xp_pairing_lost_during(const struct xp_pairing *pairing,
					  const struct xp_open_interval *interval)
{
	return interval->losses != pairing->losses;
}

/* Closes the interval, which keeps the time of its begin. */
static inline enum xp_pair xp_pairing_end(struct xp_pairing *pairing,
					  struct xp_open_interval *interval, uint64_t time)
{
	if (!interval->open || time < interval->begin) {
		xp_pairing_abandon(pairing, interval);
		pairing->no_begin++;
		return XP_PAIR_NONE;
	}
	interval->open = false;
	return xp_pairing_lost_during(pairing, interval) ? XP_PAIR_ACROSS_LOSS : XP_PAIR_WHOLE;
}
