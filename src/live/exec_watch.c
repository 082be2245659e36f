#include "live/exec_watch.h"

#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/count/open.h"
#include "xperf/data/round_queue.h"
#include "xperf/system/program.h"

enum {
	/* Each new thread copies an event for each CPU, at up to a microsecond apiece. */
	MOST_CPUS = 64,
	MOST_DESCRIPTORS = 4096,
	RING_BYTES = 64 << 10,
	WAKEUP_BYTES = 4 << 10,
};

/* The kernel wakes a poll at the end of every thread, so a busy target is watched by the clock. */
#define BUSY_INTERVAL_NS (20 * XP_NS_PER_MS)
/* The kernel splits CPU time into user and system time by ticks. */
#define TIME_SLACK_NS (20 * XP_NS_PER_MS)

static const struct xp_attr dummy = { .type = PERF_TYPE_SOFTWARE,
				      .config = PERF_COUNT_SW_DUMMY,
				      .exclude_kernel = 1,
				      .exclude_hv = 1 };

static struct xp_error *open_capture(struct xp_exec_watch *watch, const struct xp_target *target,
				     bool inherits)
{
	const struct xp_capture_options options = {
		.sampling = { .period = 1, .no_inherit = !inherits },
		.ring_pages = XP_MAX(RING_BYTES / getpagesize(), 1),
		.skip_tasks = true,
	};
	struct xp_evsel *evsel = xp_evlist_add(&watch->events, XP_EVSEL_COUNTER, "dummy:u");

	evsel->attr = dummy;
	evsel->attr.watermark = 1;
	evsel->attr.wakeup_watermark = WAKEUP_BYTES;
	evsel->sampling.inherit = inherits;
	XP_TRY(xp_capture_create(&options, &watch->events, target, NULL, &watch->capture));
	return xp_capture_track(watch->capture);
}

static bool is_affordable(const struct xp_target *target)
{
	XP_AUTO_VEC struct xp_tasks tasks = xp_current_tasks(target);

	return target->cpus.count <= MOST_CPUS &&
	       tasks.count * target->cpus.count <= MOST_DESCRIPTORS;
}

static void open_clock(struct xp_exec_watch *watch, pid_t pid)
{
	struct xp_attr attr = dummy;
	const struct xp_open_request request = {
		.attr = &attr, .name = "dummy", .pid = pid, .cpu = -1, .group_fd = -1
	};
	struct xp_open_result result;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	attr.inherit = 1;
	watch->has_clock = xp_succeeded(xp_event_open(&request, NULL, &result));
	watch->clock_fd = result.fd;
}

void xp_exec_watch_open(struct xp_exec_watch *watch, const struct xp_target *target,
			const char *program, bool inherits, struct xp_notices *notices)
{
	*watch = (struct xp_exec_watch){ .notices = notices };
	if (target->kind == XP_TARGET_CPUS ||
	    (is_affordable(target) && xp_succeeded(open_capture(watch, target, inherits))))
		return;
	xp_capture_destroy(XP_TAKE(watch->capture));
	if (target->kind != XP_TARGET_WORKLOAD)
		return;
	if (xp_program_detaches(program))
		xp_notice_detached(notices, program);
	else if (inherits)
		open_clock(watch, target->tasks.items[0].pid);
}

struct pollfd *xp_exec_watch_wakeups(struct xp_exec_watch *watch, size_t *count)
{
	*count = 0;
	return watch->capture && !watch->due_ns ? xp_capture_wakeups(watch->capture, count) : NULL;
}

void xp_exec_watch_check(struct xp_exec_watch *watch)
{
	if (!watch->capture)
		return;

	struct xp_stream *stream = xp_capture_stream(watch->capture);
	const struct xp_coverage *coverage = &stream->recording->coverage;
	const uint64_t before = coverage->records;
	const struct xp_batch *batch;

	for (int round = 0; round < XP_ROUNDS_HELD; round++)
		xp_capture_collect(watch->capture);
	while (xp_succeeded(stream->next(stream, &batch)) && batch)
		stream->release(stream, batch);
	xp_notices_add_all(watch->notices, &coverage->omissions);
	watch->due_ns = coverage->records > before ? xp_now_ns() + BUSY_INTERVAL_NS : 0;
}

/* Counters also miss the time in which an ending process frees its memory, hence the margin. */
static void compare_times(const struct xp_exec_watch *watch, const struct rusage *usage)
{
	const uint64_t user_ns = xp_timeval_ns(usage->ru_utime);
	struct {
		uint64_t value, enabled_ns;
	} clock;

	if (read(watch->clock_fd, &clock, sizeof(clock)) == sizeof(clock) &&
	    user_ns > 2 * clock.enabled_ns + TIME_SLACK_NS)
		xp_notice(
			watch->notices,
			"most of the command's CPU time was not measured: the kernel lets go of a "
			"program that changes its privileges or may not be read; use -a or -G");
}

void xp_exec_watch_close(struct xp_exec_watch *watch, const struct rusage *usage)
{
	if (watch->has_clock) {
		compare_times(watch, usage);
		xp_close(&watch->clock_fd);
	}
	xp_capture_destroy(watch->capture);
	xp_evlist_deinit(&watch->events);
	*watch = (struct xp_exec_watch){ 0 };
}
