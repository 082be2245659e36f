/* Reads the recording for `xperf sched timehist`, and chooses the events to show and to sum. */
#include "cmd/sched/timehist.h"

#include <inttypes.h>

#include "cmd/sched/verbs.h"
#include "output/escape.h"
#include "output/pager.h"
#include "xperf/base/text.h"
#include "xperf/data/event_name.h"

enum {
	DEFAULT_FRAMES = 5,
	MOST_SCHEDULER_FRAMES = 4,
	FLUSH_BYTES = 64 << 10,
};

static void timehist_deinit(struct xp_timehist *timehist)
{
	xp_strpool_deinit(&timehist->stacks);
	xp_vec_deinit(&timehist->idle_causes);
	xp_sched_runs_deinit(&timehist->runs);
	xp_buf_deinit(&timehist->stack);
	xp_buf_deinit(&timehist->out);
	xp_visitor_deinit(&timehist->visitor);
	xp_vec_deinit(&timehist->priorities);
	xp_vec_deinit(&timehist->pids);
	xp_vec_deinit(&timehist->tids);
	xp_sched_reading_close(&timehist->reading);
}

static struct xp_error *parse_options(struct xp_timehist *timehist,
				      struct xp_invocation *invocation)
{
	XP_AUTO_STRINGS struct xp_strings pids = { 0 };
	XP_AUTO_STRINGS struct xp_strings tids = { 0 };
	const struct xp_option table[] = {
		XP_OPT_SCHED_READING(&timehist->reading),
		XP_OPT_LIST('p', "pid", &pids, "PID,...", "only these processes"),
		XP_OPT_LIST('t', "tid", &tids, "TID,...", "only these threads"),
		XP_OPT_STRING(0, "prio", &timehist->priority_list, "LIST",
			      "only tasks of these priorities, such as 0-99,120"),
		XP_OPT_FLAG('I', "idle-hist", &timehist->only_idle,
			    "only switches to and from idle; sum idle time by the task before it"),
		XP_OPT_HEADING("Output"),
		XP_OPT_FLAG('s', "summary", &timehist->only_summary, "show only a summary"),
		XP_OPT_FLAG('S', "with-summary", &timehist->with_summary,
			    "show a summary at the end"),
		XP_OPT_FLAG('w', "wakeups", &timehist->shows_wakeups, "show wake-ups"),
		XP_OPT_FLAG('M', "migrations", &timehist->shows_migrations, "show migrations"),
		XP_OPT_FLAG('n', "next", &timehist->shows_next, "show the task that comes next"),
		XP_OPT_FLAG('V', "cpu-visual", &timehist->shows_cpus, "mark each event's CPU"),
		XP_OPT_FLAG(0, "state", &timehist->shows_state,
			    "show the state that a task leaves in, and sum its waits by that"),
		XP_OPT_FLAG(0, "show-prio", &timehist->shows_priority, "show priorities"),
		XP_OPT_FLAG('P', "pre-migrations", &timehist->shows_pre_migration,
			    "show the part of a delay before a migration"),
		XP_OPT_FLAG('g', "call-graph", &timehist->shows_chains,
			    "show call chains, if they were recorded (default)"),
		XP_OPT_INT(0, "max-stack", &timehist->max_stack, 0, UINT16_MAX, "N",
			   "show so many frames (default: 5)"),
		XP_OPT_FLAG(0, "json", &timehist->reading.as_json, "one JSON object a line"),
		XP_OPT_SYMBOLS(&timehist->reading.input_options),
		XP_OPT_END,
	};

	timehist->shows_chains = true;
	timehist->max_stack = DEFAULT_FRAMES;
	XP_TRY(xp_options_parse(table, XP_OPERANDS_NONE, invocation));
	timehist->with_summary |= timehist->only_summary;
	if (timehist->priority_list &&
	    !xp_succeeded(xp_cpus_parse(timehist->priority_list, &timehist->priorities)))
		return xp_error_remedy(xp_error_new("--prio: '%s' is not a list of priorities",
						    timehist->priority_list),
				       "write numbers and ranges, as in 0-99,120");
	XP_TRY(xp_ids_parse(&pids, &timehist->pids));
	return xp_ids_parse(&tids, &timehist->tids);
}

/* Every switch happens in these, so they say nothing. */
static bool is_scheduler(const char *name)
{
	return name && (!strcmp(name, "__schedule") || !strcmp(name, "schedule") ||
			!strcmp(name, "preempt_schedule") || strstr(name, "_sched_switch"));
}

static void describe(void *context, const struct xp_named_frame *frame, struct xp_buf *out)
{
	const struct xp_timehist *timehist = context;
	const char *name = xp_vec_last(&frame->functions).name;

	if (!is_scheduler(name))
		(timehist->reading.as_json ? xp_escape_json : xp_escape_terminal)(
			out, name
				     ?: frame->object == XP_OBJECT_CUT ? "[cut]"
								       : "[unknown]");
}

static void describe_stack(struct xp_timehist *timehist, const struct xp_sched_event *event)
{
	const char *separator = timehist->reading.as_json ? "," : " <- ";
	int room = timehist->max_stack;

	xp_buf_resize(&timehist->stack, 0);
	if (!timehist->shows_chains || !event->task->tid)
		return;
	XP_VEC_FOREACH(frame, &xp_visitor_chain(&timehist->visitor, XP_STYLE_SYMBOLS)->frames) {
		if (!frame->size || room-- <= 0)
			continue;
		xp_buf_puts(&timehist->stack, timehist->stack.size ? separator : "");
		xp_buf_append(&timehist->stack, frame->bytes, frame->size);
	}
}

static bool chooses_task(const struct xp_timehist *timehist, const struct xp_sched_task *task,
			 int32_t priority)
{
	if (timehist->priority_list &&
	    (!task->tid || !xp_cpus_contain(&timehist->priorities, priority)))
		return false;
	return !(timehist->pids.count || timehist->tids.count) ||
	       xp_ids_contain(&timehist->pids, task->pid) ||
	       xp_ids_contain(&timehist->tids, task->tid);
}

/* How much of that time was chosen. */
static uint64_t chosen_ns(const struct xp_timehist *timehist, uint64_t start, uint64_t end)
{
	const struct xp_time_spans *times = timehist->reading.input.times;
	uint64_t ns = 0;

	if (!times)
		return end - start;
	for (size_t i = xp_time_spans_search(times, start);
	     i < times->count && times->items[i].start < end; i++)
		ns += XP_MIN(end, times->items[i].end) - XP_MAX(start, times->items[i].start);
	return ns;
}

static void show(struct xp_timehist *timehist, const struct xp_sched_event *event, uint64_t run)
{
	if (!timehist->only_summary)
		(timehist->reading.as_json ? xp_timehist_json_line : xp_timehist_line)(timehist,
										       event, run);
}

/* Gives the cause of the idle time that the switch ends, and notes that of any that it begins. */
static struct xp_idle_cause follow_idle(struct xp_timehist *timehist,
					const struct xp_sched_event *event, bool chosen)
{
	if (event->cpu >= timehist->idle_causes.count)
		xp_vec_resize(&timehist->idle_causes, event->cpu + 1);

	struct xp_idle_cause *cause = &timehist->idle_causes.items[event->cpu];
	const struct xp_idle_cause former = *cause;

	*cause = (struct xp_idle_cause){ .stack = XP_NOT_FOUND };
	if (chosen && !event->other->tid) {
		describe_stack(timehist, event);
		cause->task = event->task;
		if (timehist->stack.size)
			cause->stack = xp_strpool_intern(&timehist->stacks, timehist->stack.data);
	}
	return event->task->tid ? (struct xp_idle_cause){ 0 } : former;
}

static void sum_idle(struct xp_timehist *timehist, const struct xp_sched_event *event,
		     struct xp_idle_cause cause, uint64_t run)
{
	xp_task_runs_add(xp_sched_runs_of(&timehist->runs, cause.task),
			 &(struct xp_sched_arrival){ 0 }, run);
	if (cause.stack != XP_NOT_FOUND && run != XP_UNTIMED)
		xp_sched_runs_add_idle(&timehist->runs, event->cpu, cause.stack, run);
}

static void take_switch(struct xp_timehist *timehist, const struct xp_sched_event *event)
{
	const bool timed = event->arrival.time != XP_UNTIMED;
	const uint64_t run =
		timed ? chosen_ns(timehist, event->arrival.time, event->time) : XP_UNTIMED;
	bool chosen = chooses_task(timehist, event->task, event->priority);
	struct xp_idle_cause cause = { 0 };

	if (timehist->only_idle) {
		cause = follow_idle(timehist, event, chosen);
		chosen = cause.task || (chosen && !(event->task->tid && event->other->tid));
	}
	if (!chosen || !((timed && run) || xp_sched_chooses_time(&timehist->reading, event->time)))
		return;
	if (cause.task)
		sum_idle(timehist, event, cause, run);
	if (!timehist->only_idle || !event->task->tid)
		xp_task_runs_add(xp_sched_runs_of(&timehist->runs, event->task), &event->arrival,
				 run);
	if (!timehist->only_summary)
		describe_stack(timehist, event);
	show(timehist, event, run);
}

/* A wake-up or a migration is shown for either of its tasks. */
static void take_move(struct xp_timehist *timehist, const struct xp_sched_event *event)
{
	const bool migrated = event->kind == XP_SCHED_MIGRATED;
	const bool chosen = chooses_task(timehist, event->task, event->task->arrival.priority);

	if (!xp_sched_chooses_time(&timehist->reading, event->time))
		return;
	xp_sched_runs_of(&timehist->runs, event->task)->migrations += migrated;
	if ((migrated ? timehist->shows_migrations : timehist->shows_wakeups) &&
	    !timehist->only_idle &&
	    (chosen || chooses_task(timehist, event->other, event->other->arrival.priority)))
		show(timehist, event, 0);
}

static void take(struct xp_timehist *timehist, const struct xp_sched_event *event)
{
	if (event->kind == XP_SCHED_SWITCHED) {
		timehist->first_time = XP_MIN(timehist->first_time, event->time);
		timehist->elapsed = XP_MAX(timehist->elapsed,
					   chosen_ns(timehist, timehist->first_time, event->time));
	}
	if (event->kind == XP_SCHED_RAN || !xp_sched_chooses_cpu(&timehist->reading, event->cpu))
		return;
	if (event->kind == XP_SCHED_SWITCHED)
		take_switch(timehist, event);
	else if (event->kind != XP_SCHED_LOST)
		take_move(timehist, event);
	else if (xp_sched_chooses_time(&timehist->reading, event->time))
		show(timehist, event, 0);
}

static void flush(struct xp_timehist *timehist)
{
	fwrite(xp_buf_text(&timehist->out), 1, timehist->out.size, stdout);
	xp_buf_resize(&timehist->out, 0);
}

static struct xp_error *prepare(struct xp_timehist *timehist, struct xp_notices *notices)
{
	const struct xp_input *input = &timehist->reading.input;
	const struct xp_sched *sched = &timehist->reading.sched;

	timehist->visitor_options = (struct xp_visitor_options){
		.max_stack = timehist->max_stack + MOST_SCHEDULER_FRAMES,
		.inline_frames = XP_INLINE_NEVER,
	};
	XP_TRY(xp_visitor_init(&timehist->visitor, timehist->reading.stream, input->symbolizer,
			       NULL, &timehist->visitor_options,
			       (struct xp_describer){ describe, timehist }));
	XP_TRY(xp_sched_init(&timehist->reading.sched, timehist->visitor.machine,
			     &timehist->reading.gaps));

	const struct xp_recorded_event *switches =
		xp_find_tracepoint(input->recording, XP_SCHED_SWITCH);

	timehist->shows_chains &= xp_event_has_chains(switches);
	if (timehist->shows_chains)
		xp_visitor_will_need(&timehist->visitor, switches, XP_STYLE_SYMBOLS, true);
	if ((timehist->shows_migrations || timehist->shows_pre_migration) && !sched->has_migrations)
		xp_notice(notices,
			  "the recording has no migrations; 'xperf sched record' has them");
	timehist->cpu_count = XP_MIN(input->recording->env.cpus_available, XP_CPU_LIMIT);
	timehist->first_time = UINT64_MAX;
	return NULL;
}

static struct xp_error *read_recording(struct xp_timehist *timehist)
{
	struct xp_sched_event event;

	for (bool more = true; more && !ferror(stdout);) {
		XP_TRY(xp_visitor_read(&timehist->visitor, &more));
		while (xp_visitor_next(&timehist->visitor)) {
			if (xp_sched_take(&timehist->reading.sched, &timehist->visitor.current,
					  &event))
				take(timehist, &event);
			if (timehist->out.size >= FLUSH_BYTES)
				flush(timehist);
		}
		flush(timehist);
	}
	return NULL;
}

static bool summed_any(const struct xp_timehist *timehist)
{
	XP_VEC_FOREACH(runs, &timehist->runs.by_task)
		if (runs->count)
			return true;
	return false;
}

struct xp_error *xp_sched_timehist(struct xp_invocation *invocation)
{
	XP_AUTO(timehist_deinit) struct xp_timehist timehist = { 0 };
	struct xp_notices *notices = &invocation->notices;

	XP_TRY(parse_options(&timehist, invocation));
	XP_TRY(xp_sched_reading_open(&timehist.reading, notices));
	XP_TRY(prepare(&timehist, notices));
	if (!timehist.reading.as_json)
		xp_pager_start();
	if (!timehist.reading.as_json && !timehist.only_summary)
		xp_timehist_header(&timehist);
	XP_TRY(read_recording(&timehist));
	xp_sched_runs_finish(&timehist.runs);
	if (timehist.with_summary)
		(timehist.reading.as_json ? xp_timehist_json_summary
					  : xp_timehist_summary)(&timehist);
	flush(&timehist);
	xp_visitor_notices(&timehist.visitor, notices);
	xp_sched_notices(&timehist.reading.sched, notices);
	if (timehist.reading.sched.switches && !summed_any(&timehist))
		xp_notice(notices, "no switch passes the filters");
	return NULL;
}
