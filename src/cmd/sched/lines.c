/* The events of `timehist` in perf's layout. There are millions, so these lines avoid printf. */
#include <inttypes.h>

#include "cmd/sched/timehist.h"
#include "output/escape.h"
#include "xperf/base/digits.h"

enum {
	TIME_WIDTH = 15,
	MS_WIDTH = 10,
	PRIORITY_WIDTH = 8,
};

size_t xp_timehist_put_task(struct xp_buf *out, const struct xp_sched_task *task)
{
	const size_t start = out->size;

	if (!task->tid) {
		xp_buf_puts(out, "<idle>");
		return out->size - start;
	}
	xp_escape_terminal(out, *task->comm ? task->comm : "[unknown]");
	xp_buf_puts(out, "[");
	xp_put_unsigned(out, task->tid, 0, ' ');
	if (task->pid != task->tid && task->pid != XP_NO_ID) {
		xp_buf_puts(out, "/");
		xp_put_unsigned(out, task->pid, 0, ' ');
	}
	xp_buf_puts(out, "]");
	return xp_text_width(out->data + start);
}

void xp_timehist_put_ms(struct xp_buf *out, uint64_t ns, size_t width)
{
	const uint64_t us = ns == XP_UNTIMED ? 0 : ns / XP_NS_PER_US;

	xp_put_unsigned(out, us / 1000, width - strlen(".000"), ' ');
	xp_buf_puts(out, ".");
	xp_put_unsigned(out, us % 1000, 3, '0');
}

static void pad(struct xp_buf *out, size_t used, size_t width)
{
	xp_buf_repeat(out, ' ', width - XP_MIN(used, width));
}

struct title {
	bool shown;
	int width; /* negative for one on the left */
	const char *text, *unit;
};

void xp_timehist_header(struct xp_timehist *timehist)
{
	struct xp_buf *out = &timehist->out;
	XP_AUTO_BUF struct xp_buf cpus = { 0 };

	for (uint32_t cpu = 0; cpu < timehist->cpu_count; cpu++)
		xp_put_hex(&cpus, cpu % 16, 1, ' ');

	const struct title titles[] = {
		{ timehist->shows_cpus, (int)cpus.size, xp_buf_text(&cpus), "" },
		{ true, -XP_TIMEHIST_NAME_WIDTH, "task name", "[tid/pid]" },
		{ timehist->shows_priority, -PRIORITY_WIDTH, "prio", "" },
		{ true, MS_WIDTH - 1, "wait time", "(msec)" },
		{ true, MS_WIDTH - 1, "sch delay", "(msec)" },
		{ true, MS_WIDTH - 1, "run time", "(msec)" },
		{ timehist->shows_pre_migration, MS_WIDTH - 1, "pre-mig", "(msec)" },
		{ timehist->shows_state, (int)strlen("state"), "state", "" },
	};
	static const char *const starts[] = { "           time    cpu", "                      ",
					      "--------------- ------" };

	for (size_t line = 0; line < XP_ARRAY_SIZE(starts); line++) {
		xp_buf_puts(out, starts[line]);
		for (const struct title *title = titles; title < titles + XP_ARRAY_SIZE(titles);
		     title++) {
			if (!title->shown)
				continue;
			xp_buf_puts(out, "  ");
			if (line == 2)
				xp_buf_repeat(out, '-', (size_t)abs(title->width));
			else
				xp_buf_printf(out, "%*s", title->width,
					      line ? title->unit : title->text);
		}
		xp_trim_padding(out);
		xp_buf_puts(out, "\n");
	}
}

/* Up to the end of the task's name. */
static void put_lead(struct xp_timehist *timehist, const struct xp_sched_event *event,
		     const struct xp_sched_task *task, char mark)
{
	struct xp_buf *out = &timehist->out;

	xp_buf_puts(out, " [");
	xp_put_unsigned(out, event->cpu, 4, '0');
	xp_buf_puts(out, "]  ");
	if (timehist->shows_cpus) {
		xp_buf_repeat(out, ' ', event->cpu);
		xp_buf_repeat(out, mark, 1);
		pad(out, event->cpu + 1, timehist->cpu_count);
		xp_buf_puts(out, "  ");
	}
	pad(out, xp_timehist_put_task(out, task), XP_TIMEHIST_NAME_WIDTH);
}

/* "120->98" where it changed during the run. */
static void put_priority(const struct xp_sched_event *event, struct xp_buf *out)
{
	const size_t start = out->size;

	if (event->arrival.time != XP_UNTIMED && event->arrival.priority != event->priority)
		xp_buf_printf(out, "%" PRId32 "->", event->arrival.priority);
	xp_put_signed(out, event->priority, 0, ' ');
	pad(out, out->size - start, PRIORITY_WIDTH);
}

static void put_switch(struct xp_timehist *timehist, const struct xp_sched_event *event,
		       uint64_t run)
{
	const uint64_t times[] = { event->arrival.wait, event->arrival.delay, run,
				   event->arrival.until_migration };
	struct xp_buf *out = &timehist->out;

	put_lead(timehist, event, event->task, event->task->tid ? 's' : 'i');
	if (timehist->shows_priority) {
		xp_buf_puts(out, "  ");
		put_priority(event, out);
	}
	for (size_t i = 0; i < XP_ARRAY_SIZE(times) - !timehist->shows_pre_migration; i++) {
		xp_buf_puts(out, " ");
		xp_timehist_put_ms(out, times[i], MS_WIDTH);
	}
	if (timehist->shows_state) {
		xp_buf_puts(out, "      ");
		xp_buf_append(out, event->task->tid ? &event->state : "I", 1);
	}
	if (timehist->shows_next) {
		const size_t start = out->size;

		xp_buf_puts(out, "  next: ");
		xp_escape_terminal(out, event->other->comm);
		xp_buf_puts(out, "[");
		xp_put_unsigned(out, event->other->tid, 0, ' ');
		xp_buf_puts(out, "]");
		if (timehist->stack.size)
			pad(out, xp_text_width(out->data + start), XP_TIMEHIST_NAME_WIDTH + 2);
	}
	if (timehist->stack.size) {
		xp_buf_puts(out, "    ");
		xp_buf_append(out, timehist->stack.data, timehist->stack.size);
	}
}

static void put_move(struct xp_timehist *timehist, const struct xp_sched_event *event)
{
	const bool migrated = event->kind == XP_SCHED_MIGRATED;
	struct xp_buf *out = &timehist->out;

	put_lead(timehist, event, event->other, migrated ? 'm' : ' ');
	xp_buf_repeat(out, ' ',
		      (3 + timehist->shows_pre_migration) * (size_t)(MS_WIDTH + 1) +
			      (timehist->shows_priority ? PRIORITY_WIDTH + 2 : 0) +
			      (timehist->shows_state ? strlen("  state") : 0));
	xp_buf_puts(out, migrated ? "  migrated: " : "  awakened: ");
	xp_timehist_put_task(out, event->task);
	if (migrated)
		xp_buf_printf(out, " cpu %" PRIu32 " => %" PRIu32, event->from_cpu, event->to_cpu);
}

void xp_timehist_line(struct xp_timehist *timehist, const struct xp_sched_event *event,
		      uint64_t run)
{
	struct xp_buf *out = &timehist->out;

	xp_sched_put_timestamp(out, event->time, TIME_WIDTH);
	if (event->kind == XP_SCHED_SWITCHED)
		put_switch(timehist, event, run);
	else if (event->kind == XP_SCHED_LOST)
		xp_buf_printf(out, " lost %" PRIu64 " events on cpu %" PRId32, event->amount,
			      (int32_t)event->cpu);
	else
		put_move(timehist, event);
	xp_buf_puts(out, "\n");
}
