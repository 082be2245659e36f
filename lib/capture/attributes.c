/* From the events and the sampling options to the attributes that are opened. */
#include <inttypes.h>

#include "events.h"
#include "xperf/arch/arch.h"
#include "xperf/capture/off_cpu.h"
#include "xperf/data/off_cpu.h"
#include "xperf/event/groups.h"
#include "xperf/system/privileges.h"

/* perf's size for copies that are stored, and a more generous one for those that are not. */
#define DWARF_STACK_SIZE 8192
#define UNWIND_STACK_SIZE 32768
/* Enough for the C library's frames around a call that blocks. */
#define WAIT_STACK_SIZE 1024
/* Enough to get from a wake-up in the network stack to what ran the soft interrupt. */
#define INTERRUPT_FRAMES 40

static struct xp_error *limit_frequency(const struct xp_sampling *sampling, uint64_t *frequency)
{
	struct xp_privileges privileges;

	if (*frequency != XP_FREQUENCY_MAX && !sampling->strict_frequency)
		return NULL;
	xp_privileges_read(&privileges);
	if (*frequency == XP_FREQUENCY_MAX)
		*frequency = privileges.max_sample_rate ?: XP_DEFAULT_FREQUENCY;
	else if (privileges.max_sample_rate && *frequency > privileges.max_sample_rate)
		return xp_error_remedy(
			xp_error_new("%" PRIu64 " Hz is above the kernel's limit of %" PRIu64 " Hz",
				     *frequency, privileges.max_sample_rate),
			"use -F max, or raise the sysctl kernel.perf_event_max_sample_rate");
	return NULL;
}

static struct xp_error *set_rate(const struct xp_sampling *sampling, const struct xp_evsel *evsel,
				 struct xp_attr *attr)
{
	const struct xp_sampling_terms *terms = &evsel->sampling;
	const bool own = terms->period || terms->frequency;
	uint64_t period = own ? terms->period : sampling->period;
	uint64_t frequency = own ? terms->frequency : sampling->frequency;

	if (!period && !frequency)
		period = terms->default_period;
	attr->freq = !period;
	if (period) {
		/* With the period among its fields, a software event is sampled every time. */
		if (period == 1 && attr->type == PERF_TYPE_TRACEPOINT)
			attr->sample_type |= PERF_SAMPLE_PERIOD;
		attr->sample_period = period;
		return NULL;
	}
	attr->sample_type |= PERF_SAMPLE_PERIOD;
	attr->sample_freq = frequency ?: XP_DEFAULT_FREQUENCY;
	return limit_frequency(sampling, &attr->sample_freq);
}

static void set_stack_copies(struct xp_call_graph graph, struct xp_live_event *event)
{
	const bool unwinds = graph.mode == XP_CALL_GRAPH_UNWIND;
	const uint64_t usual = unwinds ? UNWIND_STACK_SIZE : DWARF_STACK_SIZE;
	const uint64_t size = event->evsel->sampling.stack_size ?: graph.stack_size ?: usual;
	const struct xp_register_layout *layout = xp_arch_host()->registers;
	struct xp_attr *attr = &event->attr;

	event->to_unwind = unwinds;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	/* The kernel refuses 0, on a CPU whose registers are not known here. */
	attr->sample_regs_user = layout ? layout->unwind_mask : 0;
	attr->sample_stack_user =
		(uint32_t)xp_align_up(XP_MIN(size, XP_RECORD_MAX_SIZE), sizeof(uint64_t));
	attr->exclude_callchain_user = 1;
}

static struct xp_error *set_call_graph(const struct xp_sampling *sampling,
				       struct xp_live_event *event)
{
	const struct xp_sampling_terms *terms = &event->evsel->sampling;
	struct xp_attr *attr = &event->attr;
	struct xp_call_graph graph = sampling->call_graph;

	if (terms->call_graph)
		XP_TRY(xp_call_graph_parse(terms->call_graph, &graph));
	else if (terms->max_stack && graph.mode == XP_CALL_GRAPH_NONE)
		graph.mode = XP_CALL_GRAPH_FP;
	if (graph.mode == XP_CALL_GRAPH_NONE)
		return NULL;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack =
		terms->max_stack ? (uint16_t)XP_MIN(terms->max_stack, UINT16_MAX) : graph.max_stack;
	attr->exclude_callchain_kernel = sampling->only_user_chains;
	attr->exclude_callchain_user = sampling->only_kernel_chains;
	if (graph.mode == XP_CALL_GRAPH_DWARF || graph.mode == XP_CALL_GRAPH_UNWIND) {
		if (!sampling->only_kernel_chains)
			set_stack_copies(graph, event);
	} else if (graph.mode == XP_CALL_GRAPH_LBR) {
		if (sampling->branch_filter)
			return xp_error_remedy(
				xp_error_new("LBR call graphs and branch sampling need the same "
					     "hardware"),
				"drop -b and -j, or use --call-graph fp or dwarf");
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS;
	}
	return NULL;
}

/*
 * The event of --off-cpu needs nothing but stacks. Threads block in the C library, which has no
 * frame pointers and so hides its caller: a short copy of the stack brings that one back.
 */
static struct xp_error *set_switch_sampling(const struct xp_sampling *sampling,
					    struct xp_live_event *event)
{
	struct xp_sampling stacks = *sampling;

	event->attr.sample_period = 1;
	if (stacks.call_graph.mode == XP_CALL_GRAPH_LBR)
		stacks.call_graph = (struct xp_call_graph){ .mode = XP_CALL_GRAPH_UNWIND };
	XP_TRY(set_call_graph(&stacks, event));
	if (stacks.call_graph.mode == XP_CALL_GRAPH_FP && !stacks.only_kernel_chains) {
		set_stack_copies((struct xp_call_graph){ .mode = XP_CALL_GRAPH_UNWIND,
							 .stack_size = WAIT_STACK_SIZE },
				 event);
		event->attr.exclude_callchain_user = 0;
	}
	return NULL;
}

/* Beside those that unwinding and mem-time have asked for. */
static struct xp_error *add_registers(const struct xp_sampling *sampling,
				      struct xp_live_event *event)
{
	const struct xp_register_layout *layout = xp_arch_host()->registers;
	struct xp_attr *attr = &event->attr;
	const bool is_precise = attr->precise_ip || event->evsel->modifiers.precise_max;
	const uint64_t imprecise =
		sampling->user_registers | (is_precise ? 0 : sampling->interrupt_registers);

	if (layout && imprecise & layout->vector_mask)
		return xp_error_remedy(
			xp_error_new("%s cannot sample vector registers", event->evsel->name),
			"they need --intr-regs and a precise hardware event, such as cycles:pp");
	event->keeps_registers = sampling->user_registers;
	attr->sample_regs_user |= sampling->user_registers;
	attr->sample_regs_intr |= sampling->interrupt_registers;
	attr->sample_type |= (sampling->user_registers ? PERF_SAMPLE_REGS_USER : 0) |
			     (sampling->interrupt_registers ? PERF_SAMPLE_REGS_INTR : 0);
	return NULL;
}

static struct xp_error *set_sampling(const struct xp_sampling *sampling,
				     struct xp_live_event *event)
{
	const struct xp_evsel *evsel = event->evsel;
	struct xp_attr *attr = &event->attr;

	if (sampling->cgroups)
		attr->sample_type |= PERF_SAMPLE_CGROUP;
	if (attr->context_switch)
		return set_switch_sampling(sampling, event);
	attr->sample_type |= sampling->fields;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (sampling->branch_filter) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = sampling->branch_filter;
	}
	if (evsel->modifiers.sample_read) {
		attr->sample_type |= PERF_SAMPLE_READ;
		attr->read_format |= PERF_FORMAT_GROUP;
	}
	if (evsel->modifiers.sample_read && sampling->thread_counts)
		return xp_error_remedy(
			xp_error_new("-s cannot count the threads of a :S group"),
			"drop -s: 'xperf report -s tid -F period,tid' has those counts");
	attr->inherit_stat = sampling->thread_counts && attr->inherit;
	XP_TRY(set_rate(sampling, evsel, attr));
	XP_TRY(set_call_graph(sampling, event));
	return add_registers(sampling, event);
}

static enum xp_intel_event intel_event(struct xp_evlist *list, const struct xp_evsel *evsel)
{
	return xp_intel_event_of(&list->pmus, evsel->pmu, &evsel->attr);
}

/* In a :S group one event samples for all: the first that can. NULL if none does. */
static const struct xp_evsel *sampler_of(struct xp_evlist *list, const struct xp_live_event *event)
{
	const struct xp_evsel *leader = event->evsel->leader;

	for (size_t i = 0; i < event->group_size; i++) {
		const struct xp_evsel *member = list->items[leader->index + i];
		const enum xp_intel_event kind = intel_event(list, member);

		if (event->group_size == 1 || kind == XP_INTEL_OTHER || kind == XP_INTEL_LOADS)
			return member;
	}
	return NULL;
}

static bool only_counts(struct xp_evlist *list, const struct xp_live_event *event)
{
	if (event->evsel->leader->modifiers.sample_read)
		return event->evsel != sampler_of(list, event);
	return event->group_size > 1 && intel_event(list, event->evsel) == XP_INTEL_LOADS_AUX;
}

static struct xp_error *check_topdown(struct xp_evlist *list, const struct xp_live_event *event)
{
	const struct xp_evsel *evsel = event->evsel;

	if (intel_event(list, evsel) != XP_INTEL_TOPDOWN ||
	    (evsel->leader->modifiers.sample_read && sampler_of(list, event)))
		return NULL;
	return xp_error_remedy(
		xp_error_new("%s is derived from the slots counter, and cannot sample",
			     evsel->name),
		"read it with each sample of another event: '{slots,cycles,%s}:S'", evsel->name);
}

/* Whether its group has to share counters with other events. */
static bool takes_turns(const struct xp_evsel *evsel)
{
	return evsel->group_pmu ||
	       (evsel->pmu && !evsel->probe && evsel->attr.type >= PERF_TYPE_MAX);
}

/* IBS pairs its address with the registers of a later moment, which would unwind to wrong callers.
 */
static void keep_stack_copies_from_ibs(const struct xp_capture_request *request,
				       struct xp_live_event *event)
{
	const struct xp_evsel *evsel = event->evsel;

	if (!event->attr.sample_stack_user || !evsel->modifiers.precise_max || !evsel->pmu ||
	    !evsel->pmu->core || !xp_pmus_find(&request->list->pmus, "ibs_op"))
		return;
	event->attr.precise_ip = 0;
	xp_notice(request->notices,
		  "%s is not precise here, as the stacks of IBS samples cannot be unwound reliably",
		  evsel->name);
}

static void set_common(const struct xp_capture_request *request, struct xp_live_event *event)
{
	const struct xp_sampling *sampling = &request->options.sampling;
	const struct xp_evsel *leader = event->evsel->leader;
	const bool on_exec = request->target->kind == XP_TARGET_WORKLOAD && !event->whole_cpus &&
			     (event->tracks_only || !request->options.starts_disabled);
	const bool inherits = !sampling->no_inherit && !sampling->per_thread &&
			      request->target->kind != XP_TARGET_THREADS;
	struct xp_attr *attr = &event->attr;

	event->group_size = (uint32_t)xp_evlist_group_size(request->list, leader);
	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->read_format |= PERF_FORMAT_ID | XP_FORMAT_LOST;
	if (takes_turns(leader))
		attr->read_format |=
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = xp_sampling_clock(sampling);
	attr->disabled = event->evsel == leader;
	attr->enable_on_exec = attr->disabled && on_exec;
	attr->inherit = !event->whole_cpus && !leader->sampling.no_inherit &&
			(inherits || leader->sampling.inherit);
}

static struct xp_error *plan_event(const struct xp_capture_request *request, struct xp_evsel *evsel,
				   struct xp_live_event *event)
{
	const struct xp_sampling *sampling = &request->options.sampling;

	if ((sampling->only_user || sampling->only_kernel) && !evsel->modifiers.privilege &&
	    !xp_evsel_is_uncore(evsel)) {
		evsel->attr.exclude_kernel = sampling->only_user;
		evsel->attr.exclude_user = sampling->only_kernel;
		evsel->attr.exclude_hv = 1;
		evsel->modifiers.privilege = true;
		xp_evsel_mark(evsel, sampling->only_user ? "u" : "k");
	}
	*event = (struct xp_live_event){
		.evsel = evsel,
		.attr = evsel->attr,
		.whole_cpus = request->target->kind == XP_TARGET_CPUS ||
			      xp_evsel_is_uncore(evsel->leader),
	};
	set_common(request, event);
	if (evsel->leader->cgroup && request->target->kind != XP_TARGET_CPUS)
		return xp_error_remedy(xp_error_new("a cgroup is measured on CPUs, not on threads"),
				       "use -G with -a or -C");
	XP_TRY(check_topdown(request->list, event));
	if (only_counts(request->list, event)) {
		event->attr.sample_period = 0;
		event->attr.freq = 0;
		event->attr.precise_ip = 0;
		return NULL;
	}
	XP_TRY(set_sampling(sampling, event));
	keep_stack_copies_from_ibs(request, event);
	return NULL;
}

static const struct xp_attr dummy = { .type = PERF_TYPE_SOFTWARE,
				      .config = PERF_COUNT_SW_DUMMY,
				      .sample_period = 1,
				      .exclude_kernel = 1,
				      .exclude_hv = 1 };

static struct xp_attr *add_tracker(const struct xp_capture_request *request, bool whole_cpus,
				   struct xp_live_events *events)
{
	struct xp_evsel *evsel = xp_evlist_add(request->list, XP_EVSEL_COUNTER, "dummy:u");
	struct xp_live_event *event = xp_vec_add(events);

	evsel->attr = dummy;
	evsel->modifiers.privilege = true;
	*event = (struct xp_live_event){
		.evsel = evsel, .attr = evsel->attr, .tracks_only = true, .whole_cpus = whole_cpus
	};
	set_common(request, event);
	return &event->attr;
}

/* Whether the event runs wherever and whenever the target does. It then spares a descriptor. */
static bool can_track(const struct xp_capture_request *request, const struct xp_live_event *event)
{
	const struct xp_evsel *evsel = event->evsel;
	const struct xp_cpus *cpus = xp_evsel_cpus(evsel);

	if (request->options.may_pause || event->whole_cpus ||
	    request->target->kind == XP_TARGET_USER || evsel->sampling.no_inherit || evsel->probe ||
	    evsel->modifiers.sample_read)
		return false;
	XP_VEC_FOREACH(cpu, &request->target->cpus) {
		if (cpus && !xp_cpus_contain(cpus, *cpu))
			return false;
	}
	return true;
}

static bool may_watch_cpus(void)
{
	struct xp_privileges privileges;

	xp_privileges_read(&privileges);
	return xp_privileges_allow(&privileges, XP_ACCESS_CPUS);
}

/*
 * attr.build_id stays off: Linux lets its flag spill into the records of other profilers that
 * watch the same thread, and perf crashes on them.
 */
static void plan_tracking(const struct xp_capture_request *request, struct xp_live_events *events)
{
	const struct xp_sampling *sampling = &request->options.sampling;
	const bool whole_cpus = request->target->kind == XP_TARGET_CPUS;
	bool data_mappings = false;

	/* perf's unwinder looks for a binary's tables in its data mappings. */
	XP_VEC_FOREACH(event, events)
		data_mappings |= event->attr.sample_type & PERF_SAMPLE_ADDR ||
				 (event->attr.sample_stack_user && !event->to_unwind);

	struct xp_attr *attr = can_track(request, &events->items[0])
				       ? &events->items[0].attr
				       : add_tracker(request, whole_cpus, events);

	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->mmap_data = data_mappings;
	attr->context_switch = sampling->switches;
	attr->namespaces = sampling->namespaces;
	/* A thread's event hears only of the cgroups that the thread itself makes. Where there is
	 * one, the event of sched_switch hears of all. */
	const bool tracks_cgroups =
		sampling->cgroups && (whole_cpus || sampling->off_cpu < XP_OFF_CPU_WAKEUPS);

	if (tracks_cgroups && !whole_cpus && may_watch_cpus())
		attr = add_tracker(request, true, events);
	attr->cgroup = tracks_cgroups;
	attr->ksymbol = 1;
}

/* Makes the evlist's last event one of those of capture/off_cpu.h. */
static struct xp_live_event *serve_waits(const struct xp_capture_request *request, const char *name,
					 bool whole_cpus, struct xp_live_events *events)
{
	struct xp_evsel *evsel = xp_vec_last(request->list);
	struct xp_live_event *event = xp_vec_add(events);

	free(evsel->name);
	evsel->name = xp_strdup(name);
	evsel->modifiers.privilege = true;
	*event = (struct xp_live_event){
		.evsel = evsel, .attr = evsel->attr, .whole_cpus = whole_cpus, .serves_waits = true
	};
	set_common(request, event);
	event->attr.sample_period = 1;
	if (evsel->tracepoint)
		event->attr.sample_type |= PERF_SAMPLE_RAW;
	return event;
}

/* Only the stack tells a timer from another interrupt. Other wake-ups are spared its cost. */
static struct xp_error *plan_wakeups(const struct xp_capture_request *request,
				     struct xp_live_events *events)
{
	for (int in_interrupt = 0; in_interrupt <= 1; in_interrupt++) {
		XP_TRY(xp_evlist_parse(request->list, "sched:sched_waking", request->notices));

		struct xp_live_event *event = serve_waits(request, XP_WAKEUP_EVENT, true, events);

		event->evsel->filter =
			xp_format(in_interrupt ? "common_flags & %d" : "!(common_flags & %d)",
				  XP_TRACE_IN_INTERRUPT);
		if (in_interrupt) {
			event->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
			event->attr.exclude_callchain_user = 1;
			event->attr.sample_max_stack = INTERRUPT_FRAMES;
		}
	}
	return NULL;
}

static struct xp_error *plan_wakers(const struct xp_capture_request *request,
				    struct xp_live_events *events)
{
	struct xp_sampling stacks = request->options.sampling;

	stacks.only_user_chains = false;
	XP_TRY(xp_evlist_parse(request->list, "sched:sched_waking", request->notices));
	return set_switch_sampling(&stacks, serve_waits(request, XP_WAKER_EVENT, true, events));
}

/* A thread may come back on a CPU, or in a cgroup, where its event does not see it. */
static void plan_returns(const struct xp_capture_request *request, struct xp_live_events *events)
{
	XP_AUTO_VEC struct xp_cpus online = xp_cpus_online();
	struct xp_live_event *switches = events->items;

	while (strcmp(switches->evsel->name, XP_OFF_CPU_EVENT) != 0)
		switches++;
	if (!switches->evsel->cgroup && request->target->cpus.count >= online.count)
		return;
	switches->attr.context_switch = 0;
	xp_evlist_add(request->list, XP_EVSEL_COUNTER, XP_RETURN_EVENT)->attr = dummy;
	serve_waits(request, XP_RETURN_EVENT, switches->whole_cpus, events)->attr.context_switch =
		1;
}

static struct xp_error *plan_waits(const struct xp_capture_request *request,
				   struct xp_live_events *events)
{
	const struct xp_sampling *sampling = &request->options.sampling;

	if (sampling->off_cpu != XP_OFF_CPU_BASIC) {
		XP_TRY(sampling->off_cpu == XP_OFF_CPU_WAKERS ? plan_wakers(request, events)
							      : plan_wakeups(request, events));
		XP_TRY(xp_evlist_parse(request->list, "sched:sched_switch", request->notices));

		struct xp_attr *attr = &serve_waits(request, XP_SWITCH_EVENT, true, events)->attr;

		attr->sample_type |= sampling->cgroups ? PERF_SAMPLE_CGROUP : 0;
		attr->cgroup = sampling->cgroups && request->target->kind != XP_TARGET_CPUS;
		/* The kernel tells of cgroups only to a CPU's events that have some other flag for
		 * sideband records too. This one brings none by itself. */
		attr->comm_exec = attr->cgroup;
	}
	plan_returns(request, events);
	return NULL;
}

/* All events end their records alike, so that a reader can tell them apart. */
static void share_fields(const struct xp_capture_request *request, struct xp_live_events *events)
{
	const struct xp_sampling *sampling = &request->options.sampling;
	uint64_t shared = sampling->fields & PERF_SAMPLE_CPU;

	if (events->count > 1)
		shared |= PERF_SAMPLE_IDENTIFIER;
	if (request->target->kind == XP_TARGET_CPUS || sampling->switches)
		shared |= PERF_SAMPLE_CPU;
	XP_VEC_FOREACH(event, events) {
		if (event->attr.sample_type & PERF_SAMPLE_RAW)
			shared |= PERF_SAMPLE_CPU;
		/* Each thread has totals of its own, and its id may change: see deltas.c. */
		if (event->attr.sample_type & PERF_SAMPLE_READ && event->attr.inherit)
			shared |= PERF_SAMPLE_STREAM_ID;
	}
	XP_VEC_FOREACH(event, events)
		event->attr.sample_type |= shared;
}

struct xp_error *xp_live_events_plan(const struct xp_capture_request *request,
				     struct xp_live_events *events)
{
	XP_VEC_FOREACH(evsel, request->list) {
		if ((*evsel)->kind != XP_EVSEL_COUNTER)
			return xp_error_remedy(xp_error_new("%s cannot be sampled", (*evsel)->name),
					       "count it with 'xperf stat'");
		if ((*evsel)->sampling.no_time)
			xp_notice(request->notices, "time=0 is ignored: every sample needs its "
						    "time to find its mappings");
		XP_TRY(plan_event(request, *evsel, xp_vec_add(events)));
	}
	if (!events->count)
		return xp_error_new("there is no event to sample");
	if (request->options.sampling.per_thread && request->target->kind == XP_TARGET_CPUS)
		xp_notice(request->notices, "--per-thread is ignored, as whole CPUs are measured");
	if (request->options.sampling.thread_counts)
		xp_twins_plan(events, request->notices);
	plan_tracking(request, events);
	if (request->options.sampling.off_cpu)
		XP_TRY(plan_waits(request, events));
	share_fields(request, events);
	return NULL;
}
