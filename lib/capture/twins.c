/*
 * The twins of `record -s`. A ring takes one writer at a time, yet the kernel writes the counts of
 * an ending thread to every CPU's ring from the CPU where it ends. Meeting a sample there, they
 * damage it, or stop the ring for good, and no loss is counted. So a second group, which takes no
 * samples and has other rings, does the counting.
 */
#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "events.h"
#include "xperf/base/io.h"

/* Linux 5.13 stopped writing them, and 6.19 and some stable kernels do again. True if in doubt. */
static bool kernel_writes_counts(void)
{
	const size_t bytes = 2 * (size_t)sysconf(_SC_PAGESIZE);
	struct xp_attr attr = xp_timer_attr();
	const struct xp_open_request request = {
		.attr = &attr, .name = "dummy", .cpu = sched_getcpu(), .group_fd = -1
	};
	XP_AUTO_CLOSE __attribute__((unused)) int anchor = xp_anchor_events(0);
	struct xp_open_result result;

	attr.inherit = attr.inherit_stat = 1;
	if (!xp_succeeded(xp_event_open(&request, NULL, &result)))
		return true;

	XP_AUTO_CLOSE int fd = result.fd;
	struct perf_event_mmap_page *ring = mmap(NULL, bytes, PROT_READ, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED)
		return true;

	const pid_t child = fork();

	if (!child)
		_exit(0);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));

	const bool writes = child < 0 || ring->data_head;

	munmap(ring, bytes);
	return writes;
}

/* Precise raw events and IBS may count only while they sample; breakpoints are too scarce. */
static bool can_have_twin(const struct xp_live_event *event)
{
	switch (event->attr.type) {
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
	case PERF_TYPE_SOFTWARE:
	case PERF_TYPE_TRACEPOINT:
		return true;
	default:
		return event->evsel->pmu && event->evsel->pmu->core && !event->attr.precise_ip;
	}
}

static void plan_twin(struct xp_live_event *leader, struct xp_notices *notices)
{
	bool counts = false;

	for (size_t i = 0; i < leader->group_size; i++)
		counts |= leader[i].attr.inherit_stat && !leader[i].evsel->probe;
	for (size_t i = 0; counts && i < leader->group_size; i++) {
		if (can_have_twin(&leader[i]))
			continue;
		xp_notice(
			notices,
			"with -s, the kernel may lose samples without a trace when a thread ends, "
			"as %s has to count and sample at once; to be sure of them, drop -s",
			leader[i].evsel->name);
		return;
	}
	for (size_t i = 0; i < leader->group_size; i++)
		leader[i].has_twin = counts;
}

void xp_live_events_plan_twins(struct xp_live_events *events, struct xp_notices *notices)
{
	if (!events->items[0].attr.inherit) {
		xp_notice(notices, "-s stores nothing, as new threads are not followed");
	} else if (!kernel_writes_counts()) {
		xp_notice(notices, "-s stores nothing, as this kernel does not tell what an ending "
				   "thread has counted; 'xperf report -s tid -F period,tid' "
				   "estimates that from the samples");
		return;
	}
	XP_VEC_FOREACH(event, events) {
		if (xp_evsel_is_leader(event->evsel))
			plan_twin(event, notices);
	}
}

struct xp_attr xp_twin_attr(const struct xp_attr *sampler)
{
	struct xp_attr attr = *sampler;

	/* These end its records, which pass for the sampler's. */
	attr.sample_type &= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			    PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	attr.sample_period = attr.branch_sample_type = 0;
	attr.freq = attr.precise_ip = 0;
	attr.mmap = attr.mmap2 = attr.mmap_data = attr.comm = attr.comm_exec = attr.task = 0;
	attr.context_switch = attr.namespaces = attr.cgroup = attr.ksymbol = 0;
	return attr;
}
