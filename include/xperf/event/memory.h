/*
 * The events that sample memory accesses: Intel's load latency and precise stores, and AMD's IBS.
 */
#pragma once

#include "xperf/event/evlist.h"

#define XP_DEFAULT_LOAD_LATENCY 30

/* Sets of them are masks. */
enum xp_memory_op {
	XP_MEMORY_LOADS = 1,
	XP_MEMORY_STORES = 2,
};

struct xp_memory_event_options {
	int types;	   /* 0 for both */
	int least_latency; /* in cycles; 0 for the hardware's default */
	bool one_level;	   /* only user space, or only the kernel, will be sampled */
};

/* NULL where this machine samples memory accesses; else why it does not. */
const char *xp_memory_sampling_obstacle(struct xp_pmus *pmus);
/* The name of this machine's event for accesses of that type, as `perf mem -e` has it, or NULL. */
const char *xp_memory_event_tag(struct xp_pmus *pmus, enum xp_memory_op type);
/* Appends the events for each core type. */
XP_MUST_USE struct xp_error *xp_memory_events_add(struct xp_evlist *list,
						  const struct xp_memory_event_options *options,
						  struct xp_notices *notices);
