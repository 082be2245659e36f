#include "scheduler.h"

#include "xperf/base/io.h"
#include "xperf/base/map.h"
#include "xperf/capture/off_cpu.h"
#include "xperf/data/payload.h"
#include "xperf/symbol/kernel_lookup.h"
#include "xperf/system/privileges.h"
#include "xperf/system/target.h"

enum {
	/* A longer wait is judged by its last runs. */
	RUNS_KEPT = 128,
	/* Every payload starts with the same fields. */
	COMMON_FLAGS_OFFSET = 2,
	COMMON_PID_OFFSET = 4,
	COMMON_SIZE = 8,
	/* In prev_state. */
	STATE_UNINTERRUPTIBLE = 0x02,
	STATE_DEAD_OR_ZOMBIE = 0x30,
};

/* Functions of the kernel. The first three tell by their presence in a stack what an interrupt was
 * for. */
enum landmark {
	HIGH_RESOLUTION_TIMERS,
	TIMER_WHEEL,
	OWN_SOFT_INTERRUPTS,
	THREAD_START,
	LANDMARK_COUNT
};

/* Ids in payloads are global: those of the first PID namespace. */
struct run {
	uint64_t end;
	uint32_t global_id;
	struct xp_blocker who;
};

struct cpu {
	struct run runs[RUNS_KEPT]; /* a ring */
	uint64_t run_count;
	struct run current; /* its end and its cgroup are not known yet */
};

struct xp_scheduler {
	struct xp_payloads *payloads;
	const struct xp_recorded_event *switches;
	const struct xp_payload_field *woken, *prev_comm, *prev_state, *next_comm, *next_pid;
	struct xp_kernel_extent landmarks[LANDMARK_COUNT];

	XP_MAP(uint32_t, struct cpu) cpus;
	bool in_namespace;		  /* samples have other ids than payloads */
	XP_MAP(uint32_t, pid_t) ids_here; /* if so: by global id, from each thread's last switch */
	XP_MAP(uint32_t, bool) uninterruptible; /* the threads that sleep so, by global id */
	XP_MAP(struct xp_blocker, uint64_t) tally;
};

static const struct xp_payload_field *
field_of(struct xp_scheduler *scheduler, const struct xp_recorded_event *event, const char *name)
{
	struct xp_payload_format *format = NULL;

	return event && xp_succeeded(xp_payloads_format(scheduler->payloads, event, &format))
		       ? xp_payload_field(format, name)
		       : NULL;
}

static void find_landmarks(struct xp_scheduler *scheduler, struct xp_notices *notices)
{
	static const char *const names[LANDMARK_COUNT] = { "__hrtimer_run_queues", "call_timer_fn",
							   "__local_bh_enable_ip",
							   "schedule_tail" };

	xp_kernel_extents(names, LANDMARK_COUNT, scheduler->landmarks);
	if (!scheduler->landmarks[HIGH_RESOLUTION_TIMERS].size)
		xp_notice(notices,
			  "without the addresses in /proc/kallsyms, wake-ups by timers and "
			  "over the loopback device count as those of interrupts");
}

struct xp_scheduler *xp_scheduler_create(const struct xp_recording *captured,
					 struct xp_notices *notices)
{
	const struct xp_recorded_event *switches = xp_wait_event(captured, XP_SWITCH_EVENT);
	const struct xp_recorded_event *wakeups =
		xp_wait_event(captured, XP_WAKEUP_EVENT) ?: xp_wait_event(captured, XP_WAKER_EVENT);

	if (!switches)
		return NULL;

	struct xp_scheduler *scheduler = XP_NEW(struct xp_scheduler);

	scheduler->payloads = xp_payloads_create(captured, NULL, NULL);
	scheduler->switches = switches;
	scheduler->in_namespace = xp_in_pid_namespace();
	scheduler->woken = field_of(scheduler, wakeups, "pid");
	scheduler->prev_comm = field_of(scheduler, switches, "prev_comm");
	scheduler->prev_state = field_of(scheduler, switches, "prev_state");
	scheduler->next_comm = field_of(scheduler, switches, "next_comm");
	scheduler->next_pid = field_of(scheduler, switches, "next_pid");
	if (!scheduler->woken || !scheduler->prev_comm || !scheduler->prev_state ||
	    !scheduler->next_comm || !scheduler->next_pid) {
		xp_notice(notices,
			  "this kernel's tracepoints lack a field, so wake-ups are not seen");
		xp_scheduler_destroy(scheduler);
		return NULL;
	}
	find_landmarks(scheduler, notices);
	return scheduler;
}

void xp_scheduler_destroy(struct xp_scheduler *scheduler)
{
	if (!scheduler)
		return;
	xp_payloads_destroy(scheduler->payloads);
	xp_map_deinit(&scheduler->cpus);
	xp_map_deinit(&scheduler->ids_here);
	xp_map_deinit(&scheduler->uninterruptible);
	xp_map_deinit(&scheduler->tally);
	free(scheduler);
}

void xp_scheduler_forget(struct xp_scheduler *scheduler)
{
	xp_map_clear(&scheduler->cpus);
	xp_map_clear(&scheduler->uninterruptible);
}

uint64_t xp_scheduler_thread_start(const struct xp_scheduler *scheduler)
{
	return scheduler->landmarks[THREAD_START].start;
}

static void set_comm(char comm[XP_COMM_LENGTH], const void *name, size_t length)
{
	memset(comm, 0, XP_COMM_LENGTH);
	if (length)
		memcpy(comm, name, XP_MIN(length, XP_COMM_LENGTH));
}

static struct run run_of(uint32_t global_id, struct xp_bytes name)
{
	struct run run = { .global_id = global_id,
			   .who.kind = global_id ? XP_BLOCKER_THREAD : XP_BLOCKER_IDLE };

	if (global_id)
		set_comm(run.who.comm, name.bytes, name.size);
	return run;
}

/* Whether the thread's last sleep was uninterruptible. That is then forgotten. */
static bool take_uninterruptible(struct xp_scheduler *scheduler, uint32_t global_id)
{
	bool *known = xp_map_find(&scheduler->uninterruptible, global_id);

	if (!known)
		return false;
	xp_map_remove(&scheduler->uninterruptible, known);
	return true;
}

static void add_switch(struct xp_scheduler *scheduler, const struct xp_sample *sample,
		       uint32_t global_id)
{
	struct cpu *cpu = xp_map_get(&scheduler->cpus, sample->head.cpu);
	struct run *ended = &cpu->runs[cpu->run_count++ % RUNS_KEPT];
	const uint64_t state = xp_payload_number(scheduler->prev_state, sample->raw, 0);

	*ended = run_of(global_id, xp_payload_string(scheduler->prev_comm, sample->raw));
	ended->end = sample->head.time;
	ended->who.cgroup = global_id ? sample->cgroup : 0;
	cpu->current = run_of((uint32_t)xp_payload_number(scheduler->next_pid, sample->raw, 0),
			      xp_payload_string(scheduler->next_comm, sample->raw));
	if (state & STATE_UNINTERRUPTIBLE)
		*xp_map_get(&scheduler->uninterruptible, global_id) = true;
	else
		take_uninterruptible(scheduler, global_id);
	if (scheduler->in_namespace && sample->head.tid) {
		pid_t *id = xp_map_get(&scheduler->ids_here, global_id);

		*id = (pid_t)sample->head.tid;
		if (state & STATE_DEAD_OR_ZOMBIE)
			xp_map_remove(&scheduler->ids_here, id);
	}
}

/* From the newest, which is 0. NULL past the oldest. */
static const struct run *run_at(const struct cpu *cpu, uint64_t age)
{
	return age < XP_MIN(cpu->run_count, RUNS_KEPT)
		       ? &cpu->runs[(cpu->run_count - 1 - age) % RUNS_KEPT]
		       : NULL;
}

static bool arrived_unseen(const struct xp_scheduler *scheduler, const struct run *current,
			   uint32_t tid)
{
	return xp_is_thread_id(tid) &&
	       (scheduler->in_namespace ? current->who.kind != XP_BLOCKER_THREAD
					: current->global_id != tid);
}

void xp_scheduler_rename(struct xp_scheduler *scheduler, uint32_t cpu, uint32_t tid,
			 const char *name)
{
	struct run *current = &xp_map_get(&scheduler->cpus, cpu)->current;

	if (arrived_unseen(scheduler, current, tid)) {
		current->who.kind = XP_BLOCKER_THREAD;
		current->global_id = scheduler->in_namespace ? XP_NO_ID : tid;
	}
	if (current->who.kind == XP_BLOCKER_THREAD)
		set_comm(current->who.comm, name, strlen(name));
}

/* Its name when it last left a CPU, or "". To be freed. */
static char *former_name(struct xp_scheduler *scheduler, uint32_t tid)
{
	const struct run *newest = NULL, *run;

	XP_VEC_FOREACH(cpu, &scheduler->cpus) {
		for (uint64_t age = 0; (run = run_at(cpu, age)); age++) {
			const pid_t *id_here = xp_map_find(&scheduler->ids_here, run->global_id);

			if ((scheduler->in_namespace ? id_here && *id_here == (pid_t)tid
						     : run->global_id == tid) &&
			    (!newest || run->end > newest->end))
				newest = run;
		}
	}
	return xp_strndup(newest ? newest->who.comm : "", XP_COMM_LENGTH);
}

struct xp_waker xp_scheduler_waker(struct xp_scheduler *scheduler, uint32_t cpu, uint32_t pid,
				   uint32_t tid)
{
	struct run *current = &xp_map_get(&scheduler->cpus, cpu)->current;
	struct xp_waker waker = { .kind = XP_WAKER_THREAD };

	if (xp_is_thread_id(tid)) {
		waker.pid = pid;
		waker.tid = tid;
	}
	if (arrived_unseen(scheduler, current, tid)) {
		/* It may have ended since. */
		XP_AUTO_FREE char *name = xp_task_name((struct xp_task){ (pid_t)pid, (pid_t)tid })
						  ?: former_name(scheduler, tid);

		xp_scheduler_rename(scheduler, cpu, tid, name);
	}
	memcpy(waker.comm, current->who.comm, XP_COMM_LENGTH);
	return waker;
}

static enum xp_waker_kind kind_of_wakeup(const struct xp_scheduler *scheduler,
					 const struct xp_sample *sample)
{
	const uint8_t flags = sample->raw.bytes[COMMON_FLAGS_OFFSET];

	if (!(flags & XP_TRACE_IN_INTERRUPT))
		return XP_WAKER_THREAD;
	for (size_t i = 0; i < sample->callchain.count; i++) {
		for (enum landmark mark = 0; mark <= OWN_SOFT_INTERRUPTS; mark++) {
			const struct xp_kernel_extent *function = &scheduler->landmarks[mark];

			if (sample->callchain.items[i] - function->start >= function->size)
				continue;
			if (mark != OWN_SOFT_INTERRUPTS)
				return XP_WAKER_TIMER;
			return flags & XP_TRACE_IN_HARD_INTERRUPT ? XP_WAKER_INTERRUPT
								  : XP_WAKER_THREAD;
		}
	}
	return XP_WAKER_INTERRUPT;
}

struct xp_wakeup xp_scheduler_add(struct xp_scheduler *scheduler,
				  const struct xp_recorded_event *event,
				  const struct xp_record *record)
{
	struct xp_wakeup wakeup = { 0 };
	struct xp_sample sample;

	if (!xp_sample_decode(&event->plan, record, &sample) || sample.raw.size < COMMON_SIZE)
		return wakeup;
	if (event == scheduler->switches) {
		add_switch(scheduler, &sample, xp_load_u32(sample.raw.bytes + COMMON_PID_OFFSET));
		return wakeup;
	}

	const uint32_t woken = (uint32_t)xp_payload_number(scheduler->woken, sample.raw, 0);
	const pid_t *id_here = xp_map_find(&scheduler->ids_here, woken);

	wakeup.woken = !scheduler->in_namespace ? (pid_t)woken : id_here ? *id_here : 0;
	wakeup.uninterruptible = take_uninterruptible(scheduler, woken);
	wakeup.waker.kind = kind_of_wakeup(scheduler, &sample);
	if (wakeup.waker.kind == XP_WAKER_THREAD)
		wakeup.waker = xp_scheduler_waker(scheduler, sample.head.cpu, sample.head.pid,
						  sample.head.tid);
	return wakeup;
}

/* A thread's cgroup shows only when it leaves the CPU, so that of its run before has to do. */
static struct xp_blocker current_blocker(const struct cpu *cpu)
{
	const struct run *run;

	for (uint64_t age = 0; (run = run_at(cpu, age)); age++)
		if (run->global_id == cpu->current.global_id)
			return run->who;
	return cpu->current.who;
}

struct xp_blocker xp_scheduler_blocker(struct xp_scheduler *scheduler, uint32_t cpu_number,
				       uint64_t begin, uint64_t end, pid_t arrived)
{
	const struct cpu *cpu = xp_map_get(&scheduler->cpus, cpu_number);
	const struct run *run = run_at(cpu, 0);
	const bool has_cpu =
		arrived && (scheduler->in_namespace || cpu->current.global_id == (uint32_t)arrived);
	const uint64_t *longest = NULL;

	xp_map_clear(&scheduler->tally);
	if (run && !has_cpu && end > run->end)
		*xp_map_get(&scheduler->tally, current_blocker(cpu)) =
			end - XP_MAX(run->end, begin);
	for (uint64_t age = 1; run && run->end > begin; age++) {
		const struct run *before = run_at(cpu, age);

		/* The first that was seen had been running all along. */
		if (before || cpu->run_count <= RUNS_KEPT)
			*xp_map_get(&scheduler->tally, run->who) +=
				run->end - XP_MAX(before ? before->end : 0, begin);
		run = before;
	}
	XP_VEC_FOREACH(ns, &scheduler->tally)
		if (!longest || *ns > *longest)
			longest = ns;
	return longest ? xp_map_key(&scheduler->tally, longest) : (struct xp_blocker){ 0 };
}
