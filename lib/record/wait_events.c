#include "wait_events.h"

#include "scheduler.h"
#include "xperf/capture/off_cpu.h"

static bool is_event(const struct xp_recorded_event *event, const struct xp_recorded_event *wanted)
{
	return event && event->index == wanted->index;
}

static struct xp_wait_step step_of_sample(const struct xp_wait_events *events,
					  const struct xp_record *record, bool *is_own)
{
	struct xp_sample_head head;
	const struct xp_recorded_event *event = xp_sample_head_of(events->captured, record, &head);

	*is_own = is_event(event, events->switches) ||
		  (event && event->index >= events->first_serving);
	if (!*is_own)
		return (struct xp_wait_step){ .kind = XP_STEP_NONE };
	if (event->index >= events->first_serving)
		return (struct xp_wait_step){ .kind = XP_STEP_SCHEDULER, .time = head.time };
	return (struct xp_wait_step){ xp_is_thread_id(head.tid) ? XP_STEP_SAMPLED : XP_STEP_NONE,
				      head.time,
				      { (pid_t)head.pid, (pid_t)head.tid },
				      head.cpu };
}

struct xp_wait_step xp_wait_step_of(const struct xp_wait_events *events,
				    const struct xp_record *record, bool *is_own)
{
	const struct xp_recording *captured = events->captured;
	struct xp_trailer at = { 0 };
	enum xp_wait_step_kind kind = XP_STEP_NONE;
	struct xp_switch_record change;
	struct xp_task_record task;
	struct xp_comm_record comm;

	*is_own = false;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return step_of_sample(events, record, is_own);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		*is_own = is_event(xp_trailer_decode(captured, record, &at), events->returns);
		if (*is_own && xp_switch_decode(record, &change))
			kind = !change.out	  ? XP_STEP_RETURNS
			       : change.preempted ? XP_STEP_PREEMPTED
						  : XP_STEP_SLEEPS;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		xp_trailer_decode(captured, record, &at);
		if (xp_task_decode(record, &task)) {
			kind = task.exit ? XP_STEP_ENDS : XP_STEP_BEGINS;
			at = (struct xp_trailer){ at.time, 0, task.pid, task.tid, at.cpu };
		}
		break;
	case PERF_RECORD_COMM:
		xp_trailer_decode(captured, record, &at);
		if (xp_comm_decode(record, &comm))
			kind = comm.exec ? XP_STEP_BEGINS : XP_STEP_RENAMES;
		break;
	case PERF_RECORD_MMAP2:
		xp_trailer_decode(captured, record, &at);
		if (at.time && events->of_cpus)
			kind = XP_STEP_MAPS;
		break;
	case PERF_RECORD_LOST:
		/* The one that a full ring still owes at the end has no time. */
		xp_trailer_decode(captured, record, &at);
		return (struct xp_wait_step){ .kind = XP_STEP_LOSS, .time = at.time };
	default:
		break;
	}
	if (!xp_is_thread_id(at.tid))
		kind = XP_STEP_NONE;
	return (struct xp_wait_step){ kind, at.time, { (pid_t)at.pid, (pid_t)at.tid }, at.cpu };
}

/* Returns the plan of its samples as they are stored. */
static struct xp_sample_plan store_as_interval(struct xp_recorded_event *event,
					       uint64_t more_fields)
{
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	event->attr.context_switch = 0;
	event->attr.sample_type &= ~(uint64_t)PERF_SAMPLE_RAW;
	event->attr.sample_type |= PERF_SAMPLE_PERIOD | more_fields;
	xp_sample_plan_init(&event->plan, &event->attr);
	return event->plan;
}

/* A record of a loss has the id of any event, so the waits take over the ids of those that go. */
static void describe_stored(struct xp_wait_events *events, const struct xp_stage_context *context,
			    bool has_wakeups)
{
	struct xp_recording *stored = context->stored;
	struct xp_recorded_event *waits = stored->events.items[events->switches->index];
	bool has_tracepoints = false;

	waits->attr.config1 = context->options->off_cpu_threshold_ns;
	events->wait_plan = store_as_interval(waits, has_wakeups ? PERF_SAMPLE_AUX : 0);
	if (events->wakers)
		events->waker_plan =
			store_as_interval(stored->events.items[events->wakers->index], 0);
	while (stored->events.count > events->first_serving + (events->wakers ? 1U : 0U)) {
		struct xp_recorded_event *event = stored->events.items[--stored->events.count];

		XP_VEC_FOREACH(id, &event->ids)
			xp_recording_add_id(stored, waits, *id);
		xp_vec_deinit(&event->ids);
	}
	XP_VEC_FOREACH(event, &stored->events)
		has_tracepoints |= (*event)->attr.type == PERF_TYPE_TRACEPOINT;
	if (!has_tracepoints)
		xp_buf_deinit(&stored->tracing_data);
}

void xp_wait_events_init(struct xp_wait_events *events, const struct xp_stage_context *context,
			 bool has_wakeups)
{
	const struct xp_recording *captured = context->captured;
	const struct xp_recorded_event *switches = xp_wait_event(captured, XP_OFF_CPU_EVENT);

	*events = (struct xp_wait_events){
		.captured = captured,
		.of_cpus = context->options->off_cpu->kind == XP_TARGET_CPUS,
		.switches = switches,
		.returns = xp_wait_event(captured, XP_RETURN_EVENT) ?: switches,
		.wakers = xp_wait_event(captured, XP_WAKER_EVENT),
		.first_serving = (uint32_t)captured->events.count
	};
	while (xp_event_serves_waits(captured->events.items[events->first_serving - 1]->name))
		events->first_serving--;
	describe_stored(events, context, has_wakeups);
}
