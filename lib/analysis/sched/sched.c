#include <inttypes.h>

#include "formats.h"
#include "xperf/data/event_name.h"

enum {
	COMMON_PID = 4 /* in every tracepoint's data: the thread that hit it */
};

static const struct xp_sched_arrival unknown_arrival = { .time = XP_UNTIMED,
							 .wait = XP_UNTIMED,
							 .delay = XP_UNTIMED };

struct xp_error *xp_sched_init(struct xp_sched *sched, struct xp_machine *machine,
			       const struct xp_gaps *gaps)
{
	*sched = (struct xp_sched){ .machine = machine, .gaps = gaps };
	return xp_error_remedy(xp_sched_find_formats(sched),
			       "record with 'xperf sched record -- COMMAND'");
}

void xp_sched_deinit(struct xp_sched *sched)
{
	XP_VEC_FOREACH(task, &sched->tasks)
		free(*task);
	xp_vec_deinit(&sched->tasks);
	xp_vec_deinit(&sched->cpus);
	xp_map_deinit(&sched->by_tid);
	xp_sched_formats_destroy(sched->formats);
}

static struct xp_sched_task *new_task(struct xp_sched *sched, uint32_t tid)
{
	struct xp_sched_task *task = XP_NEW(struct xp_sched_task);

	*task = (struct xp_sched_task){ .index = (uint32_t)sched->tasks.count,
					.tid = tid,
					.pid = tid ? XP_NO_ID : 0,
					.parent = XP_NO_ID };
	xp_vec_push(&sched->tasks, task);
	return task;
}

static struct xp_sched_task **recent_slot(struct xp_sched *sched, uint32_t tid)
{
	return &sched->recent[tid % XP_ARRAY_SIZE(sched->recent)];
}

static struct xp_sched_task *thread_of(struct xp_sched *sched, uint32_t tid)
{
	return *recent_slot(sched, tid) =
		       *xp_map_get_or_add(&sched->by_tid, tid, new_task(sched, tid));
}

static inline struct xp_sched_task *task_at(struct xp_sched *sched, struct xp_sched_cpu *cpu,
					    struct xp_bytes payload, uint32_t offset)
{
	const uint32_t tid = xp_load_u32(payload.bytes + offset);
	struct xp_sched_task *recent = *recent_slot(sched, tid);

	if (XP_LIKELY(recent && recent->tid == tid))
		return recent;
	if (!tid && !cpu->idle)
		cpu->idle = new_task(sched, 0);
	return tid ? thread_of(sched, tid) : cpu->idle;
}

static void set_comm(struct xp_sched_task *task, const void *text, size_t size)
{
	memset(task->comm, 0, sizeof(task->comm));
	if (size)
		memcpy(task->comm, text, XP_MIN(size, sizeof(task->comm) - 1));
}

static void see(struct xp_sched_task *task, const struct xp_sched_subject *subject,
		struct xp_bytes payload)
{
	const struct xp_bytes comm = xp_payload_string(subject->comm, payload);

	set_comm(task, comm.bytes, comm.size);
	task->seen = true;
}

/* A name seldom changes. Without this, the benchmark's `sched latency` takes 3% longer. */
static inline bool keeps_comm(const struct xp_sched_task *task, const struct xp_payload_field *comm,
			      struct xp_bytes payload)
{
	return (uint64_t)comm->offset + sizeof(task->comm) <= payload.size &&
	       !memcmp(task->comm, payload.bytes + comm->offset, sizeof(task->comm));
}

static void leave(struct xp_sched *sched, struct xp_sched_task *task, char state, uint64_t time)
{
	task->awake = state == 'R';
	task->arrival.left_as = state;
	xp_pairing_begin(&sched->waits, &task->wait, time);
	xp_pairing_abandon(&sched->delays, &task->delay);
	if (state == 'R' && task->tid)
		xp_pairing_begin(&sched->delays, &task->delay, time);
}

/* A ring tells of its loss only afterwards, when the thread may have come back on another CPU. */
static inline enum xp_pair end(const struct xp_sched *sched, struct xp_pairing *pairing,
			       struct xp_open_interval *interval, uint64_t time)
{
	const enum xp_pair pair = xp_pairing_end(pairing, interval, time);

	if (XP_UNLIKELY(sched->gaps->anywhere.count) && pair == XP_PAIR_WHOLE &&
	    xp_gaps_meet_anywhere(sched->gaps, (struct xp_time_span){ interval->begin, time }))
		return XP_PAIR_ACROSS_LOSS;
	return pair;
}

static void arrive(struct xp_sched *sched, struct xp_sched_task *task, uint64_t time)
{
	struct xp_sched_arrival *arrival = &task->arrival;
	const enum xp_pair delay =
		task->tid ? end(sched, &sched->delays, &task->delay, time) : XP_PAIR_NONE;
	const enum xp_pair wait = end(sched, &sched->waits, &task->wait, time);

	task->awake |= !task->seen;
	sched->delays_across_loss += delay == XP_PAIR_ACROSS_LOSS;
	arrival->time = time;
	arrival->first = !task->seen;
	arrival->wait = wait == XP_PAIR_WHOLE ? time - task->wait.begin : XP_UNTIMED;
	arrival->delay = delay == XP_PAIR_WHOLE ? time - task->delay.begin : XP_UNTIMED;
	arrival->until_migration = delay == XP_PAIR_WHOLE && task->migrated_at > task->delay.begin
					   ? task->migrated_at - task->delay.begin
					   : 0;
}

/* What records have said so far was about other threads than those with the same ids in payloads.
 */
static void enter_namespace(struct xp_sched *sched)
{
	sched->in_namespace = true;
	XP_VEC_FOREACH(task, &sched->tasks) {
		(*task)->pid = (*task)->tid ? XP_NO_ID : 0;
		(*task)->parent = XP_NO_ID;
		if (!(*task)->seen)
			set_comm(*task, NULL, 0);
	}
}

/* A thread outside the recorder's PID namespace has the id 0 there, and a dead one none. */
static void take_ids(struct xp_sched *sched, struct xp_sched_task *task,
		     const struct xp_sample_head *head)
{
	if (!xp_is_thread_id(head->tid))
		return;
	if (XP_UNLIKELY(head->tid != task->tid && !sched->in_namespace))
		enter_namespace(sched);
	task->pid = head->pid;
}

static void take_switch(struct xp_sched *sched, const struct xp_sched_format *format,
			const struct xp_sample *sample, struct xp_sched_task *task,
			struct xp_sched_event *out)
{
	const struct xp_bytes payload = sample->raw;
	struct xp_sched_cpu *cpu = &sched->cpus.items[out->cpu];
	struct xp_sched_task *next = task_at(sched, cpu, payload, format->next.tid);
	const bool arrived = cpu->current == task && task->arrival.time <= out->time;

	sched->switches++;
	sched->unknown_arrivals += cpu->current && !arrived;
	out->other = next;
	out->arrival = arrived ? task->arrival : unknown_arrival;
	out->priority = (int32_t)xp_load_u32(payload.bytes + format->task.priority);
	out->state =
		xp_sched_letter(sched->formats, format, xp_load_u32(payload.bytes + format->state));
	take_ids(sched, task, &sample->head);
	if (!keeps_comm(task, format->task.comm, payload))
		see(task, &format->task, payload);
	leave(sched, task, out->state, out->time);

	arrive(sched, next, out->time);
	next->arrival.priority = (int32_t)xp_load_u32(payload.bytes + format->next.priority);
	if (!next->seen)
		see(next, &format->next, payload);
	cpu->current = next;
}

static enum xp_sched_kind take_sample(struct xp_sched *sched,
				      const struct xp_resolved_record *record,
				      struct xp_sched_event *out)
{
	const struct xp_bytes payload = record->sample.raw;

	/* A pipe can announce further events. */
	if (record->event->index >= sched->formats->by_event.count)
		return XP_SCHED_OTHER;

	const struct xp_sched_format *format =
		&sched->formats->by_event.items[record->event->index];

	if (format->kind == XP_SCHED_OTHER)
		return XP_SCHED_OTHER;
	if (XP_UNLIKELY(payload.size < format->size || out->cpu >= XP_CPU_LIMIT)) {
		sched->machine->losses.damaged++;
		return XP_SCHED_OTHER;
	}
	if (XP_UNLIKELY(out->cpu >= sched->cpus.count))
		xp_vec_resize(&sched->cpus, out->cpu + 1);

	struct xp_sched_cpu *cpu = &sched->cpus.items[out->cpu];
	struct xp_sched_task *task = task_at(sched, cpu, payload, format->task.tid);

	out->task = task;
	if (XP_UNLIKELY(!task->seen)) {
		see(task, &format->task, payload);
		task->awake = format->kind == XP_SCHED_RAN;
	}
	if (format->kind == XP_SCHED_RAN) {
		out->amount = xp_load_u64(payload.bytes + format->runtime);
	} else if (format->kind == XP_SCHED_SWITCHED) {
		take_switch(sched, format, &record->sample, task, out);
	} else if (format->kind == XP_SCHED_MIGRATED) {
		out->other = task_at(sched, cpu, payload, COMMON_PID);
		out->from_cpu = xp_load_u32(payload.bytes + format->from_cpu);
		out->to_cpu = xp_load_u32(payload.bytes + format->to_cpu);
		task->migrated_at = out->time;
	} else {
		out->other = task_at(sched, cpu, payload, COMMON_PID);
		/* A thread can be woken before it has left its CPU, or when it is queued already.
		 */
		if (!task->awake)
			xp_pairing_begin(&sched->delays, &task->delay, out->time);
		task->awake = true;
	}
	return format->kind;
}

static void take_fork(struct xp_sched *sched, const struct xp_task_record *fork)
{
	/* What a tool made up for a thread that was running has no time. */
	if (!fork->existing && fork->time)
		*xp_map_get(&sched->by_tid, fork->tid) = new_task(sched, fork->tid);

	struct xp_sched_task *task = thread_of(sched, fork->tid);

	task->pid = fork->pid;
	task->parent = fork->parent_tid;
}

static enum xp_sched_kind take_other(struct xp_sched *sched, const struct xp_record *record,
				     struct xp_sched_event *out)
{
	struct xp_comm_record comm;
	struct xp_task_record fork;
	struct xp_lost_record lost;

	if (sched->in_namespace && record->type != PERF_RECORD_LOST)
		return XP_SCHED_OTHER;
	if (record->type == PERF_RECORD_FORK && xp_task_decode(record, &fork) && fork.tid) {
		take_fork(sched, &fork);
	} else if (record->type == PERF_RECORD_COMM && xp_comm_decode(record, &comm) && comm.tid) {
		struct xp_sched_task *task = thread_of(sched, comm.tid);

		task->pid = comm.pid;
		set_comm(task, comm.name, strlen(comm.name));
	} else if (record->type == PERF_RECORD_LOST && xp_lost_decode(record, &lost)) {
		sched->waits.losses = ++sched->delays.losses;
		if (out->cpu < sched->cpus.count)
			sched->cpus.items[out->cpu].current = NULL;
		out->amount = lost.count;
		return XP_SCHED_LOST;
	}
	return XP_SCHED_OTHER;
}

enum xp_sched_kind xp_sched_take(struct xp_sched *sched, const struct xp_resolved_record *record,
				 struct xp_sched_event *out)
{
	out->time = record->sample.head.time;
	out->cpu = record->sample.head.cpu;
	out->kind = XP_LIKELY(record->record->type == PERF_RECORD_SAMPLE)
			    ? take_sample(sched, record, out)
			    : take_other(sched, record->record, out);
	return out->kind;
}

void xp_sched_notices(const struct xp_sched *sched, struct xp_notices *notices)
{
	const struct xp_recording *recording = sched->machine->objects.recording;
	const size_t rings = xp_find_tracepoint(recording, XP_SCHED_SWITCH)->ids.count;

	if (rings > 0 && rings < recording->env.cpus_online)
		xp_notice(notices, "if only some CPUs were recorded, a thread's time on the others "
				   "may count as a delay; record all, and give -C here");
	if (sched->in_namespace)
		xp_notice(notices, "this was recorded in a PID namespace: a process id is the one "
				   "there, but a thread id is the host's");
	if (!sched->switches)
		xp_notice(notices, "no context switch was recorded");
	else if (!sched->has_wakeups)
		xp_notice(notices, "the recording has no wake-ups, so only the delays of preempted "
				   "threads are known; 'xperf sched record' has them");
	if (sched->delays_across_loss)
		xp_notice(notices,
			  "%" PRIu64 " delays are left out, as events were lost while they lasted",
			  sched->delays_across_loss);
	if (sched->unknown_arrivals)
		xp_notice(notices,
			  "%" PRIu64 " of %" PRIu64 " switches end a run whose start was not "
			  "recorded, so that run and the delay before it are not timed",
			  sched->unknown_arrivals, sched->switches);
}
