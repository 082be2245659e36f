/* The ring buffers of a capture: one for each CPU, which all events on that CPU share. */
#pragma once

#include "events.h"
#include "queue.h"
#include "xperf/base/map.h"

struct xp_cpu_ring {
	struct xp_ring ring;
	XP_VEC(int) writers; /* their descriptors; the first one is mapped */
	size_t polled;	     /* the index of the writer that is polled */
};

struct xp_rings {
	XP_MAP(int, struct xp_cpu_ring) cpus; /* a thread that has its own goes by minus its id */
	XP_VEC(struct pollfd) wakeups;	      /* beside them */
};

/* With 0 for the pages, the size suits the samples. It is halved until the memory may be locked. */
XP_MUST_USE struct xp_error *xp_rings_init(struct xp_rings *rings,
					   const struct xp_live_events *events, uint32_t pages,
					   struct xp_notices *notices);
void xp_rings_deinit(struct xp_rings *rings);

/* Lets a descriptor that was opened later write to its CPU's ring. */
XP_MUST_USE struct xp_error *xp_rings_add_writer(const struct xp_rings *rings,
						 const struct xp_descriptor *descriptor);

/* A descriptor whose thread has ended is ready for ever: this polls another instead. */
void xp_rings_replace_hung_up(struct xp_rings *rings);
