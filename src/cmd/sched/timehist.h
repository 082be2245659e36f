/* `xperf sched timehist`: its options, and what it keeps while it reads. */
#pragma once

#include "cmd/sched/reading.h"
#include "xperf/analysis/sched_runs.h"
#include "xperf/analysis/visitor.h"
#include "xperf/system/ids.h"

/* What -I knows of the task that left a CPU idle. */
struct xp_idle_cause {
	const struct xp_sched_task *task;
	uint32_t stack; /* in `stacks`; XP_NOT_FOUND without one */
};

struct xp_timehist {
	struct xp_sched_reading reading;
	struct xp_ids pids, tids;
	const char *priority_list;
	int max_stack;
	bool only_summary, with_summary, only_idle;
	bool shows_chains, shows_wakeups, shows_migrations, shows_next, shows_cpus, shows_state;
	bool shows_priority, shows_pre_migration;

	struct xp_cpus priorities; /* they are listed as CPUs are */
	struct xp_visitor_options visitor_options;
	struct xp_visitor visitor;
	uint32_t cpu_count;
	struct xp_buf out;   /* what has yet to be written */
	struct xp_buf stack; /* of the current switch, as text or as the elements of a JSON array */

	struct xp_sched_runs runs;
	uint64_t first_time,
		elapsed; /* from the first switch to the last, within the chosen times */
	XP_VEC(struct xp_idle_cause) idle_causes; /* by CPU */
	struct xp_strpool stacks;
};

/* Whether its filters leave out tasks, so that the idle time of a CPU is not known. */
static inline bool xp_timehist_filters_tasks(const struct xp_timehist *timehist)
{
	return timehist->pids.count || timehist->tids.count || timehist->priority_list;
}

/* These append to `out`. `run` is the part of a switch's run that counts, or XP_UNTIMED. */

/* lines.c */
#define XP_TIMEHIST_NAME_WIDTH 30
void xp_timehist_header(struct xp_timehist *timehist);
void xp_timehist_line(struct xp_timehist *timehist, const struct xp_sched_event *event,
		      uint64_t run);
/* As "name[tid/pid]". Returns the columns that it takes. */
size_t xp_timehist_put_task(struct xp_buf *out, const struct xp_sched_task *task);
/* Milliseconds with three decimals, filled up on the left. XP_UNTIMED is 0, as in perf. */
void xp_timehist_put_ms(struct xp_buf *out, uint64_t ns, size_t width);

/* json.c */
void xp_timehist_json_line(struct xp_timehist *timehist, const struct xp_sched_event *event,
			   uint64_t run);
void xp_timehist_json_summary(struct xp_timehist *timehist);

/* summary.c */
void xp_timehist_summary(struct xp_timehist *timehist);
/* Its idle task's runs; NULL unless the filters choose the CPU and a switch happened on it. */
const struct xp_task_runs *xp_timehist_idle_runs(struct xp_timehist *timehist, uint32_t cpu);
