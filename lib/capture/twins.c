/*
 * The twins of `record -s`. A ring takes one writer at a time, yet the kernel writes the counts of
 * an ending thread to every CPU's ring from the CPU where it ends. Meeting a sample there, they
 * damage it, or stop the ring for good, and no loss is counted. So a second group, which takes no
 * samples and has other rings, does the counting.
 */
#include <errno.h>
#include <inttypes.h>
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

/* A probe is not inherited, whatever it asks for. */
static bool counts_threads(const struct xp_live_event *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (events[i].attr.inherit_stat && !events[i].evsel->probe)
			return true;
	return false;
}

static void plan_twin(struct xp_live_event *leader)
{
	for (size_t i = 0; i < leader->group_size; i++) {
		leader[i].prevents_twin = !can_have_twin(&leader[i]);
		if (leader[i].prevents_twin)
			return;
	}
	for (size_t i = 0; i < leader->group_size; i++)
		leader[i].has_twin = true;
}

void xp_twins_plan(struct xp_live_events *events, struct xp_notices *notices)
{
	if (!counts_threads(events->items, events->count)) {
		xp_notice(notices, "-s stores nothing, as new threads are not followed");
		return;
	}
	if (!kernel_writes_counts()) {
		xp_notice(notices, "-s stores nothing, as this kernel does not tell what an ending "
				   "thread has counted; 'xperf report -s tid -F period,tid' "
				   "estimates that from the samples");
		return;
	}
	XP_VEC_FOREACH(event, events) {
		if (xp_evsel_is_leader(event->evsel) && counts_threads(event, event->group_size))
			plan_twin(event);
	}
}

struct xp_attr xp_twin_attr(const struct xp_attr *sampler)
{
	struct xp_attr attr = *sampler;

	/* These end its records, which pass for the sampler's. */
	attr.sample_type &= XP_TRAILER_FIELDS;
	attr.sample_period = attr.branch_sample_type = 0;
	attr.freq = attr.precise_ip = 0;
	attr.mmap = attr.mmap2 = attr.mmap_data = attr.comm = attr.comm_exec = attr.task = 0;
	attr.context_switch = attr.namespaces = attr.cgroup = attr.ksymbol = 0;
	return attr;
}

void xp_twins_notice_losses(const struct xp_live_events *events, uint64_t known,
			    struct xp_notices *omissions)
{
	uint64_t lost = 0;

	XP_VEC_FOREACH(event, events) {
		XP_VEC_FOREACH(descriptor, &event->descriptors)
			lost += descriptor->is_twin ? xp_descriptor_read(event, descriptor).lost
						    : 0;
	}
	if (lost || known)
		xp_notice(omissions,
			  "%" PRIu64
			  " counts of ending threads found their ring buffers full, so -T lacks or "
			  "understates those threads; record with a larger -m",
			  XP_MAX(lost, known));
}
