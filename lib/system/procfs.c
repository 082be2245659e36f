#include "xperf/system/procfs.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "xperf/base/io.h"

bool xp_proc_is_ours(void)
{
	XP_AUTO_FREE char *status = xp_read_attribute("/proc/self/status");
	/* It lists an id for each namespace from that of /proc inwards. */
	XP_AUTO_FREE char *ids = xp_format("\nNSpid:\t%d\n", getpid());

	return status && (strstr(status, ids) || !strstr(status, "\nNSpid:"));
}

pid_t xp_proc_id(pid_t pid)
{
	if (xp_proc_is_ours())
		return pid;

	XP_AUTO_CLOSE int fd = (int)syscall(SYS_pidfd_open, pid, 0);
	XP_AUTO_FREE char *info = fd < 0 ? NULL : xp_read_attribute("/proc/self/fdinfo/%d", fd);
	const char *line = info ? strstr(info, "\nPid:") : NULL;

	return line ? (pid_t)XP_MAX(strtol(line + strlen("\nPid:"), NULL, 10), 0) : 0;
}

/* "NSpid:\t4021\t7" */
pid_t xp_innermost_pid(pid_t pid)
{
	XP_AUTO_FREE char *status = xp_read_attribute("/proc/%d/status", pid);
	char *line = status ? strstr(status, "\nNSpid:\t") : NULL;

	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
}
