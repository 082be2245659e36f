/* The events and the summary of `timehist`, as one JSON object a line. */
#include "cmd/sched/timehist.h"

static void write_time(struct xp_json *json, const char *key, uint64_t ns)
{
	if (ns == XP_UNTIMED)
		xp_json_string(json, key, NULL);
	else
		xp_json_u64(json, key, ns);
}

static void write_task(struct xp_json *json, const char *key, const struct xp_sched_task *task)
{
	xp_json_begin_object(json, key);
	xp_sched_json_task(task, json);
	xp_json_end_object(json);
}

static void write_stack(struct xp_json *json, const char *elements)
{
	xp_json_begin_array(json, "stack");
	xp_json_splice(json, elements, strlen(elements));
	xp_json_end_array(json);
}

static void write_switch(const struct xp_timehist *timehist, const struct xp_sched_event *event,
			 uint64_t run, struct xp_json *json)
{
	xp_json_text(json, "state", event->task->tid ? &event->state : "I", 1);
	xp_json_i64(json, "priority", event->priority);
	write_time(json, "wait_ns", event->arrival.wait);
	write_time(json, "delay_ns", event->arrival.delay);
	write_time(json, "run_ns", run);
	if (timehist->shows_pre_migration)
		xp_json_u64(json, "pre_migration_ns", event->arrival.until_migration);
	write_task(json, "next", event->other);
	if (timehist->stack.size)
		write_stack(json, timehist->stack.data);
}

void xp_timehist_json_line(struct xp_timehist *timehist, const struct xp_sched_event *event,
			   uint64_t run)
{
	static const char *const types[] = { [XP_SCHED_SWITCHED] = "switch",
					     [XP_SCHED_WOKEN] = "wakeup",
					     [XP_SCHED_MIGRATED] = "migration",
					     [XP_SCHED_LOST] = "lost" };
	struct xp_json json = xp_json_to_buffer(&timehist->out);

	xp_json_begin_object(&json, NULL);
	xp_json_string(&json, "type", types[event->kind]);
	xp_json_u64(&json, "time_ns", event->time);
	xp_json_i64(&json, "cpu", (int32_t)event->cpu);
	if (event->kind == XP_SCHED_LOST)
		xp_json_u64(&json, "count", event->amount);
	else
		xp_sched_json_task(event->task, &json);
	if (event->kind == XP_SCHED_SWITCHED)
		write_switch(timehist, event, run, &json);
	else if (event->kind != XP_SCHED_LOST)
		write_task(&json, "by", event->other);
	if (event->kind == XP_SCHED_MIGRATED) {
		xp_json_u64(&json, "from_cpu", event->from_cpu);
		xp_json_u64(&json, "to_cpu", event->to_cpu);
	}
	xp_json_end_object(&json);
}

static void write_runs(const struct xp_timehist *timehist, const struct xp_sched_task *task,
		       const struct xp_task_runs *runs, struct xp_json *json)
{
	xp_json_begin_object(json, NULL);
	xp_sched_json_task(task, json);
	if (task->parent != XP_NO_ID)
		xp_json_u64(json, "parent", task->parent);
	xp_json_u64(json, "count", runs->count);
	xp_json_u64(json, "migrations", runs->migrations);
	xp_json_u64(json, "total_ns", runs->lengths.total);
	if (runs->lengths.count) {
		xp_json_u64(json, "min_ns", runs->lengths.min);
		xp_json_u64(json, "mean_ns", runs->lengths.total / runs->lengths.count);
		xp_json_u64(json, "max_ns", runs->lengths.max);
		xp_json_fixed(json, "stddev_percent", xp_mean_error_percent(&runs->mean), 2);
	}
	if (!timehist->only_idle) {
		xp_json_u64(json, "sleep_ns", runs->sleep);
		xp_json_u64(json, "iowait_ns", runs->iowait);
		xp_json_u64(json, "preempt_ns", runs->preempted);
		xp_json_u64(json, "delay_ns", runs->delay);
	}
	xp_json_end_object(json);
}

static void write_idle(struct xp_timehist *timehist, struct xp_json *json)
{
	xp_json_begin_array(json, "cpus");
	for (uint32_t cpu = 0; cpu < timehist->reading.sched.cpus.count; cpu++) {
		const struct xp_task_runs *idle = xp_timehist_idle_runs(timehist, cpu);

		if (!idle)
			continue;
		xp_json_begin_object(json, NULL);
		xp_json_u64(json, "cpu", cpu);
		xp_json_u64(json, "idle_ns", idle->lengths.total);
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
	if (!timehist->only_idle)
		return;
	xp_json_begin_array(json, "idle_stacks");
	XP_VEC_FOREACH(idle, &timehist->runs.idle_stacks) {
		xp_json_begin_object(json, NULL);
		xp_json_u64(json, "cpu", idle->cpu);
		xp_json_u64(json, "count", idle->count);
		xp_json_u64(json, "idle_ns", idle->ns);
		write_stack(json, xp_strpool_text(&timehist->stacks, idle->stack));
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}

void xp_timehist_json_summary(struct xp_timehist *timehist)
{
	struct xp_json json = xp_json_to_buffer(&timehist->out);

	xp_json_begin_object(&json, NULL);
	xp_json_string(&json, "type", "summary");
	xp_sched_json_losses(&timehist->reading, &json);
	xp_json_u64(&json, "elapsed_ns", timehist->elapsed);
	xp_json_begin_array(&json, "tasks");
	XP_VEC_FOREACH(task, &timehist->reading.sched.tasks) {
		const struct xp_task_runs *runs = xp_sched_runs_of(&timehist->runs, *task);

		if ((*task)->tid && runs->count)
			write_runs(timehist, *task, runs, &json);
	}
	xp_json_end_array(&json);
	write_idle(timehist, &json);
	xp_json_end_object(&json);
}
