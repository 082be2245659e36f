/* Opens each event on its CPUs and threads. */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "events.h"
#include "existing.h"
#include "xperf/base/io.h"
#include "xperf/capture/off_cpu.h"
#include "xperf/system/cgroups.h"

/* How often a group is opened on a running thread before a member's refusal is believed. */
#define GROUP_ATTEMPTS 8
/* How long attaching starts afresh because new threads have appeared meanwhile. */
#define ATTACH_RETRY_NS (100 * XP_NS_PER_MS)

struct opener {
	const struct xp_capture_request *request;
	struct xp_tasks tasks;
	struct xp_cgroups cgroups;
	bool opens_twins;
	/* Of the latest attempt. */
	struct xp_evsel *evsel;
	enum xp_open_outcome outcome;
};

static struct xp_error *set_filter(const struct opener *opener, const struct xp_evsel *evsel,
				   int fd)
{
	XP_AUTO_BUF struct xp_buf filter = { 0 };

	if (opener->request->options.exclude_self && evsel->tracepoint &&
	    !xp_event_serves_waits(evsel->name))
		xp_buf_printf(&filter, "common_pid != %d", getpid());
	if (evsel->filter)
		xp_buf_printf(&filter, filter.size ? " && (%s)" : "%s", evsel->filter);
	if (!filter.size || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter.data) == 0)
		return NULL;
	return xp_error_remedy(xp_error_os(errno, "the kernel refuses the filter '%s' for %s",
					   filter.data, evsel->name),
			       "a filter compares fields of the tracepoint's format file, as in "
			       "'prev_pid > 1 && prev_comm ~ \"a*\"'");
}

/* A tentative open takes no fallback: it fails instead, and leaves no trace. */
static struct xp_error *open_descriptor(struct opener *opener, struct xp_live_event *event,
					struct xp_open_request where, bool tentative)
{
	struct xp_evsel *evsel = event->evsel;
	struct xp_attr attr = opener->opens_twins ? xp_twin_attr(&event->attr) : event->attr;
	struct xp_open_result result;

	if (event->has_twin && !opener->opens_twins)
		attr.inherit_stat = 0;
	/* They are not stored. The kernel's walk makes a sample take 2.5 to 5 times as long. */
	if (opener->request->options.has_go && event->to_unwind &&
	    attr.type != PERF_TYPE_TRACEPOINT)
		attr.exclude_callchain_user = 0;
	where.attr = &attr;
	where.name = evsel->name;
	where.precise_max = evsel->modifiers.precise_max;
	where.levels_chosen = evsel->modifiers.privilege;
	where.guest_chosen = evsel->modifiers.host_guest;

	struct xp_error *error =
		xp_event_open(&where, tentative ? NULL : opener->request->notices, &result);

	opener->evsel = evsel;
	opener->outcome = result.outcome;
	XP_TRY(error);
	if (tentative && result.fallbacks) {
		xp_close(&result.fd);
		return xp_error_new("%s needs a fallback", evsel->name);
	}
	attr.exclude_callchain_user = event->attr.exclude_callchain_user;
	attr.inherit_stat = event->attr.inherit_stat;
	if (!opener->opens_twins)
		event->attr = attr;
	event->fallbacks |= result.fallbacks;
	xp_vec_push(&event->descriptors, { .fd = result.fd,
					   .cpu = where.cpu,
					   .tid = where.pid,
					   .is_twin = opener->opens_twins });
	if (ioctl(result.fd, PERF_EVENT_IOC_ID, &xp_vec_last(&event->descriptors).id))
		return xp_error_os(errno, "asking for the id of %s", evsel->name);
	return set_filter(opener, evsel, result.fd);
}

static void close_from(struct xp_live_event *event, size_t count)
{
	while (event->descriptors.count > count)
		xp_close(&event->descriptors.items[--event->descriptors.count].fd);
}

/* Opens the leader and the members that follow it in the list: all of them, or none. */
static struct xp_error *open_group_at(struct opener *opener, struct xp_live_event *leader,
				      struct xp_open_request where, bool tentative_members)
{
	const size_t count = leader->descriptors.count;

	where.group_fd = -1;

	struct xp_error *error = open_descriptor(opener, leader, where, false);

	for (size_t i = 1; i < leader->group_size && !error; i++) {
		/* A group is inherited whole or not at all, and the leader may have lost it. */
		leader[i].attr.inherit = leader->attr.inherit;
		where.group_fd = xp_vec_last(&leader->descriptors).fd;
		error = open_descriptor(opener, &leader[i], where, tentative_members);
	}
	for (size_t i = leader->group_size; error && i--;)
		close_from(&leader[i], count);
	return error;
}

/*
 * Where xp_anchor_events() cannot help, the kernel may refuse the members because the thread has
 * forked. So they are tried without fallbacks and then with them, several times each. A thread that
 * has ended is passed over.
 */
static struct xp_error *open_group_on_thread(struct opener *opener, struct xp_live_event *leader,
					     pid_t tid, int cpu)
{
	const struct xp_open_request where = { .pid = tid, .cpu = cpu };
	const bool running = opener->request->target->kind != XP_TARGET_WORKLOAD;

	for (int attempt = 1;; attempt++) {
		const bool tentative = running && attempt < GROUP_ATTEMPTS;
		XP_AUTO_ERROR struct xp_error *error =
			open_group_at(opener, leader, where, tentative);

		if (!error || opener->outcome == XP_OPEN_GONE)
			return NULL;
		if (!running || attempt == 2 * GROUP_ATTEMPTS || xp_evsel_is_leader(opener->evsel))
			return XP_TAKE(error);
	}
}

static struct xp_cpus group_cpus(const struct xp_target *target, const struct xp_live_event *leader)
{
	const struct xp_cpus *own = xp_evsel_cpus(leader->evsel);

	/* What runs on the chosen CPUs may have been mapped, forked or woken on any other. */
	if (leader->tracks_only || leader->serves_waits)
		return xp_cpus_online();
	if (!own)
		return xp_cpus_copy(&target->cpus);
	if (xp_evsel_is_uncore(leader->evsel) && target->kind != XP_TARGET_CPUS)
		return xp_cpus_copy(own);
	return xp_cpus_intersect(own, &target->cpus);
}

static struct xp_error *open_on_cpus(struct opener *opener, struct xp_live_event *leader,
				     const struct xp_cpus *cpus)
{
	const char *cgroup = leader->evsel->cgroup;
	XP_AUTO_CLOSE int cgroup_fd = -1;

	if (cgroup) {
		if (!opener->cgroups.mount)
			XP_TRY(xp_cgroups_init(&opener->cgroups));
		XP_TRY(xp_cgroups_open(&opener->cgroups, cgroup, &cgroup_fd));
	}
	XP_VEC_FOREACH(cpu, cpus) {
		const struct xp_open_request where = { .pid = cgroup_fd,
						       .cpu = *cpu,
						       .flags = cgroup ? PERF_FLAG_PID_CGROUP : 0 };

		XP_TRY(open_group_at(opener, leader, where, false));
	}
	return NULL;
}

struct xp_error *xp_live_group_reopen(const struct xp_capture_request *request,
				      struct xp_live_event *leader, size_t kept)
{
	struct opener opener = { .request = request };
	XP_AUTO_VEC struct xp_cpus cpus = { 0 };

	for (size_t i = leader->group_size; i--;)
		close_from(&leader[i], kept);
	XP_VEC_FOREACH(descriptor, &leader->descriptors)
		xp_vec_push(&cpus, descriptor->cpu);

	struct xp_error *error = open_on_cpus(&opener, leader, &cpus);

	xp_cgroups_deinit(&opener.cgroups);
	return error;
}

/* The totals of a :S group are kept by CPU if its samples name one, so it needs one for each. */
static bool opens_once_per_thread(const struct opener *opener, const struct xp_live_event *leader,
				  const struct xp_cpus *cpus)
{
	if (!opener->request->options.sampling.per_thread || leader->attr.inherit ||
	    (leader->evsel->modifiers.sample_read && leader->attr.sample_type & PERF_SAMPLE_CPU))
		return false;

	XP_AUTO_VEC struct xp_cpus online = xp_cpus_online();

	return cpus->count >= online.count;
}

static struct xp_error *open_on_threads(struct opener *opener, struct xp_live_event *leader,
					const struct xp_cpus *cpus)
{
	const bool may_swap = opener->request->target->kind != XP_TARGET_WORKLOAD &&
			      leader->attr.inherit && leader->group_size > 1;
	const struct xp_cpus any = { .items = (int[]){ -1 }, .count = 1 };

	if (opens_once_per_thread(opener, leader, cpus))
		cpus = &any;
	XP_VEC_FOREACH(task, &opener->tasks) {
		XP_AUTO_CLOSE __attribute__((unused)) int anchor =
			may_swap ? xp_anchor_events(task->tid) : -1;

		/* A thread that ends with the events of its parent leaves no counts. */
		if (leader->attr.inherit_stat && !opener->opens_twins)
			xp_vec_push(&leader->anchors, xp_anchor_events(task->tid));
		XP_VEC_FOREACH(cpu, cpus)
			XP_TRY(open_group_on_thread(opener, leader, task->tid, *cpu));
	}
	if (!leader->descriptors.count)
		return xp_error_new("every thread to be measured has ended");
	return NULL;
}

static struct xp_error *open_twins(struct opener *opener, struct xp_live_event *leader,
				   const struct xp_cpus *cpus)
{
	opener->opens_twins = true;

	struct xp_error *error = open_on_threads(opener, leader, cpus);

	opener->opens_twins = false;
	return error;
}

static struct xp_error *open_groups(struct opener *opener, struct xp_live_events *events)
{
	const struct xp_capture_request *request = opener->request;
	bool samples = false;

	for (size_t first = 0; first < events->count;) {
		struct xp_live_event *leader = &events->items[first];
		XP_AUTO_VEC struct xp_cpus cpus = group_cpus(request->target, leader);

		first += leader->group_size;
		if (!cpus.count) {
			xp_notice(request->notices, "%s exists on none of the chosen CPUs",
				  leader->evsel->instance_name);
			continue;
		}
		samples |= !leader->tracks_only && !leader->serves_waits;
		XP_TRY(leader->whole_cpus ? open_on_cpus(opener, leader, &cpus)
					  : open_on_threads(opener, leader, &cpus));
		if (leader->has_twin)
			XP_TRY(open_twins(opener, leader, &cpus));
	}
	return samples ? NULL
		       : xp_error_remedy(xp_error_new("no event exists on the chosen CPUs"),
					 "choose others with -C, or all with -a");
}

static bool follows_threads_on_pmu(const struct xp_live_event *event)
{
	return !event->whole_cpus && event->attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING;
}

/* One descriptor for a thread will do, unless some sampler leaves CPUs out. */
static struct xp_error *open_timer(struct opener *opener, const struct xp_live_events *events,
				   struct xp_live_event *timer)
{
	const struct xp_cpus *chosen = &opener->request->target->cpus;
	XP_AUTO_VEC struct xp_cpus online = xp_cpus_online();
	bool by_cpu = false;

	timer->evsel = NULL;
	XP_VEC_FOREACH(event, events) {
		if (!follows_threads_on_pmu(event) || !xp_evsel_is_leader(event->evsel))
			continue;
		XP_AUTO_VEC struct xp_cpus cpus = group_cpus(opener->request->target, event);

		by_cpu |= cpus.count < online.count;
		if (timer->evsel && !timer->attr.inherit)
			continue;
		/* Of samplers that differ, the timer follows the one that measures least. */
		timer->evsel = event->evsel;
		timer->attr = xp_timer_attr();
		timer->attr.inherit = event->attr.inherit;
		timer->attr.enable_on_exec = event->attr.enable_on_exec;
	}
	timer->group_size = 1;
	for (size_t i = 0; timer->evsel && i < opener->tasks.count; i++) {
		for (size_t j = 0; j < (by_cpu ? chosen->count : 1); j++) {
			const struct xp_open_request request = { .attr = &timer->attr,
								 .name = "the timer of a thread",
								 .pid = opener->tasks.items[i].tid,
								 .cpu = by_cpu ? chosen->items[j]
									       : -1,
								 .group_fd = -1 };
			struct xp_open_result result;
			XP_AUTO_ERROR struct xp_error *error =
				xp_event_open(&request, NULL, &result);

			if (!error)
				xp_vec_push(&timer->descriptors,
					    { .fd = result.fd, .cpu = request.cpu });
			else if (result.outcome != XP_OPEN_GONE)
				return XP_TAKE(error);
		}
	}
	return NULL;
}

static size_t count_new_tasks(const struct xp_tasks *before, const struct xp_tasks *after)
{
	XP_AUTO(xp_keyset_deinit) struct xp_keyset known = { 0 };

	XP_VEC_FOREACH(task, before)
		xp_keyset_insert(&known, (uint64_t)task->tid);
	XP_VEC_FOREACH(task, after)
		xp_keyset_insert(&known, (uint64_t)task->tid);
	return known.count - before->count;
}

/*
 * Nothing tells whether a thread that appeared meanwhile has inherited the events. Opening them on
 * it could sample it twice, and not doing so could miss it: so start afresh.
 */
static struct xp_error *attach(struct opener *opener, struct xp_live_events *events,
			       struct xp_live_event *timer)
{
	const struct xp_capture_request *request = opener->request;
	const uint64_t deadline = xp_now_ns() + ATTACH_RETRY_NS;

	for (;;) {
		XP_TRY(open_groups(opener, events));
		XP_TRY(open_timer(opener, events, timer));

		XP_AUTO_VEC struct xp_tasks before = opener->tasks;

		opener->tasks = xp_current_tasks(request->target);
		if (!count_new_tasks(&before, &opener->tasks))
			return NULL;
		if (xp_now_ns() > deadline) {
			xp_notice(request->notices, "threads kept starting while the events were "
						    "opened, and some of those may go unsampled");
			return NULL;
		}
		XP_VEC_FOREACH(event, events)
			close_from(event, 0);
		close_from(timer, 0);
	}
}

/* The kernel takes the call chain, but not the registers, from the moment of the interrupt. */
static void notice_ibs_unwinding(const struct xp_capture_request *request,
				 const struct xp_live_event *event)
{
	const struct xp_pmu *ibs =
		event->attr.sample_stack_user ? xp_pmus_find(&request->list->pmus, "ibs_op") : NULL;

	if (ibs && (event->attr.precise_ip || event->evsel->pmu == ibs))
		xp_notice(request->notices,
			  "IBS gives %s an address from an earlier moment than the stack, so "
			  "unwinding may find wrong callers; --call-graph fp does not",
			  event->evsel->name);
}

static void finish_opening(const struct xp_capture_request *request,
			   const struct xp_live_events *events, const struct xp_notices *changes)
{
	xp_notices_add_all(request->notices, changes);
	XP_VEC_FOREACH(event, events) {
		if (event->fallbacks & XP_FALLBACK_USER_ONLY)
			xp_evsel_mark(event->evsel, "u");
		notice_ibs_unwinding(request, event);
		if (event->prevents_twin)
			xp_notice(request->notices,
				  "with -s, the kernel may lose samples without a trace when a "
				  "thread ends, as %s has to count and sample at once; to be sure "
				  "of them, drop -s",
				  event->evsel->name);
	}
	xp_live_events_notice_misfits(request, events);
}

struct xp_error *xp_live_events_open(const struct xp_capture_request *request,
				     struct xp_live_events *events, struct xp_live_event *timer)
{
	/* They are true only if something opens in the end. */
	XP_AUTO(xp_notices_deinit) struct xp_notices changes = { 0 };

	xp_sampling_fit_to_counters(request->list, &changes);
	for (;;) {
		const size_t asked = request->list->count;
		struct opener opener = { .request = request };

		XP_TRY(xp_live_events_plan(request, events));
		opener.tasks = xp_current_tasks(request->target);

		XP_AUTO_ERROR struct xp_error *error = attach(&opener, events, timer);

		xp_vec_deinit(&opener.tasks);
		xp_cgroups_deinit(&opener.cgroups);
		if (!error)
			finish_opening(request, events, &changes);
		if (!error || opener.outcome != XP_OPEN_UNSUPPORTED || opener.evsel->index >= asked)
			return XP_TAKE(error);

		const struct xp_refusal refusal = {
			.list = request->list,
			.evsel = opener.evsel,
			.code = error->code,
			.leader_precision =
				events->items[opener.evsel->leader->index].attr.precise_ip,
			.notices = &changes,
		};

		xp_live_events_deinit(events);
		xp_live_event_deinit(timer);
		xp_evlist_truncate(request->list, asked);
		if (!xp_sampling_substitute(&refusal))
			return XP_TAKE(error);
	}
}

void xp_live_event_deinit(struct xp_live_event *event)
{
	close_from(event, 0);
	xp_vec_deinit(&event->descriptors);
	XP_VEC_FOREACH(anchor, &event->anchors)
		xp_close(anchor);
	xp_vec_deinit(&event->anchors);
}

void xp_live_events_deinit(struct xp_live_events *events)
{
	XP_VEC_FOREACH(event, events)
		xp_live_event_deinit(event);
	xp_vec_deinit(events);
}

bool xp_kernel_inherits_group_reads(void)
{
	struct xp_attr attr = { .type = PERF_TYPE_SOFTWARE,
				.config = PERF_COUNT_SW_DUMMY,
				.sample_period = 1,
				.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
				.disabled = 1,
				.inherit = 1,
				.exclude_kernel = 1,
				.exclude_hv = 1 };
	const struct xp_open_request request = {
		.attr = &attr, .name = "dummy", .cpu = -1, .group_fd = -1
	};
	struct xp_open_result result;

	/* Whatever else refuses it will refuse the real events too, with a better message. */
	if (!xp_succeeded(xp_event_open(&request, NULL, &result)))
		return true;
	xp_close(&result.fd);
	return !(result.fallbacks & XP_FALLBACK_NO_INHERIT);
}
