#include "attempt.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/event/pmu.h"

/* PERF_COUNT_SW_CGROUP_SWITCHES, which headers before Linux 5.13 lack. */
#define SW_CGROUP_SWITCHES 11

int xp_open_once(const struct xp_open_request *request, struct xp_attr *attr)
{
	int fd;

	do {
		attr->size = xp_attr_size(attr);
		fd = (int)syscall(SYS_perf_event_open, attr, request->pid, request->cpu,
				  request->group_fd, request->flags | PERF_FLAG_FD_CLOEXEC);
	} while (fd < 0 && (errno == EINTR || (errno == EMFILE && xp_raise_descriptor_limit())));
	return fd;
}

bool xp_open_works(const struct xp_open_request *request, struct xp_attr attr)
{
	XP_AUTO_CLOSE int fd = xp_open_once(request, &attr);

	return fd >= 0;
}

struct xp_attr xp_open_plainest_attr(void)
{
	return (struct xp_attr){ .type = PERF_TYPE_SOFTWARE,
				 .config = PERF_COUNT_SW_DUMMY,
				 .disabled = 1,
				 .exclude_kernel = 1,
				 .exclude_hv = 1,
				 .exclude_callchain_kernel = 1 };
}

bool xp_open_is_of_pmu(const struct xp_attr *attr, const char *name)
{
	XP_AUTO(xp_pmus_deinit) struct xp_pmus pmus = { 0 };
	const struct xp_pmu *pmu = xp_pmus_find(&pmus, name);

	return pmu && pmu->type == attr->type;
}

struct xp_pmu *xp_open_ibs_pmu(struct xp_pmus *pmus, const struct xp_attr *attr)
{
	struct xp_pmu *op = xp_pmus_find(pmus, "ibs_op"), *fetch = xp_pmus_find(pmus, "ibs_fetch");
	const bool on_core = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_RAW;

	if (op && (attr->type == op->type || (on_core && attr->precise_ip)))
		return op;
	return fetch && attr->type == fetch->type ? fetch : NULL;
}

bool xp_open_is_kernel_only(const struct xp_open_request *request)
{
	/* These tracepoints fire with the registers of user space. */
	static const char *const user_systems[] = {
		"syscalls:", "uprobes:", "user_events:", "probe_", "sdt_", "uprobe:", "uretprobe:"
	};
	const struct xp_attr *attr = request->attr;

	if (attr->type != PERF_TYPE_TRACEPOINT)
		return xp_attr_is(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
		       xp_attr_is(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS) ||
		       xp_attr_is(attr, PERF_TYPE_SOFTWARE, SW_CGROUP_SWITCHES);
	for (size_t i = 0; i < XP_ARRAY_SIZE(user_systems); i++)
		if (xp_skip_prefix(request->name, user_systems[i]))
			return false;
	return true;
}
