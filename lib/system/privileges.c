#include "xperf/system/privileges.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "xperf/base/io.h"

/* The kernel gives its first user namespace this fixed inode number. */
#define INITIAL_USER_NAMESPACE 0xEFFFFFFDU

static bool holds(cap_t capabilities, cap_value_t capability)
{
	cap_flag_value_t value;

	return !cap_get_flag(capabilities, capability, CAP_EFFECTIVE, &value) && value == CAP_SET;
}

static void read_capabilities(struct xp_privileges *privileges)
{
	cap_t capabilities = cap_get_proc();

	if (!capabilities)
		return;
	privileges->sys_admin = holds(capabilities, CAP_SYS_ADMIN);
	privileges->perfmon = privileges->sys_admin || holds(capabilities, CAP_PERFMON);
	privileges->sys_ptrace = holds(capabilities, CAP_SYS_PTRACE);
	cap_free(capabilities);
}

static uint64_t read_setting(const char *name)
{
	int64_t value;

	if (!xp_read_attribute_i64(&value, "/proc/sys/kernel/perf_event_%s", name) || value < 0)
		return 0;
	return (uint64_t)value;
}

void xp_privileges_read(struct xp_privileges *privileges)
{
	int64_t paranoid = XP_ACCESS_USER;
	struct rlimit memlock = { 0 }, descriptors = { 0 };
	struct stat namespace;
	const bool has_perf_events =
		xp_read_attribute_i64(&paranoid, "/proc/sys/kernel/perf_event_paranoid");

	getrlimit(RLIMIT_MEMLOCK, &memlock);
	getrlimit(RLIMIT_NOFILE, &descriptors);
	*privileges = (struct xp_privileges){
		.has_perf_events = has_perf_events,
		.paranoid = (int)paranoid,
		.in_user_namespace = !stat("/proc/self/ns/user", &namespace) &&
				     namespace.st_ino != INITIAL_USER_NAMESPACE,
		.seccomp = prctl(PR_GET_SECCOMP) > 0,
		.perf_mlock_kb = read_setting("mlock_kb"),
		.memlock_bytes = memlock.rlim_cur == RLIM_INFINITY ? UINT64_MAX : memlock.rlim_cur,
		.descriptors = descriptors.rlim_max,
		.max_sample_rate = read_setting("max_sample_rate"),
		.max_stack = read_setting("max_stack"),
	};
	if (!privileges->in_user_namespace)
		read_capabilities(privileges);
}

bool xp_privileges_allow(const struct xp_privileges *privileges, enum xp_access access)
{
	return privileges->perfmon || privileges->paranoid <= (int)access;
}

char *xp_privileges_remedy(const struct xp_privileges *privileges, enum xp_access access)
{
	XP_AUTO_FREE char *sysctl = xp_format("sudo sysctl kernel.perf_event_paranoid=%d", access);

	if (privileges->in_user_namespace)
		return xp_format("capabilities do not count in a user namespace; on the host: %s",
				 sysctl);
	/* Levels above 2 are distributions' additions, and some of them ignore CAP_PERFMON. */
	return xp_format("run with %s (as root), or: %s",
			 privileges->paranoid > XP_ACCESS_USER ? "CAP_SYS_ADMIN" : "CAP_PERFMON",
			 sysctl);
}

bool xp_raise_descriptor_limit(void)
{
	const int saved = errno;
	struct rlimit limit;
	const bool raised =
		!getrlimit(RLIMIT_NOFILE, &limit) && limit.rlim_cur < limit.rlim_max &&
		!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });

	errno = saved;
	return raised;
}

int xp_open_raising_limit(const char *path, int flags)
{
	const int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0 && errno == EMFILE && xp_raise_descriptor_limit())
		return open(path, flags | O_CLOEXEC);
	return fd;
}

bool xp_in_pid_namespace(void)
{
	/* The kernel gives the first one this fixed number. */
	static const ino_t first = 0xeffffffc;
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != first;
}
