/*
 * Opens events for sampling, and turns their ring buffers into a record stream.
 *
 *	xp_capture_create()	the stream's recording now describes the events
 *	xp_capture_track()	queues what exists already: kernel, threads, mappings, cgroups
 *	xp_capture_start()
 *	xp_capture_collect()	whenever a wake-up is ready, and now and then; queues one round
 *	xp_capture_stop()	queues the last round
 *
 * The stream yields what is queued, and NULL until there is more. Batches lie in the rings, so
 * whoever holds one keeps that much room from the kernel; but see `delays`. A round marker is a
 * batch of its own.
 */
#pragma once

#include <poll.h>

#include "xperf/capture/sampling.h"
#include "xperf/data/sideband.h"
#include "xperf/data/stream.h"
#include "xperf/system/target.h"

/* Whose command lines the stream has. */
enum xp_cmdlines {
	XP_CMDLINES_NONE,
	XP_CMDLINES_OWN, /* those of this user's processes */
	XP_CMDLINES_ALL,
};

/*
 * When the stream's reader may be held up for long. Such rounds are copied out of the rings, and
 * until the reader next waits for a wake-up, a thread moves further records into memory.
 */
enum xp_delays {
	XP_DELAYS_NEVER,
	XP_DELAYS_AT_MAPPINGS, /* it opens their files */
	XP_DELAYS_ANY_TIME,
};

#define XP_RING_BYTES_MAX (UINT64_C(1) << 30)

struct xp_capture_options {
	struct xp_sampling sampling;
	uint32_t ring_pages; /* for each CPU: a power of two, or 0 to suit the samples */
	int cmdlines;	     /* enum xp_cmdlines */
	enum xp_delays delays;
	bool starts_disabled;
	bool may_pause;		 /* xp_capture_enable() will be called */
	bool marks_empty_rounds; /* for a reader that waits for markers */
	bool no_loss_totals;	 /* at the end: the stream may not all go to one file */
	bool exclude_self;	 /* from tracepoints */
	bool no_build_ids;	 /* of the kernel and its modules */
	/* Also take frame pointers with `unwind`: they lead on where Go has switched stacks. */
	bool has_go;
	/* What is left out of the records of what exists already. */
	bool skip_tasks, skip_mappings, skip_cgroups;
	/* Unless NULL, it is told of each mapping of user code as the stream yields it. */
	void (*sees_mapping)(void *context, const struct xp_mmap_record *mmap);
	void *context;
};

struct xp_capture_totals {
	uint64_t records; /* all that the kernel has had, with those of the next two */
	uint64_t lost;	  /* records that the kernel could not take or store */
	uint64_t dropped; /* samples that the hardware lost */
	uint64_t throttles;
	uint64_t ring_bytes;
	bool ring_filled;
};

struct xp_capture;

/*
 * The list changes to what is opened: substitutes, modifiers, events that track mappings. It, the
 * target and the notices outlive the capture.
 */
XP_MUST_USE struct xp_error *xp_capture_create(const struct xp_capture_options *options,
					       struct xp_evlist *list,
					       const struct xp_target *target,
					       struct xp_notices *notices, struct xp_capture **out);
void xp_capture_destroy(struct xp_capture *capture);

struct xp_stream *xp_capture_stream(struct xp_capture *capture);

XP_MUST_USE struct xp_error *xp_capture_track(struct xp_capture *capture);
/* The events of a workload start when it is executed. */
XP_MUST_USE struct xp_error *xp_capture_start(struct xp_capture *capture);
/* Threads and mappings are followed during a pause too. */
XP_MUST_USE struct xp_error *xp_capture_enable(struct xp_capture *capture, bool enabled);

/* Opens the events of a cgroup that has been made again. */
XP_MUST_USE struct xp_error *xp_capture_reopen(struct xp_capture *capture, const char *cgroup,
					       bool enabled);

/* To be polled in place, and at once: one is ready when a ring is half full. */
struct pollfd *xp_capture_wakeups(struct xp_capture *capture, size_t *count);
void xp_capture_collect(struct xp_capture *capture);
void xp_capture_stop(struct xp_capture *capture);

struct xp_capture_totals xp_capture_totals(const struct xp_capture *capture);
/* Says what was lost. `what` names the records, and `fewer` is the way to get fewer of them. */
void xp_capture_notice_losses(const struct xp_capture *capture, const char *what, const char *fewer,
			      struct xp_notices *notices);
