#include "xperf/system/root.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"

#ifdef SYS_openat2
#include <linux/openat2.h>
#endif

#define DIRECTORY_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

/* Under /proc/PID/root, a link such as /tmp -> /var/tmp would lead out to our own /var/tmp. */
int xp_open_tmp_of(pid_t pid)
{
	XP_AUTO_FREE char *path = xp_format("/proc/%d/root", pid);
	XP_AUTO_CLOSE int root = open(path, DIRECTORY_FLAGS);

	if (root < 0)
		return -1;
#ifdef SYS_openat2
	const struct open_how how = { .flags = DIRECTORY_FLAGS, .resolve = RESOLVE_IN_ROOT };
	const int tmp = (int)syscall(SYS_openat2, root, "tmp", &how, sizeof(how));

	if (tmp >= 0)
		return tmp;
#endif
	return openat(root, "tmp", DIRECTORY_FLAGS);
}
