#include <unistd.h>

#include "stopwatch.h"
#include "xperf/base/io.h"

#define PROC_STAT_LIMIT (64 << 20)

/* Words of /proc/PID/stat, counted from the parenthesis after the name. */
enum {
	TASK_USER = 12,
	TASK_SYSTEM,
	CHILDREN_USER,
	CHILDREN_SYSTEM
};
/* Words of a CPU's line in /proc/stat. */
enum {
	CPU_USER = 1,
	CPU_NICE,
	CPU_SYSTEM
};

static uint64_t ticks_in_word(const char *line, int word)
{
	for (; word > 0; word--) {
		line += strcspn(line, " ");
		line += strspn(line, " ");
	}
	return strtoull(line, NULL, 10) * (XP_NS_PER_SEC / (uint64_t)sysconf(_SC_CLK_TCK));
}

static bool add_task(struct xp_times *times, struct xp_task task, bool whole_process)
{
	XP_AUTO_FREE char *text =
		whole_process ? xp_read_attribute("/proc/%d/stat", task.pid)
			      : xp_read_attribute("/proc/%d/task/%d/stat", task.pid, task.tid);
	const char *line = text ? strrchr(text, ')') : NULL;

	if (!line)
		return false;
	times->ns[XP_TOOL_USER_TIME] += ticks_in_word(line, TASK_USER);
	times->ns[XP_TOOL_SYSTEM_TIME] += ticks_in_word(line, TASK_SYSTEM);
	if (whole_process) {
		times->ns[XP_TOOL_USER_TIME] += ticks_in_word(line, CHILDREN_USER);
		times->ns[XP_TOOL_SYSTEM_TIME] += ticks_in_word(line, CHILDREN_SYSTEM);
	}
	return true;
}

static bool add_cpus(struct xp_times *times, const struct xp_cpus *cpus)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	if (!xp_succeeded(xp_read_file("/proc/stat", PROC_STAT_LIMIT, &text)))
		return false;
	/* The first line, the sum of all CPUs, follows no line end. */
	for (const char *line = xp_buf_text(&text); (line = strstr(line, "\ncpu"));) {
		line += strlen("\ncpu");
		if (!xp_cpus_contain(cpus, (int)strtol(line, NULL, 10)))
			continue;
		times->ns[XP_TOOL_USER_TIME] +=
			ticks_in_word(line, CPU_USER) + ticks_in_word(line, CPU_NICE);
		times->ns[XP_TOOL_SYSTEM_TIME] += ticks_in_word(line, CPU_SYSTEM);
	}
	return true;
}

bool xp_cpu_times_read(const struct xp_target *target, struct xp_times *times)
{
	const bool processes = target->kind != XP_TARGET_THREADS;
	bool known = true;

	*times = (struct xp_times){ 0 };
	if (target->kind == XP_TARGET_CPUS)
		return add_cpus(times, &target->cpus);
	XP_VEC_FOREACH(task, &target->tasks)
		if (!processes || task == target->tasks.items || task->pid != task[-1].pid)
			known &= add_task(times, *task, processes);
	return known;
}
