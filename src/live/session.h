/*
 * The run of a command that measures: its workload, signals, timers and control channel.
 *
 *	xp_session_create()		before any thread is made or descriptor limit raised
 *	for each run:
 *		xp_session_prepare()	forks the workload and holds it; now open the events
 *		xp_session_start()	lets it run
 *		xp_session_wait()	until XP_WAKE_END; now take the last readings, /proc/PID too
 *		xp_session_finish()	reaps it and sets the invocation's status
 *	xp_session_destroy()		on every path; leaves no workload behind
 *
 * SIGINT, SIGTERM, SIGHUP and SIGQUIT are passed on to the workload and end the run. SIGPIPE ends
 * it too; like SIGXFSZ, it kills nothing, so the write fails with an errno.
 */
#pragma once

#include <poll.h>

#include "cli/options.h"
#include "xperf/base/timer.h"
#include "xperf/system/target.h"
#include "xperf/system/workload.h"

struct xp_session_options {
	int delay_ms;	       /* -1 waits for the control channel's "enable" */
	int timeout_ms;	       /* or 0 */
	const char *control;   /* or NULL */
	bool takes_sigusr2;    /* see xp_session_take_sigusr2() */
	bool stdout_to_stderr; /* for the workload, when xperf writes data to stdout */
	/* As in struct xp_workload_setup. */
	bool discards_output, sheds_memory;
	const char *input;
	const char *const *switches_on;
};

/* clang-format off */
#define XP_OPT_SESSION(options) \
	XP_OPT_INT('D', "delay", &(options)->delay_ms, -1, INT32_MAX, "MS", \
		   "start measuring after MS milliseconds; -1 waits for --control"), \
	XP_OPT_STRING(0, "control", &(options)->control, "CHANNEL", \
		      "take enable, disable, ping and stop from fifo:CTL[,ACK] or fd:CTL[,ACK]")
#define XP_OPT_TIMEOUT(options) \
	XP_OPT_INT(0, "timeout", &(options)->timeout_ms, 1, INT32_MAX, "MS", \
		   "stop after MS milliseconds, and end the workload")
/* clang-format on */

enum xp_wake {
	XP_WAKE_DEADLINE,
	XP_WAKE_READY, /* see the revents; set an fd that hung up to -1 */
	/* From -D or --control; they alternate. The next wait sends the acknowledgement. */
	XP_WAKE_ENABLE,
	XP_WAKE_DISABLE,
	XP_WAKE_END,
};

struct xp_evlist;
struct xp_session;

/* The invocation's operands are the workload, if it has any. The invocation must outlast it. */
XP_MUST_USE struct xp_error *xp_session_create(const struct xp_session_options *options,
					       struct xp_invocation *invocation,
					       struct xp_session **out);
void xp_session_destroy(struct xp_session *session);
void xp_session_release(struct xp_session **session);
#define XP_AUTO_SESSION XP_AUTO(xp_session_release)

/* Puts the workload into an XP_TARGET_WORKLOAD. The target must last until the run is finished. */
XP_MUST_USE struct xp_error *xp_session_prepare(struct xp_session *session,
						struct xp_target *target);
/*
 * For a run that only counts, once its counters are open: until it is finished, a notice tells when
 * the kernel detaches them from a program. A capture does that by itself.
 */
void xp_session_watch_execs(struct xp_session *session, const struct xp_evlist *events,
			    bool inherits);
/* The workload's, from prepare to finish; else 0. */
pid_t xp_session_pid(const struct xp_session *session);
/* True with -D: open the events disabled, without enable_on_exec, and wait for XP_WAKE_ENABLE. */
bool xp_session_starts_disabled(const struct xp_session *session);

/* If the workload cannot be run, this fails and sets the invocation's status to 126 or 127. */
XP_MUST_USE struct xp_error *xp_session_start(struct xp_session *session);
/* xp_now_ns() just before the workload was let go. */
uint64_t xp_session_start_ns(const struct xp_session *session);

/* The deadline is a time of xp_now_ns(). `fds` may be NULL; their revents are always set. */
enum xp_wake xp_session_wait(struct xp_session *session, uint64_t deadline_ns, struct pollfd *fds,
			     size_t fd_count);
/* Whether that signal has come since the last call. It ends a wait with XP_WAKE_READY. */
bool xp_session_take_sigusr2(struct xp_session *session);

/*
 * May also be called before XP_WAKE_END. A workload that still runs gets SIGTERM, which counts as
 * status 0 unless xperf itself got a signal. Without a workload the result is zeroed. `result` may
 * be NULL.
 */
void xp_session_finish(struct xp_session *session, struct xp_workload_result *result);
/* Whether a signal or the control channel's "stop" has come: start no further run. */
bool xp_session_interrupted(const struct xp_session *session);

/*
 * When the first signal came that ends xperf: now, if one is waiting to be taken; else 0. It takes
 * the session as a context, and any thread may call it.
 */
uint64_t xp_session_signal_ns(const void *context);
/* Sends a workload that still runs its SIGTERM now, ahead of xp_session_finish(). */
void xp_session_end_workload(struct xp_session *session);

/* After a run: sleeps until `fd` is readable or the time is up. False if a signal says to end. */
bool xp_session_await(struct xp_session *session, int fd, int timeout_ms);
/* What a child of xperf needs in order to start as if xperf had changed nothing. */
const struct xp_workload_setup *xp_session_setup(const struct xp_session *session);

/* Runs `sh -c COMMAND` to its end, between runs. A status other than 0 is an error. */
XP_MUST_USE struct xp_error *xp_session_run_shell(struct xp_session *session, const char *command);
