/* The events of a capture, from their attributes to their descriptors. */
#pragma once

#include "xperf/capture/capture.h"
#include "xperf/count/open.h"

struct xp_descriptor {
	int fd;
	int cpu; /* -1 for any */
	pid_t tid;
	uint64_t id;
	bool is_twin; /* it takes no samples; see twins.c */
};

struct xp_live_event {
	struct xp_evsel *evsel;
	struct xp_attr attr;
	uint32_t group_size;
	uint32_t fallbacks;   /* enum xp_fallback */
	bool tracks_only;     /* it takes no samples, and is never paused */
	bool to_unwind;	      /* see struct xp_recorded_event */
	bool keeps_registers; /* likewise */
	bool whole_cpus;      /* it is opened on CPUs, not on the target's threads */
	bool serves_waits;    /* see capture/off_cpu.h */
	bool has_twin;	      /* see twins.c */
	bool prevents_twin;   /* of its group, which needs one */
	XP_VEC(struct xp_descriptor) descriptors;
	XP_VEC(int) anchors; /* of its threads, for as long as it is open */
};

/* In the order of the evlist's counters, so that a group's members follow their leader. */
XP_VEC_TYPE(xp_live_events, struct xp_live_event);

struct xp_capture_request {
	struct xp_capture_options options;
	struct xp_evlist *list;
	const struct xp_target *target;
	struct xp_notices *notices;
};

/*
 * Opens a cgroup's group once more on each of its CPUs. The first `kept` descriptors stay, as the
 * rings may be theirs; those of an earlier call are closed.
 */
XP_MUST_USE struct xp_error *xp_live_group_reopen(const struct xp_capture_request *request,
						  struct xp_live_event *leader, size_t kept);

/* Works out the attributes, and appends to the evlist the events that only track. */
XP_MUST_USE struct xp_error *xp_live_events_plan(const struct xp_capture_request *request,
						 struct xp_live_events *events);
/*
 * Plans and opens them, disabled, trying substitutes for what this machine lacks. If hardware
 * events follow threads, the timer gets descriptors too: it is no part of the list or of the
 * recording.
 */
XP_MUST_USE struct xp_error *xp_live_events_open(const struct xp_capture_request *request,
						 struct xp_live_events *events,
						 struct xp_live_event *timer);
void xp_live_event_deinit(struct xp_live_event *event);
void xp_live_events_deinit(struct xp_live_events *events);

XP_MUST_USE struct xp_error *xp_live_event_enable(const struct xp_live_event *event, bool enabled);

struct xp_descriptor_reading {
	uint64_t count; /* with all that inherited it */
	uint64_t lost;
	uint64_t enabled_ns, running_ns; /* 0 unless its read_format has them */
};

struct xp_descriptor_reading xp_descriptor_read(const struct xp_live_event *event,
						const struct xp_descriptor *descriptor);

/*
 * Reads the event at the end of the run, and sets the final counts of a member of a :S group.
 * Returns how many of its records found the ring full: 0 before Linux 6.0, which does not tell.
 */
uint64_t xp_live_event_read(const struct xp_live_event *event, struct xp_recorded_event *recorded);

/*
 * shares.c: these name the groups that will never run, and at the end those that did not always.
 * Those are omissions, which the recording keeps.
 */
void xp_live_events_notice_misfits(const struct xp_capture_request *request,
				   const struct xp_live_events *events);
void xp_live_events_notice_shares(const struct xp_live_events *events,
				  const struct xp_live_event *timer, struct xp_notices *omissions);

/* twins.c, for -s: gives a twin to each group that can have one. */
void xp_twins_plan(struct xp_live_events *events, struct xp_notices *notices);
struct xp_attr xp_twin_attr(const struct xp_attr *sampler);
/* At the end. The rings have told of `known` losses; before Linux 6.0, nothing tells of others. */
void xp_twins_notice_losses(const struct xp_live_events *events, uint64_t known,
			    struct xp_notices *omissions);

/* An event of the list that this machine cannot sample as it stands. */
struct xp_refusal {
	struct xp_evlist *list;
	struct xp_evsel *evsel;
	int code;		   /* the errno */
	uint32_t leader_precision; /* with which its leader had opened */
	struct xp_notices *notices;
};

/* substitutes.c: changes the list for another try, if anything may stand in for the event. */
bool xp_sampling_substitute(const struct xp_refusal *refusal);
/* Splits the weak groups that would never run, and lowers a :P that would have to take turns. */
void xp_sampling_fit_to_counters(struct xp_evlist *list, struct xp_notices *notices);
