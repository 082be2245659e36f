/*
 * The ring buffers of a capture: one for each CPU, which all samplers on that CPU share, and after
 * those the rings of twins.
 */
#pragma once

#include "events.h"
#include "queue.h"
#include "xperf/base/map.h"

struct xp_cpu_ring {
	struct xp_ring ring;
	XP_VEC(int) writers; /* their descriptors; the first one is mapped */
	size_t polled;	     /* the index of the writer that is polled */
	bool of_twins;
};

struct xp_rings {
	/* By CPU, by minus the id of a thread that has its own, or by xp_pack32(twin, CPU). */
	XP_MAP(int64_t, struct xp_cpu_ring) cpus;
	XP_VEC(struct pollfd) wakeups; /* beside them */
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
