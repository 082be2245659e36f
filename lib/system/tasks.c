/* What /proc says about threads. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/system/target.h"

static bool parse_id(const char *name, pid_t *id)
{
	uint64_t number;

	if (!xp_parse_u64(name, &number) || number > INT32_MAX)
		return false;
	*id = (pid_t)number;
	return true;
}

struct xp_error *xp_tasks_of_process(pid_t pid, struct xp_tasks *tasks)
{
	XP_AUTO_FREE char *directory = xp_format("/proc/%d/task", pid);
	XP_AUTO_STRINGS struct xp_strings names = { 0 };
	XP_AUTO_ERROR struct xp_error *error = xp_list_directory(directory, &names);

	if (error && error->code != ENOENT && error->code != ESRCH)
		return XP_TAKE(error);
	if (!names.count)
		return xp_error_os(ESRCH, "process %d", pid);
	XP_VEC_FOREACH(name, &names) {
		struct xp_task task = { .pid = pid };

		if (parse_id(*name, &task.tid))
			xp_vec_push(tasks, task);
	}
	return NULL;
}

struct xp_error *xp_tasks_all(struct xp_tasks *tasks)
{
	XP_AUTO_STRINGS struct xp_strings names = { 0 };

	XP_TRY(xp_list_directory("/proc", &names));
	XP_VEC_FOREACH(name, &names) {
		pid_t pid;

		/* Processes end meanwhile, and hidepid closes those of other users. */
		if (parse_id(*name, &pid))
			xp_error_destroy(xp_tasks_of_process(pid, tasks));
	}
	return NULL;
}

char *xp_task_file(struct xp_task task, const char *name)
{
	XP_AUTO_FREE char *path = xp_format("/proc/%d/task/%d/%s", task.pid, task.tid, name);
	XP_AUTO_BUF struct xp_buf text = { 0 };

	return xp_succeeded(xp_read_file(path, 1 << 20, &text)) ? xp_buf_take(&text)
								: xp_strdup("");
}

/* Only the line end goes: a name may start or end with blanks. */
char *xp_task_name(struct xp_task task)
{
	XP_AUTO_FREE char *line = xp_task_file(task, "comm");

	return *line ? xp_strndup(line, strlen(line) - 1) : NULL;
}

/* Signal 0 sends nothing. */
bool xp_task_is_gone(struct xp_task task)
{
	return syscall(SYS_tgkill, task.pid, task.tid, 0) && errno == ESRCH;
}

bool xp_task_is_foreign(pid_t tid)
{
	XP_AUTO_FREE char *link = xp_format("/proc/%d/ns/pid", tid);
	char text[1];

	/* Reading this link takes the same right as measuring the thread. */
	return readlink(link, text, sizeof(text)) < 0 && (errno == EACCES || errno == EPERM);
}

bool xp_task_status(pid_t tid, const char *key, uint64_t *value)
{
	XP_AUTO_FREE char *status = xp_task_file((struct xp_task){ tid, tid }, "status");
	XP_AUTO_FREE char *label = xp_format("\n%s:", key);
	const char *line = strstr(status, label);

	if (line)
		*value = strtoull(line + strlen(label), NULL, 10);
	return line;
}

bool xp_task_is_alive(struct xp_task task)
{
	XP_AUTO_FREE char *stat = xp_task_file(task, "stat");
	const char *after_name = strrchr(stat, ')');

	return after_name && !xp_skip_prefix(after_name, ") Z") &&
	       !xp_skip_prefix(after_name, ") X");
}
