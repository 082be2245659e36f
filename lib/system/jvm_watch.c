/*
 * A JVM's map shows one moment. It is asked for again as soon as the JVM has compiled more, which
 * is before samples in the new code come through: by then the JVM might have ended.
 */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jvm_attach.h"
#include "xperf/base/io.h"
#include "xperf/base/strpool.h"
#include "xperf/system/procfs.h"

#define LEAST_PAUSE_NS (200 * XP_NS_PER_MS)
/* Stubs and adapters are not counted as compilations. */
#define REFRESH_NS (5 * XP_NS_PER_SEC)
#define LONGEST_PAUSE_NS (30 * XP_NS_PER_SEC)
/* A JVM spends at most one part in so many of the time on its maps. */
#define PAUSE_FACTOR 50

/* Every JVM loses a few short-lived methods. */
#define LEAST_UNSEEN 10
#define LEAST_UNSEEN_SHARE 10 /* percent */

/* Compares what was compiled since the first map with what the later ones have shown. */
struct census {
	struct xp_strpool methods; /* the latest map's lines */
	uint64_t compiled_before, compiled, seen;
};

struct follower {
	struct xp_jvm jvm;
	struct xp_jvm_watch_options options;
	struct census census;
	pthread_t thread;
	atomic_bool done;
	struct xp_notices notices; /* the thread's, until it is done */
};

struct xp_jvm_watch {
	struct xp_jvm_watch_options options;
	bool finished;
	int stop;
	XP_VEC(struct follower *) followers;
	struct xp_notices notices;
};

/* `compilations` is from before the map was asked for, so doubt counts as seen. */
static void take_census(struct census *census, const struct xp_jvm *jvm, uint64_t compilations)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };
	struct xp_strpool methods = { 0 };
	const bool is_first = !census->compiled_before;
	char *rest;

	if (!xp_jvm_read_map(jvm, &text) || !text.size)
		return;
	for (char *line = strtok_r(text.data, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		/* Stubs have no parameters. */
		if (!strchr(line, '('))
			continue;
		xp_strpool_intern(&methods, line);
		census->seen +=
			!is_first && xp_strpool_find(&census->methods, line) == XP_NOT_FOUND;
	}
	xp_strpool_deinit(&census->methods);
	census->methods = methods;
	if (is_first)
		census->compiled_before = xp_jvm_read_counters(jvm).compilations;
	else if (compilations > census->compiled_before)
		census->compiled = compilations - census->compiled_before;
}

static void explain_unseen(const struct census *census, pid_t pid, struct xp_notices *notices)
{
	const uint64_t unseen = census->compiled - XP_MIN(census->seen, census->compiled);

	if (unseen >= LEAST_UNSEEN && unseen * 100 / census->compiled >= LEAST_UNSEEN_SHARE)
		xp_notice(
			notices,
			"JVM %d freed %" PRIu64 " of the %" PRIu64
			" methods that it compiled before any "
			"map had them, so their samples may have another method's name; start java "
			"with -XX:-ClassUnloading -XX:-MethodFlushing",
			pid, unseen, census->compiled);
}

/* Until the JVM or the run ends. Returns what kept the last map from being written. */
static struct xp_error *keep_asking(struct xp_jvm *jvm, struct census *census)
{
	uint64_t compilations = 0, answered_ns = 0, former_ns = 0;
	XP_AUTO_ERROR struct xp_error *error = NULL;

	for (;;) {
		const uint64_t began_ns = xp_now_ns();
		const uint64_t compiled = xp_jvm_read_counters(jvm).compilations;
		const bool is_last = jvm->deadline_ns;
		uint64_t pause_ns = LEAST_PAUSE_NS;

		if (is_last || error || !answered_ns || compiled != compilations ||
		    began_ns - answered_ns > REFRESH_NS) {
			xp_error_release(&error);
			error = xp_jvm_request_map(jvm);
			if (!error && answered_ns) {
				const uint64_t took_ns = xp_now_ns() - began_ns;

				/* One slow request has mostly waited for a CPU, which costs
				 * nothing. */
				pause_ns =
					XP_MAX(pause_ns, XP_MIN(took_ns, former_ns) * PAUSE_FACTOR);
				former_ns = took_ns;
			}
			if (!error) {
				take_census(census, jvm, compiled);
				compilations = compiled;
				answered_ns = xp_now_ns();
			}
		}
		if (is_last || (error && error->code != EAGAIN))
			return xp_jvm_has_ended(jvm) ? NULL : XP_TAKE(error);
		if (!jvm->deadline_ns)
			xp_jvm_wait(jvm, -1, XP_MIN(pause_ns, LONGEST_PAUSE_NS));
		/* One that ends may refuse for that reason; only a lasting one has a remedy. */
		if (xp_jvm_has_ended(jvm))
			return !answered_ns && error && error->remedy ? XP_TAKE(error) : NULL;
	}
}

static void *follow(void *context)
{
	struct follower *follower = context;
	struct xp_jvm *jvm = &follower->jvm;
	const uint64_t began_ns = xp_clock_ns(CLOCK_REALTIME_COARSE);

	pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){ 0 });

	XP_AUTO_ERROR struct xp_error *error = xp_jvm_locate(jvm);

	if (error && (!follower->options.attaches || xp_jvm_has_ended(jvm)))
		xp_error_release(&error);
	else if (!error && follower->options.attaches)
		error = keep_asking(jvm, &follower->census);
	while (!follower->options.attaches && !jvm->deadline_ns && !xp_jvm_has_ended(jvm))
		xp_jvm_wait(jvm, -1, LONGEST_PAUSE_NS);

	const uint64_t written_ns = xp_jvm_map_time(jvm);
	const struct xp_jvm_counters counters = xp_jvm_read_counters(jvm);

	xp_notice_error(&follower->notices,
			xp_error_context(XP_TAKE(error), "JVM %d cannot be asked for its perf map",
					 jvm->pid));
	if (written_ns && written_ns < began_ns)
		xp_notice(&follower->notices,
			  "the perf map of JVM %d is older than this run, so code that has been "
			  "replaced since has a wrong name%s",
			  jvm->pid,
			  follower->options.attaches ? "" : "; run without --no-jvm-attach");
	/* A reader cannot tell: such a stack often reaches the start of its thread all the same. */
	if (follower->options.needs_frame_pointers && counters.omits_frame_pointers &&
	    counters.compilations)
		xp_notice(
			&follower->notices,
			"the stacks of JVM %d skip compiled callers or end early; start java with "
			"-XX:+PreserveFramePointer",
			jvm->pid);
	explain_unseen(&follower->census, jvm->pid, &follower->notices);
	xp_strpool_deinit(&follower->census.methods);
	follower->done = true;
	return NULL;
}

struct xp_jvm_watch *xp_jvm_watch_create(struct xp_jvm_watch_options options)
{
	struct xp_jvm_watch *watch = XP_NEW(struct xp_jvm_watch);

	*watch = (struct xp_jvm_watch){ .options = options, .stop = -1 };
	return watch;
}

void xp_jvm_watch_destroy(struct xp_jvm_watch *watch)
{
	if (!watch)
		return;
	xp_jvm_watch_finish(watch, NULL);
	xp_close(&watch->stop);
	xp_vec_deinit(&watch->followers);
	xp_notices_deinit(&watch->notices);
	free(watch);
}

static int start_follower(struct xp_jvm_watch *watch, pid_t pid)
{
	if (watch->stop < 0 && (watch->stop = eventfd(0, EFD_CLOEXEC)) < 0)
		return errno;

	XP_AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);

	if (process < 0)
		return errno;

	struct follower *follower = XP_NEW(struct follower);

	follower->options = watch->options;
	follower->jvm = (struct xp_jvm){ pid, process, watch->stop, .tmp = -1, .counters = -1 };

	const int code = pthread_create(&follower->thread, NULL, follow, follower);

	if (code) {
		free(follower);
		return code;
	}
	xp_take_fd(&process);
	xp_vec_push(&watch->followers, follower);
	return 0;
}

void xp_jvm_watch_add(struct xp_jvm_watch *watch, pid_t pid)
{
	if (watch->finished || !xp_proc_is_ours())
		return;
	XP_VEC_FOREACH(follower, &watch->followers)
		if ((*follower)->jvm.pid == pid && !xp_jvm_has_ended(&(*follower)->jvm))
			return;

	const int code = start_follower(watch, pid);

	if (code && code != ESRCH && watch->options.attaches)
		xp_notice_error(&watch->notices,
				xp_error_os(code, "JVM %d cannot be asked for its perf map", pid));
}

static void move_notices(struct xp_notices *from, struct xp_notices *to)
{
	xp_notices_add_all(to, from);
	xp_notices_deinit(from);
	*from = (struct xp_notices){ 0 };
}

void xp_jvm_watch_check(struct xp_jvm_watch *watch, struct xp_notices *notices)
{
	size_t kept = 0;

	XP_VEC_FOREACH(each, &watch->followers) {
		struct follower *follower = *each;

		if (!watch->finished && !follower->done) {
			watch->followers.items[kept++] = follower;
			continue;
		}
		pthread_join(follower->thread, NULL);
		move_notices(&follower->notices, notices);
		xp_jvm_close(&follower->jvm);
		free(follower);
	}
	watch->followers.count = kept;
	move_notices(&watch->notices, notices);
}

void xp_jvm_watch_finish(struct xp_jvm_watch *watch, struct xp_notices *notices)
{
	watch->finished = true;
	if (watch->stop >= 0)
		eventfd_write(watch->stop, 1);
	xp_jvm_watch_check(watch, notices);
}
