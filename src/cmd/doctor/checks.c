#include "cmd/doctor/checks.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/libraries.h"
#include "xperf/base/io.h"
#include "xperf/count/open.h"
#include "xperf/event/mem_time.h"
#include "xperf/event/vendor.h"
#include "xperf/system/cgroups.h"
#include "xperf/system/sysfs.h"

enum {
	USUAL_RING_KIB = 512,
	USUAL_SAMPLE_RATE = 4000,
	HIGHEST_PRECISION = 3,
};

struct checkup {
	const struct xp_privileges *privileges;
	struct xp_finding finding;
};

/* An error is the verdict "no". Otherwise the check has filled in the finding. */
typedef struct xp_error *check(struct checkup *checkup);

static XP_PRINTF(2) struct xp_error *found(struct checkup *checkup, const char *format, ...)
{
	checkup->finding.detail = XP_FORMAT_ARGUMENTS(format);
	return NULL;
}

static void limit(struct checkup *checkup, const char *remedy)
{
	checkup->finding.verdict = XP_VERDICT_LIMITED;
	checkup->finding.remedy = xp_strdup(remedy);
}

static struct xp_open_request on_self(const char *name, struct xp_attr *attr)
{
	attr->disabled = 1;
	return (struct xp_open_request){ .attr = attr, .name = name, .cpu = -1, .group_fd = -1 };
}

static struct xp_open_request on_first_cpu(const char *name, struct xp_attr *attr)
{
	XP_AUTO_VEC struct xp_cpus online = xp_cpus_online();
	struct xp_open_request request = on_self(name, attr);

	request.pid = -1;
	request.cpu = online.items[0];
	return request;
}

static struct xp_error *try_event(struct xp_open_request request)
{
	struct xp_open_result result;

	XP_TRY(xp_event_open(&request, NULL, &result));
	xp_close(&result.fd);
	return NULL;
}

/* The first path below the sysfs root that matches, to be freed; or NULL. */
static char *find_in_sysfs(const char *pattern)
{
	XP_AUTO_FREE char *absolute = xp_format("%s/%s", xp_sysfs_root(), pattern);
	glob_t matches = { 0 };
	char *first =
		glob(absolute, GLOB_BRACE, NULL, &matches) ? NULL : xp_strdup(matches.gl_pathv[0]);

	globfree(&matches);
	return first;
}

static bool sysfs_has(const char *pattern)
{
	XP_AUTO_FREE char *path = find_in_sysfs(pattern);

	return path;
}

static struct xp_error *check_counting(struct checkup *checkup)
{
	struct xp_attr attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK };

	XP_TRY(try_event(on_self("task-clock", &attr)));
	return found(checkup, checkup->privileges->perfmon || checkup->privileges->sys_ptrace
				      ? "workloads, and the processes of any user"
				      : "workloads, and your own processes");
}

static struct xp_error *check_kernel(struct checkup *checkup)
{
	struct xp_attr attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK };
	struct xp_open_request request = on_self("task-clock", &attr);

	request.levels_chosen = true;
	XP_TRY(try_event(request));
	return found(checkup, "counts and samples include the kernel");
}

static struct xp_error *check_cpus(struct checkup *checkup)
{
	struct xp_attr attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK };

	XP_TRY(try_event(on_first_cpu("cpu-clock", &attr)));
	return found(checkup, "-a and -C");
}

static struct xp_error *check_cgroups(struct checkup *checkup)
{
	XP_AUTO(xp_cgroups_deinit) struct xp_cgroups cgroups = { 0 };
	XP_AUTO_CLOSE int fd = -1;
	struct xp_attr attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK };
	struct xp_open_request request = on_first_cpu("cpu-clock", &attr);

	XP_TRY(xp_cgroups_init(&cgroups));
	XP_TRY(xp_cgroups_open(&cgroups, "/", &fd));
	request.pid = fd;
	request.flags = PERF_FLAG_PID_CGROUP;
	XP_TRY(try_event(request));
	return found(checkup, "version %d, in %s", cgroups.version, cgroups.mount);
}

static struct xp_error *check_sampling(struct checkup *checkup)
{
	const size_t ring_bytes = (size_t)USUAL_RING_KIB * 1024;
	const size_t mapped = ring_bytes + (size_t)getpagesize();
	struct xp_attr attr = { .type = PERF_TYPE_SOFTWARE,
				.config = PERF_COUNT_SW_CPU_CLOCK,
				.sample_period = XP_NS_PER_MS,
				.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN };
	const struct xp_open_request request = on_self("cpu-clock", &attr);
	struct xp_open_result result;

	XP_TRY(xp_event_open(&request, NULL, &result));

	XP_AUTO_CLOSE int fd = result.fd;
	void *ring = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED) {
		XP_AUTO_ERROR struct xp_error *error = xp_ring_refusal(errno, ring_bytes, 1);

		limit(checkup, error->remedy);
		return found(checkup, "too little locked memory for ring buffers of %d KiB",
			     USUAL_RING_KIB);
	}
	munmap(ring, mapped);
	if (checkup->privileges->max_sample_rate < USUAL_SAMPLE_RATE)
		limit(checkup, "sudo sysctl kernel.perf_event_max_sample_rate=100000");
	return found(checkup, "up to %" PRIu64 " Hz, with call chains %" PRIu64 " deep",
		     checkup->privileges->max_sample_rate, checkup->privileges->max_stack);
}

static struct xp_error *check_kernel_names(struct checkup *checkup)
{
	XP_AUTO_CLOSE int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	char lines[4096] = "";

	if (fd < 0 || read(fd, lines, sizeof(lines) - 1) < 0)
		return xp_error_os(errno, "cannot read /proc/kallsyms");
	/* Some symbols are truly at 0, but hidden ones all are. */
	for (const char *line = lines; line; line = strchr(line + 1, '\n'))
		if (strtoull(line, NULL, 16))
			return found(checkup, "from /proc/kallsyms");

	int64_t restriction = 0;
	struct xp_error *error = xp_error_new("/proc/kallsyms hides its addresses");

	if (xp_read_attribute_i64(&restriction, "/proc/sys/kernel/kptr_restrict") &&
	    restriction > 1)
		return xp_error_remedy(error,
				       "sudo sysctl kernel.kptr_restrict=1, and run as root");
	return xp_error_remedy(error, "run with CAP_SYSLOG (as root), or: sudo sysctl%s%s",
			       restriction ? " kernel.kptr_restrict=0" : "",
			       checkup->privileges->paranoid > XP_ACCESS_KERNEL
				       ? " kernel.perf_event_paranoid=1"
				       : "");
}

static struct xp_error *check_hardware(struct checkup *checkup)
{
	struct xp_attr attr = { .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES };
	int64_t watchdog;

	XP_TRY(try_event(on_self("cycles", &attr)));
	if (!xp_read_attribute_i64(&watchdog, "/proc/sys/kernel/nmi_watchdog") || !watchdog)
		return found(checkup, "cycles and the other events of the PMU");
	limit(checkup, "sudo sysctl kernel.nmi_watchdog=0");
	return found(checkup, "the NMI watchdog holds one counter");
}

static struct xp_error *check_precision(struct checkup *checkup)
{
	struct xp_attr attr = { .type = PERF_TYPE_HARDWARE,
				.config = PERF_COUNT_HW_CPU_CYCLES,
				.sample_period = 1000000,
				.precise_ip = HIGHEST_PRECISION,
				.exclude_guest = 1 };
	struct xp_open_request request = on_self("cycles", &attr);

	if (!xp_has_core_pmu())
		return xp_error_new("they need a PMU");
	request.precise_max = true;
	XP_TRY(try_event(request));
	if (!attr.precise_ip)
		return xp_error_new("samples of cycles may land a few instructions late");
	return found(checkup, "up to cycles:%.*s", (int)attr.precise_ip, "ppp");
}

static struct xp_error *check_vendor_events(struct checkup *checkup)
{
	XP_AUTO(xp_pmus_deinit) struct xp_pmus pmus = { 0 };
	XP_AUTO_VEC struct xp_vendor_events events = { 0 };

	if (!xp_has_core_pmu())
		return xp_error_new("they need a PMU");

	struct xp_vendor *vendor = xp_vendor_create(&pmus);

	xp_vendor_list(vendor, NULL, &events);
	xp_vendor_destroy(vendor);
	if (!events.count)
		return xp_error_remedy(xp_error_new("no table knows this CPU"),
				       "xperf tables install");
	return found(checkup, "%zu names", events.count);
}

static struct xp_error *check_memory_sampling(struct checkup *checkup)
{
	static const struct {
		const char *pattern, *name;
	} sources[] = {
		{ "bus/event_source/devices/*/events/mem-loads", "mem-loads" },
		{ "bus/event_source/devices/ibs_op", "AMD IBS" },
		{ "bus/event_source/devices/arm_spe*", "Arm SPE" },
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(sources); i++)
		if (sysfs_has(sources[i].pattern))
			return found(checkup, "the CPU has %s", sources[i].name);
	return xp_error_new("no PMU here has mem-loads, AMD IBS or Arm SPE%s",
			    xp_succeeded(xp_mem_time_check()) ? ", so mem and c2c use mem-time"
							      : "");
}

static struct xp_error *check_tracepoints(struct checkup *checkup)
{
	XP_AUTO_FREE char *directory = NULL;
	XP_AUTO_ERROR struct xp_error *error = xp_tracefs_find_mounted(&directory);
	int64_t id;

	if (!sysfs_has("bus/event_source/devices/tracepoint"))
		return xp_error_new("this kernel was built without CONFIG_EVENT_TRACING");
	if (error && error->code == ENOENT && checkup->privileges->sys_admin &&
	    !getenv("TRACEFS_PATH"))
		return found(checkup, "tracefs will be mounted when it is first needed");
	if (error)
		return XP_TAKE(error);
	if (!xp_read_attribute_i64(&id, "%s/events/sched/sched_switch/id", directory))
		return xp_error_new("%s lacks sched:sched_switch", directory);

	struct xp_attr attr = { .type = PERF_TYPE_TRACEPOINT, .config = (uint64_t)id };

	XP_TRY(try_event(on_self("sched:sched_switch", &attr)));
	return found(checkup, "described in %s", directory);
}

static struct xp_error *check_breakpoints(struct checkup *checkup)
{
	static const uint64_t watched;
	struct xp_attr attr = { .type = PERF_TYPE_BREAKPOINT,
				.bp_type = HW_BREAKPOINT_W,
				.bp_addr = (uintptr_t)&watched,
				.bp_len = sizeof(watched) };

	XP_TRY(try_event(on_self("a breakpoint", &attr)));
	return found(checkup, "mem:ADDRESS");
}

static struct xp_error *check_uprobes(struct checkup *checkup)
{
	if (!sysfs_has("bus/event_source/devices/uprobe"))
		return xp_error_new("this kernel was built without CONFIG_UPROBE_EVENTS");
	if (!checkup->privileges->sys_admin)
		return xp_error_remedy(xp_error_new("they need CAP_SYS_ADMIN"), "run as root");
	return found(checkup, "uprobe:PATH:SYMBOL");
}

static struct xp_error *check_kprobes(struct checkup *checkup)
{
	if (!sysfs_has("bus/event_source/devices/kprobe"))
		return xp_error_new("this kernel was built without CONFIG_KPROBE_EVENTS");
	if (!checkup->privileges->perfmon)
		return xp_error_remedy(xp_error_new("they need CAP_PERFMON"), "run as root");
	return found(checkup, "kprobe:SYMBOL");
}

static struct xp_error *check_resctrl(struct checkup *checkup)
{
	if (sysfs_has("fs/resctrl/mon_data"))
		return found(checkup,
			     "cache occupancy and memory bandwidth: see 'xperf list files'");
	if (sysfs_has("fs/resctrl") && !sysfs_has("fs/resctrl/info"))
		return xp_error_remedy(xp_error_new("resctrl is not mounted"),
				       "sudo mount -t resctrl resctrl /sys/fs/resctrl");
	return xp_error_new("this CPU or kernel has no cache monitoring");
}

static struct xp_error *check_energy(struct checkup *checkup)
{
	XP_AUTO_FREE char *path = find_in_sysfs("class/powercap/*/energy_uj");

	if (!path)
		return xp_error_new("the kernel shows no RAPL counters");
	if (faccessat(AT_FDCWD, path, R_OK, AT_EACCESS))
		return xp_error_remedy(xp_error_os(errno, "cannot read %s", path), "run as root");
	return found(checkup, "-F %s", path);
}

static struct xp_error *check_libraries(struct checkup *checkup)
{
	XP_TRY(xp_libraries_load_all());
	return found(checkup, "all that xperf needs can be loaded");
}

static const struct {
	const char *topic;
	check *run;
	bool needs_events;
} checks[] = {
	{ "counting", check_counting, false },
	{ "sampling", check_sampling, true },
	{ "kernel", check_kernel, true },
	{ "kernel names", check_kernel_names, false },
	{ "whole CPUs", check_cpus, true },
	{ "cgroups", check_cgroups, true },
	{ "hardware events", check_hardware, true },
	{ "precise samples", check_precision, true },
	{ "vendor events", check_vendor_events, true },
	{ "memory samples", check_memory_sampling, true },
	{ "tracepoints", check_tracepoints, true },
	{ "breakpoints", check_breakpoints, true },
	{ "uprobes", check_uprobes, true },
	{ "kprobes", check_kprobes, true },
	{ "resctrl files", check_resctrl, false },
	{ "energy files", check_energy, false },
	{ "libraries", check_libraries, false },
};

void xp_findings_init(struct xp_findings *findings, const struct xp_privileges *privileges)
{
	*findings = (struct xp_findings){ 0 };
	for (size_t i = 0; i < XP_ARRAY_SIZE(checks); i++) {
		const bool hopeless = checks[i].needs_events && findings->count &&
				      findings->items[0].verdict == XP_VERDICT_NO;
		struct checkup checkup = { privileges, { .topic = checks[i].topic } };
		XP_AUTO_ERROR struct xp_error *error =
			hopeless ? xp_error_new("no event can be opened") : checks[i].run(&checkup);

		if (error) {
			checkup.finding.verdict = XP_VERDICT_NO;
			checkup.finding.detail = XP_TAKE(error->message);
			checkup.finding.remedy = XP_TAKE(error->remedy);
		}
		xp_vec_push(findings, checkup.finding);
	}
}

void xp_findings_deinit(struct xp_findings *findings)
{
	XP_VEC_FOREACH(finding, findings) {
		free(finding->detail);
		free(finding->remedy);
	}
	xp_vec_deinit(findings);
}
