/* Opens each event on its CPUs and threads. */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "events.h"
#include "existing.h"
#include "xperf/base/io.h"
#include "xperf/system/cgroups.h"

/* How often a group is opened on a running thread before a member's refusal is believed. */
#define GROUP_ATTEMPTS 8
/* How long attaching starts afresh because new threads have appeared meanwhile. */
#define ATTACH_RETRY_NS (100 * XP_NS_PER_MS)

struct opener {
	const struct xp_capture_request *request;
	struct xp_tasks tasks;
	struct xp_cgroups cgroups;
	/* Of the latest attempt. */
	const struct xp_evsel *evsel;
	enum xp_open_outcome outcome;
};

static struct xp_error *set_filter(const struct opener *opener, const struct xp_evsel *evsel,
				   int fd)
{
	XP_AUTO_BUF struct xp_buf filter = { 0 };

	if (opener->request->options.exclude_self && evsel->tracepoint)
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
	const struct xp_evsel *evsel = event->evsel;
	struct xp_attr attr = event->attr;
	struct xp_open_result result;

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
	event->attr = attr;
	event->fallbacks |= result.fallbacks;
	xp_vec_push(&event->descriptors,
		    (struct xp_descriptor){ .fd = result.fd, .cpu = where.cpu });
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
 * If the thread forks once the leader is open, the kernel may swap its events for the child's
 * copies, and then refuses the members. So they are tried without fallbacks and then with them,
 * several times each. A thread that has ended is passed over.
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

	/* What runs on the chosen CPUs may have been mapped or forked on any other. */
	if (leader->tracks_only)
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

static struct xp_error *open_on_threads(struct opener *opener, struct xp_live_event *leader,
					const struct xp_cpus *cpus)
{
	XP_VEC_FOREACH(task, &opener->tasks) {
		XP_VEC_FOREACH(cpu, cpus)
			XP_TRY(open_group_on_thread(opener, leader, task->tid, *cpu));
	}
	if (!leader->descriptors.count)
		return xp_error_new("every thread to be measured has ended");
	return NULL;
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
		samples |= !leader->tracks_only;
		XP_TRY(leader->whole_cpus ? open_on_cpus(opener, leader, &cpus)
					  : open_on_threads(opener, leader, &cpus));
	}
	return samples ? NULL
		       : xp_error_remedy(xp_error_new("no event exists on the chosen CPUs"),
					 "choose others with -C, or all with -a");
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
static struct xp_error *attach(struct opener *opener, struct xp_live_events *events)
{
	const struct xp_capture_request *request = opener->request;
	const uint64_t deadline = xp_now_ns() + ATTACH_RETRY_NS;

	for (;;) {
		XP_TRY(open_groups(opener, events));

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
	}
}

static bool substitute(const struct xp_capture_request *request, const struct xp_evsel *refused)
{
	const struct xp_evsel *leader = refused->leader;

	if (refused == leader || !leader->modifiers.weak_group)
		return xp_sampling_fall_back_to_clock(request->list, request->notices);
	xp_notice(request->notices,
		  "the group of %s cannot be opened whole, so its events are sampled separately",
		  leader->name);
	xp_evlist_split_group(request->list, leader);
	return true;
}

struct xp_error *xp_live_events_open(const struct xp_capture_request *request,
				     struct xp_live_events *events)
{
	for (;;) {
		const size_t asked = request->list->count;
		struct opener opener = { .request = request };

		XP_TRY(xp_live_events_plan(request, events));
		opener.tasks = xp_current_tasks(request->target);

		XP_AUTO_ERROR struct xp_error *error = attach(&opener, events);

		xp_vec_deinit(&opener.tasks);
		xp_cgroups_deinit(&opener.cgroups);
		XP_VEC_FOREACH(event, events) {
			if (!error && event->fallbacks & XP_FALLBACK_USER_ONLY)
				xp_evsel_mark(event->evsel, "u");
		}
		if (!error || opener.outcome != XP_OPEN_UNSUPPORTED || opener.evsel->index >= asked)
			return XP_TAKE(error);
		xp_live_events_deinit(events);
		xp_evlist_truncate(request->list, asked);
		if (!substitute(request, opener.evsel))
			return XP_TAKE(error);
	}
}

void xp_live_events_deinit(struct xp_live_events *events)
{
	XP_VEC_FOREACH(event, events) {
		close_from(event, 0);
		xp_vec_deinit(&event->descriptors);
	}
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
