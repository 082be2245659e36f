/*
 * Merges a record stream by time. Each ring writes in time order, so a batch is a few sorted runs,
 * and only those runs are kept in a heap; the records stay where they are.
 *
 *	do {
 *		XP_TRY(xp_order_read(&order, &more));
 *		while (xp_order_take(&order, &ordered))
 *			...
 *	} while (more);
 *
 * Round markers say how far it is safe to go. Without them nothing but timeless records comes out
 * before the stream ends, and the stream keeps the held batches out of memory.
 */
#pragma once

#include "xperf/data/round_queue.h"

/* Set the stream, and `live` for rings; zero the rest. */
struct xp_order {
	struct xp_stream *stream;
	/* Batches are copied, so that the rings get their room back. See xp_order_finish(). */
	bool live;
	uint64_t late; /* records that came out after a newer one */

	XP_VEC(struct xp_run) heap;
	struct xp_run_batch *spent; /* holds the record that is with the caller */
	uint64_t position;
	uint64_t limit, newest_at_marker, newest, delivered;
	bool untimed;
};

struct xp_ordered {
	const struct xp_record *record;
	/* 0 for one that a tool made up. In a recording without times, its place in the stream. */
	uint64_t time;
};

void xp_order_deinit(struct xp_order *order);

/* Reads one batch. *more turns false at the end of the stream, or when live rings are empty. */
XP_MUST_USE struct xp_error *xp_order_read(struct xp_order *order, bool *more);
/* For when live rings have stopped: all that was read may be taken. */
void xp_order_finish(struct xp_order *order);
/* False if no record is ripe. It lasts until the next is taken. Round markers are left out. */
bool xp_order_take(struct xp_order *order, struct xp_ordered *out);
void xp_order_notices(const struct xp_order *order, struct xp_notices *notices);
