#include "sleepers.h"

#include <fcntl.h>
#include <unistd.h>

#include "xperf/arch/arch.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/system/cgroups.h"

/* /proc gives two registers. This is neither code nor a frame, so unwinding stops at the others. */
#define UNKNOWN_REGISTER 1

struct named_frame {
	const char *name;
	uint64_t offset;
};

/* One thread, until the kernel's functions have their addresses. */
struct sighting {
	XP_VEC(struct named_frame) kernel_frames;
	uint64_t sp, pc; /* 0 for a kernel thread, or where they may not be read */
	struct xp_buf stack;
	uint64_t cgroup;
};

struct survey {
	const struct xp_recorded_event *event;
	struct xp_strpool names;
	const struct xp_kernel_functions *functions;
	struct xp_cgroups cgroups;
};

bool xp_sleeper_read_state(struct xp_sleeper *sleeper)
{
	/* Counted from the end of the name. */
	enum {
		STATE_FIELD = 1,
		CPU_FIELD = 37
	};
	XP_AUTO_FREE char *status = xp_task_file(sleeper->task, "stat");
	XP_AUTO_STRINGS struct xp_strings fields = { 0 };

	xp_strings_split(&fields, strrchr(status, ')') ?: "", ' ');
	if (fields.count <= CPU_FIELD || strpbrk(fields.items[STATE_FIELD], "ZX"))
		return false;
	sleeper->runnable = *fields.items[STATE_FIELD] == 'R';
	sleeper->cpu = (uint32_t)strtoul(fields.items[CPU_FIELD], NULL, 10);
	return true;
}

/* Lines such as "[<0>] do_select+0x78b/0x830". Only root may read them; wchan is their first. */
static void read_kernel_frames(struct survey *survey, struct xp_task task,
			       struct sighting *sighting)
{
	XP_AUTO_FREE char *stack = xp_task_file(task, "stack");

	for (char *rest = stack, *line; (line = strsep(&rest, "\n"));) {
		char *name = strchr(line, ' '), *plus = name ? strchr(name, '+') : NULL;

		if (!plus)
			continue;
		*plus = '\0';
		xp_vec_push(&sighting->kernel_frames, { xp_strpool_copy(&survey->names, name + 1),
							strtoull(plus + 1, NULL, 16) });
	}
	if (sighting->kernel_frames.count)
		return;

	XP_AUTO_FREE char *function = xp_task_file(task, "wchan");

	if (*function && strcmp(function, "0") != 0)
		xp_vec_push(&sighting->kernel_frames,
			    { xp_strpool_copy(&survey->names, function), 1 });
}

/* The line ends with the stack pointer and the program counter, or is "running". */
static void read_registers(struct xp_task task, struct sighting *sighting)
{
	XP_AUTO_FREE char *line = xp_task_file(task, "syscall");
	XP_AUTO_STRINGS struct xp_strings words = { 0 };

	xp_strings_split(&words, xp_trim(line), ' ');
	if (words.count < 3 || !xp_parse_u64(words.items[words.count - 2], &sighting->sp) ||
	    !xp_parse_u64(words.items[words.count - 1], &sighting->pc))
		sighting->pc = 0;
}

static void copy_stack(struct xp_task task, size_t size, struct sighting *sighting)
{
	XP_AUTO_FREE char *path = xp_format("/proc/%d/task/%d/mem", task.pid, task.tid);
	XP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	void *copy = xp_buf_reserve(&sighting->stack, size);
	const ssize_t copied = fd < 0 ? 0 : pread(fd, copy, size, (off_t)sighting->sp);

	xp_buf_resize(&sighting->stack, copied > 0 ? (size_t)copied & ~(sizeof(uint64_t) - 1) : 0);
}

static uint64_t read_cgroup(const struct xp_cgroups *cgroups, struct xp_task task)
{
	XP_AUTO_FREE char *path = xp_cgroup_of_task(cgroups, task);
	const struct xp_cgroup *cgroup = path ? xp_cgroups_find_path(cgroups, path) : NULL;

	return cgroup ? cgroup->id : 0;
}

static void sight(struct survey *survey, const struct xp_sleeper *sleeper,
		  struct sighting *sighting)
{
	/* What the kernel leaves of a record for the copy depends on the rest; this always fits. */
	static const size_t largest_copy = 60000;
	const struct xp_attr *attr = &survey->event->attr;

	if (survey->cgroups.tree.count)
		sighting->cgroup = read_cgroup(&survey->cgroups, sleeper->task);
	if (sleeper->runnable)
		return;
	read_kernel_frames(survey, sleeper->task, sighting);
	if (!attr->sample_stack_user)
		return;
	read_registers(sleeper->task, sighting);
	if (sighting->pc)
		copy_stack(sleeper->task, XP_MIN(attr->sample_stack_user, largest_copy), sighting);
}

static size_t fill_registers(uint64_t mask, const struct sighting *sighting, uint64_t *values)
{
	const struct xp_register_layout *layout = xp_arch_host()->registers;
	size_t count = 0;

	for (unsigned int bit = 0; layout && bit < layout->count; bit++) {
		const int8_t number = layout->dwarf_numbers[bit];

		if (mask >> bit & 1)
			values[count++] = number == (int8_t)layout->pc	 ? sighting->pc
					  : number == (int8_t)layout->sp ? sighting->sp
									 : UNKNOWN_REGISTER;
	}
	return count;
}

static void encode(const struct survey *survey, const struct sighting *sighting,
		   struct xp_sleeper *sleeper)
{
	const struct xp_attr *attr = &survey->event->attr;
	XP_AUTO_VEC XP_VEC(uint64_t) chain = { 0 };
	uint64_t registers[64];
	struct xp_sample sample = { .head = { .cpumode = PERF_RECORD_MISC_KERNEL },
				    .cgroup = sighting->cgroup };

	XP_VEC_FOREACH(frame, &sighting->kernel_frames) {
		const struct xp_kernel_function function =
			xp_kernel_function_named(survey->functions, frame->name);
		/* An offset into a namesake could lie past this function's end. */
		const uint64_t address = function.start + (function.ambiguous ? 1 : frame->offset);

		if (!function.start)
			break;
		/* All are return addresses, and readers take the first as it is. */
		if (!chain.count) {
			sample.head.ip = address - 1;
			xp_vec_push(&chain, PERF_CONTEXT_KERNEL);
		}
		xp_vec_push(&chain, chain.count == 1 ? sample.head.ip : address);
	}
	if (attr->exclude_callchain_kernel)
		chain.count = 0;
	if (sighting->pc) {
		if (!sample.head.ip) {
			sample.head.ip = sighting->pc;
			sample.head.cpumode = PERF_RECORD_MISC_USER;
		}
		/* /proc does not say, but a 64-bit process has its stack or its libc far higher. */
		const bool is_32_bit = (sighting->pc | sighting->sp) <= UINT32_MAX;

		sample.user_registers = (struct xp_sample_registers){
			is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
			{ registers, fill_registers(attr->sample_regs_user, sighting, registers) }
		};
		sample.user_stack = (struct xp_bytes){ (const uint8_t *)sighting->stack.data,
						       sighting->stack.size };
	}
	sample.callchain = (struct xp_words){ chain.items, chain.count };
	xp_sample_encode(&sleeper->sample, &survey->event->plan, &sample);
}

void xp_tasks_keep_cgroup(struct xp_tasks *tasks, const char *cgroup)
{
	XP_AUTO(xp_cgroups_deinit) struct xp_cgroups cgroups = { 0 };
	const bool mounted = xp_succeeded(xp_cgroups_init(&cgroups));
	size_t kept = 0;

	XP_VEC_FOREACH(task, tasks) {
		XP_AUTO_FREE char *path = mounted ? xp_cgroup_of_task(&cgroups, *task) : NULL;

		if (path && xp_cgroup_contains(&cgroups, cgroup, path))
			tasks->items[kept++] = *task;
	}
	tasks->count = kept;
}

void xp_sleepers_read(const struct xp_tasks *tasks, const struct xp_recorded_event *event,
		      struct xp_kernel_functions *functions, struct xp_sleepers *out)
{
	XP_AUTO_VEC XP_VEC(struct sighting) sightings = { 0 };
	struct survey survey = { .event = event, .functions = functions };

	if (event->attr.sample_type & PERF_SAMPLE_CGROUP && tasks->count)
		xp_error_destroy(xp_cgroups_init(&survey.cgroups)
					 ?: xp_cgroups_read(&survey.cgroups, NULL));
	XP_VEC_FOREACH(task, tasks) {
		struct xp_sleeper sleeper = { .task = *task };

		if (!xp_sleeper_read_state(&sleeper))
			continue;
		sight(&survey, &sleeper, xp_vec_add(&sightings));
		sleeper.seen = xp_clock_ns(event->attr.clockid);
		xp_vec_push(out, sleeper);
	}
	if (survey.names.texts.count)
		xp_kernel_functions_read(functions);
	XP_VEC_FOREACH(sighting, &sightings) {
		encode(&survey, sighting, &out->items[sighting - sightings.items]);
		xp_vec_deinit(&sighting->kernel_frames);
		xp_buf_deinit(&sighting->stack);
	}
	xp_strpool_deinit(&survey.names);
	xp_cgroups_deinit(&survey.cgroups);
}
