/*
 * The loop of every command that samples. It owns the target, the session (workload, signals and
 * control channel), the capture and the file polls. A command gives it options and a consumer of
 * the record stream.
 *
 *	xp_loop_plan()		settles the target and the events; opens nothing
 *	xp_loop_open()		forks the workload and opens the events; `stream` describes them
 *	xp_loop_start()		lets the events and the workload run
 *	xp_loop_run()		or xp_loop_step() until `ended`
 *	xp_loop_deinit()	on every path, once nothing holds batches of the stream
 */
#pragma once

#include "live/options.h"
#include "live/runtimes.h"
#include "xperf/event/file_poller.h"
#include "xperf/system/cgroup_watch.h"

/* What a command does with the stream. Only `drain` is required; it stands in for `finish`. */
struct xp_consumer {
	uint64_t drain_interval_ns; /* the longest time between two drains */
	/*
	 * It shows records as they come. A round is complete only once the next has been read, so
	 * the rings are read twice for each drain, and empty rounds are marked too.
	 */
	bool low_latency;
	/* It leaves names to other threads, so that most records need no copy out of the rings. */
	bool only_stores;
	/* The stream holds the threads and mappings that exist already. Nothing is sampled yet. */
	struct xp_error *(*begin)(void *context);
	/* Takes all that the stream holds. New polls are in the poller's log. */
	struct xp_error *(*drain)(void *context);
	/* Sampling was just resumed or paused. After a pause the stream holds every sample. */
	struct xp_error *(*enable)(void *context, bool enabled);
	/* The stream holds the last records. The workload has not been ended or reaped yet. */
	struct xp_error *(*finish)(void *context);
};

struct xp_loop {
	const struct xp_live_options *options;
	struct xp_invocation *invocation;
	struct xp_target target;
	struct xp_strings metrics; /* the definitions of those of -M */
	struct xp_session *session;
	struct xp_capture *capture;
	struct xp_stream *stream;
	struct xp_file_poller poller;
	uint64_t collected_ns; /* the stream has been given all that is older */
	bool ended;
	bool clock_by_default; /* no event was named, and there is no PMU */

	/* For the consumer to set. */
	uint64_t deadline_ns; /* a drain is wanted then */
	bool must_end;

	const struct xp_consumer *consumer;
	void *context;
	struct xp_evlist *events;
	size_t first_metric_event;
	bool enabled;
	struct xp_evlist files;
	struct xp_strings cgroups, cgroup_directories; /* of the events */
	struct xp_cgroup_watch cgroup_watch;
	struct xp_runtimes runtimes;
	XP_VEC(struct pollfd) polls;
};

/*
 * The loop starts zeroed. This completes the options, which the loop only reads from then on,
 * except that opening may adapt the events to the kernel. The invocation's operands are the
 * workload.
 */
XP_MUST_USE struct xp_error *xp_loop_plan(struct xp_loop *loop, struct xp_live_options *options,
					  struct xp_invocation *invocation);
void xp_loop_deinit(struct xp_loop *loop);

/* For --dry-run, in place of opening: prints the events, and the files after them. */
XP_MUST_USE struct xp_error *xp_loop_print_plan(struct xp_loop *loop);

XP_MUST_USE struct xp_error *xp_loop_open(struct xp_loop *loop, const struct xp_consumer *consumer,
					  void *context);
/* Adds this machine, the clock and the metrics to the stream's recording, as a file has them. */
void xp_loop_describe_host(struct xp_loop *loop);
XP_MUST_USE struct xp_error *xp_loop_start(struct xp_loop *loop);

/* Runs to the end, and sets the invocation's status to the workload's. */
XP_MUST_USE struct xp_error *xp_loop_run(struct xp_loop *loop);
/* Waits once, for `input` too unless it is NULL, and does what has fallen due. */
XP_MUST_USE struct xp_error *xp_loop_step(struct xp_loop *loop, struct pollfd *input);

/* What a step does when the time has come, for a command that wants it at once. */
XP_MUST_USE struct xp_error *xp_loop_drain(struct xp_loop *loop);
/* Polls the files now. It waits only for a moment, as the rings fill meanwhile. */
void xp_loop_poll_files(struct xp_loop *loop);
/* Pausing needs the option `capture.may_pause`, which -D and --control imply. */
XP_MUST_USE struct xp_error *xp_loop_enable(struct xp_loop *loop, bool enabled);
