/* The summary of `timehist` in perf's layout. */
#include <inttypes.h>

#include "cmd/sched/timehist.h"

enum {
	MS_WIDTH = 11,
	RULE_WIDTH = 117,
};

static void put_titles(struct xp_timehist *timehist)
{
	static const struct layout {
		const char *name, *titles, *last_unit;
	} runs = { "Runtime",
		   " sched-in    run-time     min-run     avg-run     max-run  stddev  migrations",
		   "       %" },
	  waits = { "Wait-time",
		    " sched-in    run-time       sleep      iowait     preempt       delay",
		    "      (msec)" },
	  idle = { "Idle-time",
		   "sched-out   idle-time    min-idle    avg-idle    max-idle  stddev  migrations",
		   "       %" };
	const struct layout *layout = timehist->only_idle     ? &idle
				      : timehist->shows_state ? &waits
							      : &runs;

	xp_buf_printf(&timehist->out, "\n%s summary\n%*s  parent  %s\n", layout->name,
		      XP_TIMEHIST_NAME_WIDTH, "comm", layout->titles);
	xp_buf_printf(&timehist->out,
		      "%*s            (count)      (msec)      (msec)      (msec)      (msec)%s\n",
		      XP_TIMEHIST_NAME_WIDTH, "", layout->last_unit);
	xp_buf_repeat(&timehist->out, '-', RULE_WIDTH);
	xp_buf_puts(&timehist->out, "\n");
}

static void put_times(struct xp_buf *out, const uint64_t *times, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		xp_buf_puts(out, " ");
		xp_timehist_put_ms(out, times[i], MS_WIDTH);
	}
}

static void put_task(struct xp_timehist *timehist, const struct xp_sched_task *task,
		     const struct xp_task_runs *runs)
{
	const struct xp_distribution *all = &runs->lengths;
	const uint64_t lengths[] = { all->total, all->min, all->total / XP_MAX(all->count, 1),
				     all->max };
	const uint64_t waits[] = { all->total, runs->sleep, runs->iowait, runs->preempted,
				   runs->delay };
	XP_AUTO_BUF struct xp_buf name = { 0 };
	const size_t width = xp_timehist_put_task(&name, task);
	struct xp_buf *out = &timehist->out;

	xp_buf_repeat(out, ' ', XP_TIMEHIST_NAME_WIDTH - XP_MIN(width, XP_TIMEHIST_NAME_WIDTH));
	xp_buf_printf(out, "%s %7" PRId32 " %10" PRIu64, name.data, (int32_t)task->parent,
		      runs->count);
	if (timehist->shows_state && !timehist->only_idle) {
		put_times(out, waits, XP_ARRAY_SIZE(waits));
	} else {
		put_times(out, lengths, XP_ARRAY_SIZE(lengths));
		xp_buf_printf(out, " %7.2f %11" PRIu64, xp_mean_error_percent(&runs->mean),
			      runs->migrations);
	}
	xp_buf_puts(out, "\n");
}

const struct xp_task_runs *xp_timehist_idle_runs(struct xp_timehist *timehist, uint32_t cpu)
{
	static const struct xp_task_runs none;
	const struct xp_sched_cpu *state = &timehist->reading.sched.cpus.items[cpu];

	if (!(state->current || state->idle) || !xp_sched_chooses_cpu(&timehist->reading, cpu) ||
	    (xp_timehist_filters_tasks(timehist) && !timehist->only_idle))
		return NULL;
	return state->idle ? xp_sched_runs_of(&timehist->runs, state->idle) : &none;
}

/* Returns how often the idle tasks were switched out. */
static uint64_t put_idle_times(struct xp_timehist *timehist)
{
	struct xp_buf *out = &timehist->out;
	const char *title = "\nIdle stats:\n";
	uint64_t switches = 0;

	for (uint32_t cpu = 0; cpu < timehist->reading.sched.cpus.count; cpu++) {
		const struct xp_task_runs *idle = xp_timehist_idle_runs(timehist, cpu);

		if (!idle)
			continue;
		switches += idle->count;
		xp_buf_printf(out, "%s    CPU %2" PRIu32 " idle for", XP_TAKE(title) ?: "", cpu);
		xp_timehist_put_ms(out, idle->lengths.total, MS_WIDTH);
		xp_buf_printf(out, "  msec  (%6.2f%%)\n",
			      100 * (double)idle->lengths.total /
				      (double)XP_MAX(timehist->elapsed, 1));
	}
	return switches;
}

static void put_idle_stacks(struct xp_timehist *timehist)
{
	struct xp_buf *out = &timehist->out;
	uint32_t cpu = XP_NO_ID;

	XP_VEC_FOREACH(idle, &timehist->runs.idle_stacks) {
		if (cpu == XP_NO_ID)
			xp_buf_puts(out, "\nIdle stats by callchain:");
		if (cpu != idle->cpu)
			xp_buf_printf(out,
				      "\n  CPU %2" PRIu32
				      ":\n  Idle time (msec)     Count  Callchains\n",
				      idle->cpu);
		cpu = idle->cpu;
		xp_timehist_put_ms(out, idle->ns, strlen("  Idle time (msec)"));
		xp_buf_printf(out, " %9" PRIu64 "  %s\n", idle->count,
			      xp_strpool_text(&timehist->stacks, idle->stack));
	}
}

void xp_timehist_summary(struct xp_timehist *timehist)
{
	struct xp_buf *out = &timehist->out;
	uint64_t tasks = 0, switches = 0, ns = 0;

	put_titles(timehist);
	XP_VEC_FOREACH(task, &timehist->reading.sched.tasks) {
		const struct xp_task_runs *runs = xp_sched_runs_of(&timehist->runs, *task);

		if (!(*task)->tid || !runs->count)
			continue;
		put_task(timehist, *task, runs);
		tasks++;
		switches += runs->count;
		ns += runs->lengths.total;
	}
	switches += put_idle_times(timehist);
	put_idle_stacks(timehist);
	xp_buf_printf(out, "\n    Total number of unique tasks: %" PRIu64 "\n", tasks);
	xp_buf_printf(out, "Total number of context switches: %" PRIu64 "\n", switches);
	xp_buf_printf(out, "%32s: ",
		      timehist->only_idle ? "Total idle time (msec)" : "Total run time (msec)");
	xp_timehist_put_ms(out, ns, strlen("0.000"));
	xp_buf_puts(out, "\n    Total scheduling time (msec): ");
	xp_timehist_put_ms(out, timehist->elapsed, strlen("0.000"));
	xp_buf_printf(out, "  (x %zu)\n",
		      timehist->reading.cpu_list
			      ? timehist->reading.cpus.count
			      : XP_MAX(timehist->reading.input.recording->env.cpus_online,
				       timehist->reading.sched.cpus.count));
}
