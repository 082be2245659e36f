/* The events of a capture, from their attributes to their descriptors. */
#pragma once

#include "xperf/capture/capture.h"
#include "xperf/count/open.h"

struct xp_descriptor {
	int fd;
	int cpu;
	uint64_t id;
};

struct xp_live_event {
	struct xp_evsel *evsel;
	struct xp_attr attr;
	uint32_t group_size;
	uint32_t fallbacks; /* enum xp_fallback */
	bool tracks_only;   /* it takes no samples, and is never paused */
	bool to_unwind;	    /* see struct xp_recorded_event */
	bool whole_cpus;    /* it is opened on CPUs, not on the target's threads */
	XP_VEC(struct xp_descriptor) descriptors;
};

/* In the order of the evlist's counters, so that a group's members follow their leader. */
XP_VEC_TYPE(xp_live_events, struct xp_live_event);

struct xp_capture_request {
	struct xp_capture_options options;
	struct xp_evlist *list;
	const struct xp_target *target;
	struct xp_notices *notices;
};

/* Works out the attributes, and appends to the evlist the events that only track. */
XP_MUST_USE struct xp_error *xp_live_events_plan(const struct xp_capture_request *request,
						 struct xp_live_events *events);
/* Plans and opens them, disabled, trying substitutes for what this machine lacks. */
XP_MUST_USE struct xp_error *xp_live_events_open(const struct xp_capture_request *request,
						 struct xp_live_events *events);
void xp_live_events_deinit(struct xp_live_events *events);

XP_MUST_USE struct xp_error *xp_live_event_enable(const struct xp_live_event *event, bool enabled);

/*
 * Reads the event at the end of the run, and sets the final counts of a member of a :S group.
 * Returns how many of its records found the ring full: 0 before Linux 6.0, which does not tell.
 */
uint64_t xp_live_event_read(const struct xp_live_event *event, struct xp_recorded_event *recorded);

/* Replaces a list that holds nothing but cycles by the clock. False for any other list. */
bool xp_sampling_fall_back_to_clock(struct xp_evlist *list, struct xp_notices *notices);
