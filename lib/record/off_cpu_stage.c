/*
 * --off-cpu: pairs the sample taken as a thread leaves the CPU with the record of its return. The
 * two may lie in different rings, so they are queued and taken by time, a round late. The wait is
 * stamped with its end: by then its start would be too old for the file's order. A wake-up in
 * between ends the sleep, and begins a wait in the queue.
 */
#include <inttypes.h>

#include "rewriter.h"
#include "scheduler.h"
#include "sleepers.h"
#include "store.h"
#include "throttling.h"
#include "wait_events.h"
#include "xperf/base/io.h"
#include "xperf/capture/off_cpu.h"
#include "xperf/data/off_cpu.h"
#include "xperf/data/pairing.h"
#include "xperf/data/round_queue.h"
#include "xperf/data/sideband.h"
#include "xperf/system/live_tasks.h"

/* Waits with copies of stacks are passed on while they are in the cache. */
#define BATCH_BYTES (256 << 10)
/* The longest that it takes a thread, once it counts as asleep, to leave the CPU. */
#define LEAVING_NS XP_NS_PER_MS

enum wait_kind {
	SLEEPING,
	PREEMPTED,
	QUEUED,
	RUNNABLE, /* by /proc; only its return would show that it was not on a CPU */
};

struct thread {
	struct xp_task_life life;
	bool ended;
	bool inherited;	 /* the event, from the thread that made it */
	uint64_t latest; /* the time of its last step */

	struct xp_open_interval wait; /* the part of it that is not stored yet */
	uint64_t began;		      /* the whole of it */
	enum wait_kind kind;
	uint32_t cpu;
	struct xp_buf sample; /* where it left; empty if that is not known */
	uint64_t seen;	      /* if the sample is from /proc: when that was read; else 0 */
	bool stack_is_sent;   /* with the sleep that this wait follows: see unwinding.c */
	uint64_t cgroup;      /* at its last switch; a new thread has its parent's */

	struct xp_waker waker;
	bool uninterruptible;	     /* the sleep that it ended */
	struct xp_waker early_waker; /* came while it ran, and counts if no other does */
	uint64_t early_wakeup;
	struct xp_throttle_cache throttle;
};

struct off_cpu_stage {
	struct xp_stage stage;
	struct xp_stage_context context;
	struct xp_wait_events events;
	struct xp_built_batch out;

	struct xp_scheduler *scheduler; /* NULL where wake-ups are not seen */
	struct xp_throttling throttling;

	struct xp_round_queue queue;
	struct xp_buf trimmed; /* a sample on its way there */

	struct xp_kernel_functions kernel_functions; /* for the stacks in /proc */
	struct xp_tasks first_tasks; /* all that have the event, unless it is inherited */
	XP_LIVE_TASKS(pid_t, struct thread) threads;
	struct xp_pairing pairing;
	bool enabled, ever_switched;
	uint64_t enabled_at;
	uint64_t returned, unwoken; /* waits that ended; the sleeps among them without a wake-up */
	struct {
		uint64_t count, ns;
	} too_short, doubtful;
};

static struct thread *thread_of(struct off_cpu_stage *off, struct xp_task task)
{
	struct thread *thread = xp_map_get(&off->threads, task.tid);

	thread->life.task = task;
	return thread;
}

static bool is_too_short(const struct off_cpu_stage *off, const struct thread *thread, uint64_t end)
{
	return end - thread->began < off->context.options->off_cpu_threshold_ns;
}

/* `return_cpu` is the one that the thread has got, or XP_NO_ID. */
static struct xp_blocker blocker_of(struct off_cpu_stage *off, struct thread *thread, uint64_t end,
				    uint32_t return_cpu)
{
	const uint32_t cpu =
		thread->kind == QUEUED && return_cpu != XP_NO_ID ? return_cpu : thread->cpu;
	const struct xp_blocker blocker =
		xp_scheduler_blocker(off->scheduler, cpu, thread->wait.begin, end,
				     cpu == return_cpu ? thread->life.task.tid : 0);
	const struct xp_runnable_wait wait = { .task = thread->life.task,
					       .cgroup = thread->cgroup,
					       .begin = thread->wait.begin,
					       .end = end,
					       .cpu = cpu,
					       .cpu_was_idle = blocker.kind == XP_BLOCKER_IDLE };

	return xp_throttling_explains(&off->throttling, &wait, &thread->throttle)
		       ? (struct xp_blocker){ .kind = XP_BLOCKER_THROTTLED }
		       : blocker;
}

/* The largest copy of a stack fills a record, and has to make room for the fields that are added.
 */
static bool append_sample(struct off_cpu_stage *off, const struct xp_sample_plan *plan,
			  struct xp_sample *sample, uint16_t flags)
{
	const size_t added = 2 * sizeof(uint64_t) + sizeof(struct xp_wait_causes);
	const uint16_t misc = sample->head.cpumode | flags;

	if (xp_append_sample(&off->out.records, plan, sample, misc))
		return true;
	sample->user_stack.size -= XP_MIN(sample->user_stack.size, added);
	return xp_append_sample(&off->out.records, plan, sample, misc);
}

static void append_wait(struct off_cpu_stage *off, struct thread *thread, uint64_t end,
			uint32_t return_cpu)
{
	const uint16_t flags[] = { [SLEEPING] =
					   thread->uninterruptible ? XP_MISC_UNINTERRUPTIBLE : 0,
				   [PREEMPTED] = XP_MISC_PREEMPTED,
				   [QUEUED] = XP_MISC_QUEUED,
				   [RUNNABLE] = XP_MISC_PREEMPTED };
	const uint64_t length = end - thread->wait.begin;
	struct xp_wait_causes causes = { .waker = thread->waker };
	struct xp_sample sample;

	if (is_too_short(off, thread, end)) {
		off->too_short.count++;
		off->too_short.ns += length;
		return;
	}
	if (!thread->sample.size ||
	    !xp_sample_decode(&off->events.switches->plan,
			      (const struct xp_record *)thread->sample.data, &sample))
		sample = (struct xp_sample){ .head.cpumode = PERF_RECORD_MISC_KERNEL,
					     .cgroup = thread->cgroup };
	/* If it ran before /proc was read, that showed some later wait. */
	if (end < thread->seen)
		sample = (struct xp_sample){ .head.cpumode = PERF_RECORD_MISC_KERNEL,
					     .cgroup = sample.cgroup };
	if (thread->stack_is_sent)
		sample.user_stack.size = 0;
	thread->stack_is_sent = thread->kind == SLEEPING && thread->waker.kind &&
				off->events.switches->to_unwind &&
				!off->context.options->off_cpu_threshold_ns;
	thread->cgroup = sample.cgroup;
	if (off->scheduler && thread->kind != SLEEPING)
		causes.blocker = blocker_of(off, thread, end, return_cpu);
	sample.head.pid = (uint32_t)thread->life.task.pid;
	sample.head.tid = (uint32_t)thread->life.task.tid;
	sample.head.cpu = thread->cpu;
	sample.head.id = off->events.switches->ids.items[0];
	sample.head.time = end;
	sample.head.period = length;
	sample.aux = (struct xp_bytes){ (const uint8_t *)&causes, thread->kind == SLEEPING
									  ? sizeof(causes.waker)
									  : sizeof(causes) };
	if (append_sample(off, &off->events.wait_plan, &sample, flags[thread->kind]) &&
	    xp_pairing_lost_during(&off->pairing, &thread->wait)) {
		off->doubtful.count++;
		off->doubtful.ns += length;
	}
}

static bool is_waiting(const struct thread *thread)
{
	return thread->wait.open && thread->kind != RUNNABLE;
}

static void begin_wait(struct off_cpu_stage *off, struct thread *thread, enum wait_kind kind,
		       uint64_t time, uint32_t cpu)
{
	xp_pairing_begin(&off->pairing, &thread->wait, time);
	thread->began = time;
	thread->kind = kind;
	thread->cpu = cpu;
}

static void clear_wait(struct thread *thread)
{
	xp_buf_deinit(&thread->sample);
	thread->wait.open = thread->stack_is_sent = thread->uninterruptible = false;
	thread->waker = thread->early_waker = (struct xp_waker){ 0 };
	thread->seen = 0;
}

/* The thread has run, so an open wait has lost its end, unless /proc only made it look like one. */
static void abandon_wait(struct off_cpu_stage *off, struct thread *thread)
{
	if (!thread->wait.open)
		return;
	if (!thread->seen && is_waiting(thread))
		xp_pairing_abandon(&off->pairing, &thread->wait);
	clear_wait(thread);
}

/* Of a thread that is not recorded there are no mappings, and its memory is not ours to store. */
static void append_waker(struct off_cpu_stage *off, const struct xp_record *record, uint64_t slept)
{
	struct xp_sample sample;

	if (!xp_sample_decode(&off->events.wakers->plan, record, &sample))
		return;
	if (!xp_map_find(&off->threads, (pid_t)sample.head.tid)) {
		size_t depth = 0;

		while (depth < sample.callchain.count &&
		       sample.callchain.items[depth] != PERF_CONTEXT_USER)
			depth++;
		sample.callchain.count = depth;
		sample.user_registers = (struct xp_sample_registers){ 0 };
		sample.user_stack.size = 0;
	}
	sample.head.period = slept;
	append_sample(off, &off->events.waker_plan, &sample, 0);
}

static void take_scheduler_sample(struct off_cpu_stage *off, const struct xp_record *record,
				  uint64_t time)
{
	const struct xp_recorded_event *event = xp_sample_event(off->context.captured, record);
	const struct xp_wakeup wakeup = off->scheduler
						? xp_scheduler_add(off->scheduler, event, record)
						: (struct xp_wakeup){ 0 };
	const struct xp_waker waker = wakeup.waker;
	struct thread *thread = wakeup.woken ? xp_map_find(&off->threads, wakeup.woken) : NULL;

	if (!thread)
		return;
	if (!thread->wait.open) {
		thread->early_waker = waker;
		thread->early_wakeup = time;
	}
	if (!thread->wait.open || thread->kind != SLEEPING)
		return;
	thread->waker = waker;
	thread->uninterruptible = wakeup.uninterruptible;
	time = XP_MAX(time, thread->wait.begin);
	xp_pairing_end(&off->pairing, &thread->wait, time);
	if (time > thread->wait.begin) {
		if (off->events.wakers && waker.kind == XP_WAKER_THREAD &&
		    !is_too_short(off, thread, time))
			append_waker(off, record, time - thread->wait.begin);
		append_wait(off, thread, time, XP_NO_ID);
	}
	begin_wait(off, thread, QUEUED, time, thread->cpu);
}

static bool is_on_chosen_cpu(const struct off_cpu_stage *off, uint32_t cpu)
{
	return xp_cpus_contain(&off->context.options->off_cpu->cpus, (int)cpu);
}

/* A new thread waits for its first CPU. Under -G, only a sample shows that its parent counts. */
static void take_fork(struct off_cpu_stage *off, struct thread *thread, struct xp_wait_step step,
		      const struct xp_record *record)
{
	const bool is_followed = off->events.switches->attr.inherit ||
				 off->context.options->off_cpu->kind == XP_TARGET_CPUS;
	struct xp_task_record fork;

	if (!xp_task_decode(record, &fork))
		return;

	const struct thread *parent = xp_map_find(&off->threads, (pid_t)fork.parent_tid);

	thread->cgroup = parent ? parent->cgroup : 0;
	if (!off->scheduler || !off->enabled || step.time < off->enabled_at || !is_followed ||
	    !is_on_chosen_cpu(off, step.cpu) ||
	    (off->context.options->off_cpu_cgroup && !thread->cgroup))
		return;

	const uint64_t chain[] = { PERF_CONTEXT_KERNEL, xp_scheduler_thread_start(off->scheduler) };
	const struct xp_sample sample = { .head = { .ip = chain[1],
						    .cpumode = PERF_RECORD_MISC_KERNEL },
					  .callchain = { chain, XP_ARRAY_SIZE(chain) },
					  .cgroup = thread->cgroup };

	xp_buf_resize(&thread->sample, 0);
	xp_sample_encode(&thread->sample, &off->events.switches->plan, &sample);
	begin_wait(off, thread, QUEUED, step.time, step.cpu);
	thread->waker =
		xp_scheduler_waker(off->scheduler, step.cpu, fork.parent_pid, fork.parent_tid);
}

static void take_return(struct off_cpu_stage *off, struct thread *thread, struct xp_wait_step step)
{
	if (thread->kind == SLEEPING && thread->early_waker.kind &&
	    thread->early_wakeup + LEAVING_NS >= thread->began &&
	    !xp_pairing_lost_during(&off->pairing, &thread->wait)) {
		thread->kind = QUEUED;
		thread->waker = thread->early_waker;
	}
	if (step.time > thread->wait.begin &&
	    xp_pairing_end(&off->pairing, &thread->wait, step.time) != XP_PAIR_NONE) {
		append_wait(off, thread, step.time, step.cpu);
		off->returned++;
		off->unwoken += off->scheduler && thread->kind == SLEEPING && !thread->seen;
	}
	clear_wait(thread);
}

static void take_name(struct off_cpu_stage *off, struct xp_wait_step step,
		      const struct xp_record *record)
{
	struct xp_comm_record comm;

	/* Names from /proc have no time, and say nothing of a CPU. */
	if (off->scheduler && step.time && xp_comm_decode(record, &comm) &&
	    comm.tid == (uint32_t)step.task.tid)
		xp_scheduler_rename(off->scheduler, step.cpu, comm.tid, comm.name);
}

/* The switch records of all CPUs are also those of threads that do not count, and have no sample.
 */
static void take_departure(struct off_cpu_stage *off, struct thread *thread,
			   struct xp_wait_step step)
{
	if (thread->sample.size || off->events.returns == off->events.switches)
		begin_wait(off, thread, step.kind == XP_STEP_PREEMPTED ? PREEMPTED : SLEEPING,
			   step.time, step.cpu);
}

static void take_step(struct off_cpu_stage *off, struct xp_wait_step step,
		      const struct xp_record *record)
{
	struct thread *thread = thread_of(off, step.task);

	if (step.kind == XP_STEP_MAPS) {
		if (!thread->ended)
			return;
		step.kind = XP_STEP_BEGINS;
	}
	/* A cut cannot wait for all rings, so a step may come after one that it preceded. */
	if (step.time < thread->latest || (thread->ended && step.kind != XP_STEP_BEGINS))
		return;
	thread->latest = step.time;
	if (step.kind == XP_STEP_RETURNS) {
		take_return(off, thread, step);
		return;
	}
	if (step.kind == XP_STEP_BEGINS) {
		thread->life = xp_task_alive(step.task);
		thread->ended = false;
		thread->inherited = off->events.switches->attr.inherit;
		/* A fork during a pause may still have been in a ring when /proc was read. */
		if (thread->seen && step.time < thread->began)
			return;
	}
	abandon_wait(off, thread);
	if (step.kind == XP_STEP_SAMPLED) {
		xp_buf_resize(&thread->sample, 0);
		xp_buf_append(&thread->sample, record, record->size);
	} else if (step.kind == XP_STEP_ENDS) {
		clear_wait(thread);
		xp_task_exited(&thread->life, step.time);
		thread->ended = true;
		thread->inherited = false;
	} else if (record->type == PERF_RECORD_FORK) {
		take_fork(off, thread, step, record);
	} else if (step.kind != XP_STEP_BEGINS) {
		take_departure(off, thread, step);
	}
}

/* True if it stopped because it had added a batch's worth of waits. */
static bool take_some(struct off_cpu_stage *off, uint64_t until)
{
	struct xp_timed_record next;
	const size_t full = off->out.records.size + BATCH_BYTES;
	bool is_own;

	while (off->out.records.size < full && xp_round_queue_pop(&off->queue, until, &next)) {
		const struct xp_wait_step step =
			xp_wait_step_of(&off->events, next.record, &is_own);

		if (next.record->type == PERF_RECORD_COMM)
			take_name(off, step, next.record);
		if (step.kind == XP_STEP_LOSS)
			off->pairing.losses++;
		else if (step.kind == XP_STEP_SCHEDULER)
			take_scheduler_sample(off, next.record, step.time);
		else if (step.kind != XP_STEP_RENAMES)
			take_step(off, step, next.record);
	}
	return off->out.records.size >= full;
}

static void take_all(struct off_cpu_stage *off)
{
	while (take_some(off, UINT64_MAX))
		continue;
}

/* Encoding a sample again leaves out the padding of its stack's copy. */
static const struct xp_record *trim(struct off_cpu_stage *off, const struct xp_record *record)
{
	const struct xp_sample_plan *plan = &xp_sample_event(off->context.captured, record)->plan;
	struct xp_sample sample;

	xp_buf_resize(&off->trimmed, 0);
	return plan->sample_type & PERF_SAMPLE_STACK_USER &&
			       xp_sample_decode(plan, record, &sample) &&
			       xp_sample_encode(&off->trimmed, plan, &sample)
		       ? (const struct xp_record *)off->trimmed.data
		       : record;
}

/* After a loss, the thread may have run or ended unseen. */
static bool still_waits(const struct off_cpu_stage *off, const struct thread *thread)
{
	struct xp_sleeper now = { .task = thread->life.task };

	return !xp_pairing_lost_during(&off->pairing, &thread->wait) ||
	       (xp_sleeper_read_state(&now) && !now.runnable);
}

/* Stores the open waits up to now, which it returns, unless they may yet turn out too short. */
static uint64_t split_waits(struct off_cpu_stage *off)
{
	const uint64_t now = xp_clock_ns(off->events.switches->attr.clockid);

	take_all(off);
	XP_VEC_FOREACH(thread, &off->threads) {
		if (!is_waiting(thread) || now <= thread->wait.begin)
			continue;
		if (!still_waits(off, thread)) {
			xp_pairing_abandon(&off->pairing, &thread->wait);
			clear_wait(thread);
		} else if (!is_too_short(off, thread, now)) {
			xp_pairing_end(&off->pairing, &thread->wait, now);
			append_wait(off, thread, now, XP_NO_ID);
			xp_pairing_begin(&off->pairing, &thread->wait, now);
		}
	}
	return now;
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct off_cpu_stage *off = (struct off_cpu_stage *)stage;
	const struct xp_record *record;

	if (batch->rounds) {
		xp_round_queue_end_round(&off->queue);
		while (take_some(off, off->queue.safe_time))
			XP_TRY(xp_stage_pass_built(stage, &off->out));
		XP_TRY(xp_stage_pass_built(stage, &off->out));
		return xp_stage_pass(stage, batch);
	}
	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		bool is_own;
		const struct xp_wait_step step = xp_wait_step_of(&off->events, record, &is_own);

		/* Each file gets its own part of a wait. */
		if (record->type == XP_RECORD_CUT) {
			split_waits(off);
			XP_TRY(xp_stage_pass_built(stage, &off->out));
		}
		if (step.kind != XP_STEP_NONE)
			xp_round_queue_push(
				&off->queue,
				record->type == PERF_RECORD_SAMPLE ? trim(off, record) : record,
				step.kind == XP_STEP_LOSS && !step.time ? off->queue.newest_time
									: step.time);
		if (!is_own)
			xp_buf_append(&off->out.records, record, record->size);
	}
	return xp_stage_pass_built(stage, &off->out);
}

static void release_thread(void *off, struct thread *thread)
{
	abandon_wait(off, thread);
	clear_wait(thread);
}

static struct xp_error *end_pass(struct xp_stage *stage)
{
	struct off_cpu_stage *off = (struct off_cpu_stage *)stage;
	const uint64_t reached = off->queue.safe_time;

	if (!stage->pass_had_round)
		take_all(off);
	if (xp_sweep_is_due(&off->threads.sweep, off->threads.count, reached))
		xp_live_tasks_sweep(&off->threads, xp_clock_ns(off->events.switches->attr.clockid),
				    reached, release_thread, off);
	return xp_stage_pass_built(stage, &off->out);
}

static void list_watched(const struct off_cpu_stage *off, struct xp_tasks *tasks)
{
	const struct xp_target *target = off->context.options->off_cpu;
	XP_AUTO_VEC struct xp_timed_records queued = { 0 };

	if (target->kind == XP_TARGET_CPUS) {
		xp_notice_error(off->context.notices, xp_tasks_all(tasks));
		if (off->context.options->off_cpu_cgroup)
			xp_tasks_keep_cgroup(tasks, off->context.options->off_cpu_cgroup);
		return;
	}
	if (off->events.switches->attr.inherit) {
		*tasks = xp_current_tasks(target);
	} else {
		XP_VEC_FOREACH(task, &off->first_tasks)
			xp_vec_push(tasks, *task);
	}
	XP_VEC_FOREACH(thread, &off->threads) {
		if (thread->inherited)
			xp_vec_push(tasks, thread->life.task);
	}
	xp_round_queue_list(&off->queue, &queued);
	XP_VEC_FOREACH(next, &queued) {
		bool is_own;
		const struct xp_wait_step step =
			xp_wait_step_of(&off->events, next->record, &is_own);

		if (step.kind == XP_STEP_BEGINS && off->events.switches->attr.inherit)
			xp_vec_push(tasks, step.task);
	}
}

/* No record will tell of the threads that are off the CPU already. */
static void open_waits(struct off_cpu_stage *off)
{
	const uint64_t now = xp_clock_ns(off->events.switches->attr.clockid);
	XP_AUTO_VEC struct xp_tasks tasks = { 0 };
	XP_AUTO_VEC struct xp_sleepers sleepers = { 0 };

	off->enabled_at = now;
	list_watched(off, &tasks);
	xp_sleepers_read(&tasks, off->events.switches, &off->kernel_functions, &sleepers);
	XP_VEC_FOREACH(sleeper, &sleepers) {
		struct thread *thread = thread_of(off, sleeper->task);

		clear_wait(thread);
		thread->life = xp_task_alive(sleeper->task);
		thread->ended = false;
		if (!is_on_chosen_cpu(off, sleeper->cpu)) {
			xp_buf_deinit(&sleeper->sample);
			continue;
		}
		begin_wait(off, thread, sleeper->runnable ? RUNNABLE : SLEEPING, now, sleeper->cpu);
		thread->seen = sleeper->seen;
		thread->sample = sleeper->sample;
	}
}

static void close_waits(struct off_cpu_stage *off)
{
	const uint64_t now = split_waits(off);

	XP_VEC_FOREACH(thread, &off->threads) {
		if (is_waiting(thread) && now > thread->wait.begin)
			append_wait(off, thread, now, XP_NO_ID);
		clear_wait(thread);
	}
	if (off->scheduler)
		xp_scheduler_forget(off->scheduler);
}

static struct xp_error *enable(struct xp_stage *stage, bool enabled)
{
	struct off_cpu_stage *off = (struct off_cpu_stage *)stage;
	const bool awaits_exec = off->events.switches->attr.enable_on_exec && !off->ever_switched;

	if (enabled && !off->enabled && !awaits_exec)
		open_waits(off);
	if (!enabled)
		close_waits(off);
	off->enabled = enabled;
	off->ever_switched = true;
	return xp_stage_pass_built(stage, &off->out);
}

static struct xp_error *finish(struct xp_stage *stage)
{
	struct off_cpu_stage *off = (struct off_cpu_stage *)stage;
	struct xp_notices *notices = off->context.notices;

	XP_TRY(enable(stage, false));
	if (off->too_short.count)
		xp_notice(notices,
			  "%" PRIu64 " waits below --off-cpu-thresh, %.3f s in all, were left out",
			  off->too_short.count, (double)off->too_short.ns / XP_NS_PER_SEC);
	if (off->unwoken * 100 > off->returned)
		xp_notice(notices,
			  "the wake-ups of %" PRIu64 " sleeps were not seen, so those have no "
			  "waker and include the time queued for a CPU",
			  off->unwoken);
	if (off->throttling.waits)
		xp_notice(notices,
			  "%" PRIu64
			  " waits, %.3f s in all, fit what cpu.stat counted for a cgroup's CPU "
			  "limit; their blocker, [throttled], is an estimate",
			  off->throttling.waits, (double)off->throttling.ns / XP_NS_PER_SEC);
	if (off->pairing.no_end || off->doubtful.count)
		xp_notice(notices,
			  "context switches were lost: %" PRIu64 " waits without an end were left "
			  "out, and %" PRIu64 " (%.3f s) may each hide others",
			  off->pairing.no_end, off->doubtful.count,
			  (double)off->doubtful.ns / XP_NS_PER_SEC);
	return NULL;
}

static void destroy(struct xp_stage *stage)
{
	struct off_cpu_stage *off = (struct off_cpu_stage *)stage;

	XP_VEC_FOREACH(thread, &off->threads)
		clear_wait(thread);
	xp_map_deinit(&off->threads);
	xp_scheduler_destroy(off->scheduler);
	xp_throttling_deinit(&off->throttling);
	xp_kernel_functions_deinit(&off->kernel_functions);
	xp_vec_deinit(&off->first_tasks);
	xp_round_queue_deinit(&off->queue);
	xp_buf_deinit(&off->trimmed);
	xp_built_batch_deinit(&off->out);
	free(off);
}

struct xp_stage *xp_off_cpu_stage_create(const struct xp_stage_context *context)
{
	const struct xp_recording *captured = context->captured;
	const struct xp_recorded_event *switches = xp_wait_event(captured, XP_OFF_CPU_EVENT);

	if (!context->options->off_cpu || !switches)
		return NULL;

	struct off_cpu_stage *off = XP_NEW(struct off_cpu_stage);

	*off = (struct off_cpu_stage){ .stage = { .add = add,
						  .end_pass = end_pass,
						  .enable = enable,
						  .finish = finish,
						  .destroy = destroy },
				       .context = *context,
				       .scheduler =
					       xp_scheduler_create(captured, context->notices) };
	xp_wait_events_init(&off->events, context, off->scheduler);
	if (off->scheduler)
		xp_throttling_init(&off->throttling, switches->attr.clockid);
	/* Once the events run, the rings would fill meanwhile. */
	if (!switches->attr.enable_on_exec)
		xp_kernel_functions_read(&off->kernel_functions);
	if (!switches->attr.inherit)
		off->first_tasks = xp_current_tasks(context->options->off_cpu);
	return &off->stage;
}
