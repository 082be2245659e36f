#include "xperf/profile/timeline.h"

#include "xperf/base/sort.h"
#include "xperf/data/cmdline.h"
#include "xperf/data/round_queue.h"
#include "xperf/data/sideband.h"
#include "xperf/profile/wall.h"

enum step_kind {
	STEP_NAMED,
	STEP_SAMPLED,
	STEP_IN_USER,
	STEP_DESCENDS, /* from a parent that was there before the recording */
	STEP_IN_KERNEL,
	STEP_FORKS,
	STEP_EXECS,
	STEP_EXITS,
	STEP_LEAVES,
	STEP_RETURNS,
	STEP_WAITED,
};

/* What a record says about a thread. */
struct step {
	uint64_t time;
	uint64_t begin; /* of a wait */
	uint32_t pid, tid;
	uint32_t other_pid, other_tid; /* the parent or the waker */
	uint8_t kind, state, waker_kind;
	bool uninterruptible;
};

struct sampled_thread {
	uint32_t pid, tid;
	uint64_t first;
	/* Of those in user space. The last proves nothing: it may be the interrupt that ends it. */
	uint64_t last, last_but_one;
};

struct timeline_stage {
	struct xp_stage stage;
	struct xp_timeline *timeline;
	const struct xp_recording *recording;
	bool untimed, has_waits;
	XP_VEC(struct step) steps;
	XP_MAP(uint32_t, struct sampled_thread) sampled; /* by tid */
	XP_MAP(uint32_t, bool) recorders_children;	 /* by pid */
};

/* The absence of a thread that has left its CPU, until it returns. */
#define STILL_OPEN UINT64_MAX

void xp_timeline_deinit(struct xp_timeline *timeline)
{
	XP_VEC_FOREACH(thread, &timeline->threads)
		xp_vec_deinit(&thread->absences);
	xp_vec_deinit(&timeline->threads);
	xp_map_deinit(&timeline->newest);
}

bool xp_recording_has_absences(const struct xp_recording *recording)
{
	bool switches = false;

	XP_VEC_FOREACH(event, &recording->events)
		switches |= (*event)->attr.context_switch || xp_event_is_off_cpu(*event);
	return switches && !xp_recording_is_untimed(recording);
}

void xp_timeline_notice_cpus(const struct xp_recording *recording, struct xp_notices *notices)
{
	const struct xp_recorded_event *clock = xp_running_event(recording);

	if (!clock || !clock->ids.count || clock->ids.count >= recording->env.cpus_online)
		return;
	XP_VEC_FOREACH(event, &recording->events)
		if (xp_event_is_off_cpu(*event))
			xp_notice(notices, "if only some CPUs were recorded, a wait that began on "
					   "another counts as running; record without -C");
}

static void note_time(struct xp_timeline *timeline, uint64_t time)
{
	if (!time || time > INT64_MAX)
		return;
	timeline->begin = timeline->begin ? XP_MIN(timeline->begin, time) : time;
	timeline->end = XP_MAX(timeline->end, time);
}

static void add_step(struct timeline_stage *stage, struct step step)
{
	if (!xp_is_thread_id(step.tid) || step.time > INT64_MAX)
		return;
	note_time(stage->timeline, step.begin);
	note_time(stage->timeline, step.time);
	xp_vec_push(&stage->steps, step);
}

static void take_wait(struct timeline_stage *stage, const struct xp_recorded_event *event,
		      const struct xp_record *record)
{
	struct xp_sample sample;
	struct xp_wait wait;

	if (!xp_sample_decode(&event->plan, record, &sample) ||
	    !xp_interval_is_dated(&sample.head) || !xp_wait_decode(event, record, &sample, &wait))
		return;
	stage->has_waits = true;
	add_step(stage,
		 (struct step){ wait.end, wait.begin, sample.head.pid, sample.head.tid,
				wait.waker.pid, wait.waker.tid, STEP_WAITED, (uint8_t)wait.state,
				wait.waker.kind, wait.uninterruptible });
}

static void take_sample(struct timeline_stage *stage, const struct xp_record *record)
{
	struct xp_sample_head head;
	const struct xp_recorded_event *event = xp_sample_head_of(stage->recording, record, &head);

	if (event && xp_event_is_off_cpu(event)) {
		take_wait(stage, event, record);
	} else if (event &&
		   !xp_attr_is(&event->attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT)) {
		struct sampled_thread *thread = xp_map_get_or_add(
			&stage->sampled, head.tid, { head.pid, head.tid, .first = head.time });

		thread->first = XP_MIN(thread->first, head.time);
		if (head.cpumode == PERF_RECORD_MISC_USER) {
			thread->last_but_one =
				XP_MAX(thread->last_but_one, XP_MIN(thread->last, head.time));
			thread->last = XP_MAX(thread->last, head.time);
		}
		note_time(stage->timeline, head.time);
	}
}

static void take_task(struct timeline_stage *stage, const struct xp_record *record, uint64_t time)
{
	struct xp_task_record task;

	if (!xp_task_decode(record, &task))
		return;
	/* Without sample_id_all only the record's body has a time. */
	time = stage->untimed ? task.time : time;
	add_step(stage, (struct step){ .time = time,
				       .pid = task.pid,
				       .tid = task.tid,
				       .other_pid = task.parent_pid,
				       .other_tid = task.parent_tid,
				       .kind = task.exit		? STEP_EXITS
					       : task.existing || !time ? STEP_DESCENDS
									: STEP_FORKS });
}

static void take_cmdline(struct timeline_stage *stage, const struct xp_cmdline_record *cmdline)
{
	if (cmdline->is_recorders_child)
		*xp_map_get(&stage->recorders_children, cmdline->pid) = true;
	/* Not by add_step(): it may have been read before the recording began, or after it. */
	xp_vec_push(
		&stage->steps,
		{ .time = cmdline->time,
		  .pid = cmdline->pid,
		  .tid = cmdline->pid,
		  .other_pid = cmdline->parent_pid,
		  .other_tid = cmdline->parent_pid,
		  .kind = cmdline->status == XP_CMDLINE_KERNEL ? STEP_IN_KERNEL : STEP_DESCENDS });
}

static void take_other(struct timeline_stage *stage, const struct xp_record *record)
{
	struct xp_trailer at = { .tid = XP_NO_ID };
	struct xp_switch_record change;
	struct xp_comm_record comm;
	struct xp_cmdline_record cmdline;

	xp_trailer_decode(stage->recording, record, &at);
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		take_task(stage, record, at.time);
	else if (record->type == PERF_RECORD_COMM && xp_comm_decode(record, &comm))
		add_step(stage, (struct step){ .time = at.time,
					       .pid = comm.pid,
					       .tid = comm.tid,
					       .kind = comm.exec ? STEP_EXECS : STEP_NAMED });
	else if ((record->type == PERF_RECORD_SWITCH ||
		  record->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
		 at.time && xp_switch_decode(record, &change))
		add_step(stage, (struct step){ .time = at.time,
					       .pid = at.pid,
					       .tid = at.tid,
					       .kind = change.out ? STEP_LEAVES : STEP_RETURNS,
					       .state = change.preempted ? XP_STATE_PREEMPTED
									 : XP_STATE_SLEEPING });
	else if (xp_cmdline_decode(record, &cmdline))
		take_cmdline(stage, &cmdline);
}

static struct xp_error *add(struct xp_stage *base, const struct xp_batch *batch)
{
	struct timeline_stage *stage = (struct timeline_stage *)base;
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (record->type == PERF_RECORD_SAMPLE)
			take_sample(stage, record);
		else
			take_other(stage, record);
	}
	return xp_stage_pass(base, batch);
}

uint32_t xp_timeline_find(const struct xp_timeline *timeline, uint32_t tid, uint64_t time)
{
	const uint32_t *newest = xp_map_find(&timeline->newest, tid);
	uint32_t index = newest ? *newest : XP_NOT_FOUND;

	while (index != XP_NOT_FOUND && timeline->threads.items[index].forked &&
	       timeline->threads.items[index].begin > time)
		index = timeline->threads.items[index].older;
	return index;
}

static uint32_t present_thread(struct xp_timeline *timeline, uint32_t pid, uint32_t tid);

static uint32_t add_thread(struct xp_timeline *timeline, uint32_t pid, uint32_t tid)
{
	const uint32_t process =
		pid == tid ? (uint32_t)timeline->threads.count : present_thread(timeline, pid, pid);
	const uint32_t index = (uint32_t)timeline->threads.count;
	uint32_t *newest = xp_map_get_or_add(&timeline->newest, tid, XP_NOT_FOUND);

	xp_vec_push(&timeline->threads, { .pid = pid,
					  .tid = tid,
					  .parent = XP_NOT_FOUND,
					  .process = process,
					  .older = *newest,
					  .begin = timeline->begin,
					  .end = timeline->end });
	*newest = index;
	return index;
}

static uint32_t present_thread(struct xp_timeline *timeline, uint32_t pid, uint32_t tid)
{
	const uint32_t index = xp_timeline_find(timeline, tid, UINT64_MAX);

	return index != XP_NOT_FOUND ? index : add_thread(timeline, pid, tid);
}

static void add_absence(struct xp_lifeline *thread, struct xp_absence absence)
{
	const uint64_t earliest =
		thread->absences.count ? xp_vec_last(&thread->absences).end : thread->begin;

	absence.begin = XP_MAX(absence.begin, earliest);
	if (absence.begin < absence.end && !thread->exited)
		xp_vec_push(&thread->absences, absence);
}

static bool is_absent(const struct xp_lifeline *thread)
{
	return thread->absences.count && xp_vec_last(&thread->absences).end == STILL_OPEN;
}

static void close_absence(struct xp_lifeline *thread, uint64_t time)
{
	if (!is_absent(thread))
		return;
	xp_vec_last(&thread->absences).end = time;
	thread->absences.count -= xp_vec_last(&thread->absences).begin >= time;
}

static void end_thread(struct xp_lifeline *thread, uint64_t time)
{
	if (thread->exited)
		return;
	close_absence(thread, time);
	thread->end = XP_MAX(time, thread->begin);
	thread->exited = true;
}

static void apply_fork(struct xp_timeline *timeline, const struct step *step)
{
	const uint32_t parent = xp_is_thread_id(step->other_tid)
					? present_thread(timeline, step->other_pid, step->other_tid)
					: XP_NOT_FOUND;
	const uint32_t index = add_thread(timeline, step->pid, step->tid);
	struct xp_lifeline *thread = &timeline->threads.items[index];

	thread->parent = parent;
	thread->begin = step->time;
	thread->forked = true;
	if (thread->older != XP_NOT_FOUND)
		end_thread(&timeline->threads.items[thread->older], step->time);
}

static bool starts_on_exec(const struct xp_recording *recording)
{
	XP_VEC_FOREACH(event, &recording->events)
		if ((*event)->attr.enable_on_exec)
			return true;
	return false;
}

static void apply_exec(struct timeline_stage *stage, uint32_t index, uint64_t time)
{
	struct xp_timeline *timeline = stage->timeline;
	struct xp_lifeline *thread = &timeline->threads.items[index];

	/* Another thread has taken over the main one's id, and leaves its own without a record. */
	if (thread->exited) {
		for (size_t i = index + 1; i < timeline->threads.count; i++)
			if (timeline->threads.items[i].process == index)
				end_thread(&timeline->threads.items[i], time);
		thread->exited = false;
		thread->end = timeline->end;
	}
	thread->ran = true;
	if (timeline->workload != XP_NOT_FOUND || thread->forked)
		return;
	if ((time == timeline->begin && starts_on_exec(stage->recording)) ||
	    xp_map_find(&stage->recorders_children, thread->pid)) {
		timeline->workload = index;
		thread->begin = time;
		thread->absences.count = 0;
	}
}

static void apply_switch(struct xp_lifeline *thread, const struct step *step)
{
	if (step->kind == STEP_LEAVES)
		add_absence(thread,
			    (struct xp_absence){ step->time, STILL_OPEN, .state = step->state });
	else if (!thread->ran && !thread->absences.count)
		add_absence(thread, (struct xp_absence){ 0, step->time, .state = XP_STATE_QUEUED });
	else
		close_absence(thread, step->time);
}

static void apply_step(struct timeline_stage *stage, const struct step *step)
{
	struct xp_timeline *timeline = stage->timeline;

	if (step->kind == STEP_FORKS) {
		apply_fork(timeline, step);
		return;
	}

	const uint32_t index = present_thread(timeline, step->pid, step->tid);
	struct xp_lifeline *thread = &timeline->threads.items[index];

	switch (step->kind) {
	case STEP_EXECS:
		apply_exec(stage, index, step->time);
		break;
	case STEP_EXITS:
		end_thread(thread, step->time);
		thread->ran = true;
		break;
	case STEP_LEAVES:
	case STEP_RETURNS:
		if (!stage->has_waits)
			apply_switch(thread, step);
		timeline->has_absences = thread->ran = true;
		break;
	case STEP_WAITED:
		add_absence(thread, (struct xp_absence){ step->begin, step->time, step->other_tid,
							 step->state, step->waker_kind,
							 step->uninterruptible });
		timeline->has_absences = true;
		if (step->state == XP_STATE_SLEEPING)
			thread->alive_until = step->time;
		thread->ran |= thread->forked || step->state != XP_STATE_SLEEPING;
		break;
	case STEP_IN_USER:
		thread->alive_until = step->time;
		break;
	default:
		thread->ran |= step->kind == STEP_SAMPLED;
		thread->in_kernel |= step->kind == STEP_IN_KERNEL;
		break;
	}
}

/* Last, when all those parents are known. A parent that the recording lacks is not added. */
static void link_to_older_parent(struct xp_timeline *timeline, const struct step *step)
{
	const uint32_t index = xp_timeline_find(timeline, step->tid, step->time);

	if (index != XP_NOT_FOUND && !timeline->threads.items[index].forked &&
	    timeline->threads.items[index].parent == XP_NOT_FOUND && step->other_tid != step->tid)
		timeline->threads.items[index].parent =
			xp_timeline_find(timeline, step->other_tid, 0);
}

static struct xp_error *finish(struct xp_stage *base)
{
	struct timeline_stage *stage = (struct timeline_stage *)base;
	struct xp_timeline *timeline = stage->timeline;

	XP_VEC_FOREACH(thread, &stage->sampled) {
		struct step step = { thread->first, .pid = thread->pid, .tid = thread->tid,
				     .kind = STEP_SAMPLED };

		add_step(stage, step);
		step.time = thread->last_but_one;
		step.kind = STEP_IN_USER;
		if (step.time)
			add_step(stage, step);
	}

	const size_t count = stage->steps.count;
	XP_AUTO_FREE struct xp_sort_item *order = XP_NEW_ARRAY(struct xp_sort_item, count);

	for (size_t i = 0; i < count; i++)
		order[i] = (struct xp_sort_item){ stage->steps.items[i].time, (uint32_t)i };
	xp_sort_items(order, count);
	for (size_t i = 0; i < count; i++)
		apply_step(stage, &stage->steps.items[order[i].index]);
	XP_VEC_FOREACH(step, &stage->steps)
		if (step->kind == STEP_DESCENDS || step->kind == STEP_IN_KERNEL)
			link_to_older_parent(timeline, step);
	XP_VEC_FOREACH(thread, &timeline->threads)
		close_absence(thread, thread->end);
	/* A thread that kept its CPU throughout has no switch. */
	XP_VEC_FOREACH(event, &stage->recording->events)
		timeline->has_absences |= (*event)->attr.context_switch && !stage->untimed;
	xp_vec_deinit(&stage->steps);
	return NULL;
}

static void destroy(struct xp_stage *base)
{
	struct timeline_stage *stage = (struct timeline_stage *)base;

	xp_vec_deinit(&stage->steps);
	xp_map_deinit(&stage->sampled);
	xp_map_deinit(&stage->recorders_children);
	free(stage);
}

struct xp_stage *xp_timeline_stage_create(struct xp_timeline *timeline,
					  const struct xp_recording *recording)
{
	struct timeline_stage *stage = XP_NEW(struct timeline_stage);

	*timeline = (struct xp_timeline){ .workload = XP_NOT_FOUND };
	stage->stage = (struct xp_stage){ .add = add, .finish = finish, .destroy = destroy };
	stage->timeline = timeline;
	stage->recording = recording;
	stage->untimed = xp_recording_is_untimed(recording);
	return &stage->stage;
}

uint64_t xp_lifeline_running_ns(const struct xp_lifeline *thread)
{
	uint64_t ns = thread->end - thread->begin;

	XP_VEC_FOREACH(absence, &thread->absences)
		ns -= XP_MIN(ns, absence->end - absence->begin);
	return thread->ran ? ns : 0;
}
