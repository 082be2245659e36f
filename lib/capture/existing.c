#include "existing.h"

#include <errno.h>
#include <sys/mman.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/symbol/bpf.h"
#include "xperf/symbol/kernel.h"
#include "xperf/system/cgroups.h"
#include "xperf/system/maps.h"

#define KERNEL_NAME "[kernel.kallsyms]"
/* By this name, readers know a workload that has not become its program yet. */
#define HELD_WORKLOAD_NAME "perf-exec"

/* Other readers know these only as MMAP records, so their build-ids go into the header. */
static void add_kernel_mapping(struct xp_existing *existing, const char *name,
			       struct xp_mmap_record mapping)
{
	if (mapping.build_id.size)
		xp_recording_add_binary(existing->recording, name, PERF_RECORD_MISC_KERNEL,
					&mapping.build_id);
	mapping.pid = XP_NO_ID;
	mapping.cpumode = PERF_RECORD_MISC_KERNEL;
	mapping.prot = PROT_READ | PROT_EXEC;
	mapping.legacy = true;
	xp_mmap_encode(&existing->records, &mapping, &existing->stamp);
}

static void add_modules(struct xp_existing *existing)
{
	XP_AUTO_VEC struct xp_kernel_modules modules = { 0 };

	xp_kernel_modules_read(&modules);
	XP_VEC_FOREACH(module, &modules) {
		XP_AUTO_FREE char *path = xp_format("[%s]", module->name);
		struct xp_mmap_record mapping = { .start = module->start,
						  .size = module->size,
						  .path = path };

		if (existing->build_ids)
			mapping.build_id = xp_build_id_of_module(module->name);
		add_kernel_mapping(existing, path, mapping);
	}
}

static void add_bpf_programs(struct xp_existing *existing)
{
	XP_AUTO_VEC struct xp_bpf_functions functions = { 0 };

	xp_bpf_functions_read(&functions);
	XP_VEC_FOREACH(function, &functions) {
		const struct xp_ksymbol_record symbol = { .address = function->start,
							  .size = function->size,
							  .type = PERF_RECORD_KSYMBOL_TYPE_BPF,
							  .name = function->name };

		xp_ksymbol_encode(&existing->records, &symbol, &existing->stamp);
	}
}

void xp_existing_kernel(struct xp_existing *existing)
{
	struct xp_kernel_text text;
	struct xp_error *error = xp_kernel_text_read(&text);

	if (error) {
		xp_notice_error(existing->notices,
				xp_error_context(error, "kernel samples will have no names"));
		return;
	}

	XP_AUTO_FREE char *path = xp_format(KERNEL_NAME "%s", text.reference);
	struct xp_mmap_record mapping = { .start = text.start,
					  .size = text.end - text.start,
					  .offset = text.start,
					  .path = path };

	if (existing->build_ids)
		mapping.build_id = xp_build_id_of_kernel();
	add_kernel_mapping(existing, KERNEL_NAME, mapping);
	add_modules(existing);
	add_bpf_programs(existing);
}

static struct xp_mmap_record record_of(pid_t pid, const struct xp_maps_entry *entry)
{
	/* The kernel's records call all memory without a file //anon, even if it has a label. */
	const bool anonymous = !*entry->name || xp_skip_prefix(entry->name, "[anon:");

	return (struct xp_mmap_record){
		.pid = (uint32_t)pid,
		.tid = (uint32_t)pid,
		.start = entry->start,
		.size = entry->end - entry->start,
		.offset = entry->offset,
		.path = anonymous ? "//anon" : entry->name,
		.cpumode = PERF_RECORD_MISC_USER,
		.data = !(entry->prot & PROT_EXEC),
		.prot = entry->prot,
		.flags = entry->shared ? MAP_SHARED : MAP_PRIVATE,
		.major = entry->major,
		.minor = entry->minor,
		.inode = entry->inode,
	};
}

/* To get huge pages, some programs replace part of their text by an anonymous copy. */
static void restore_copied_text(struct xp_mmap_record *mapping)
{
	const struct xp_mmap_record *before = mapping - 1, *after = mapping + 1;
	struct xp_mmap_record restored = *before;

	if (mapping->data || (mapping->inode && !xp_skip_prefix(mapping->path, "/anon_hugepage")) ||
	    !before->inode || before->inode != after->inode ||
	    strcmp(before->path, after->path) != 0 ||
	    before->start + before->size != mapping->start ||
	    mapping->start + mapping->size != after->start ||
	    before->start - before->offset != after->start - after->offset)
		return;
	restored.start = mapping->start;
	restored.size = mapping->size;
	restored.offset += before->size;
	restored.prot = mapping->prot;
	restored.data = false;
	*mapping = restored;
}

/* False if the thread has none: a kernel thread, or a main thread that ended before the others. */
static bool add_mappings(struct xp_existing *existing, struct xp_task task, size_t *denied)
{
	XP_AUTO_MAPS struct xp_maps maps = { 0 };
	XP_AUTO_VEC XP_VEC(struct xp_mmap_record) mappings = { 0 };
	XP_AUTO_ERROR struct xp_error *error = xp_maps_read(task, &maps);

	if (error) {
		const bool forbidden = error->code == EACCES || error->code == EPERM;

		*denied += forbidden;
		return forbidden;
	}
	XP_VEC_FOREACH(entry, &maps.entries)
		xp_vec_push(&mappings, record_of(task.pid, entry));
	for (size_t i = 1; i + 1 < mappings.count; i++)
		restore_copied_text(&mappings.items[i]);
	XP_VEC_FOREACH(mapping, &mappings) {
		if (!mapping->data || existing->data_mappings)
			xp_mmap_encode(&existing->records, mapping, &existing->stamp);
	}
	return mappings.count;
}

static void add_thread(struct xp_existing *existing, const struct xp_target *target,
		       struct xp_task task)
{
	XP_AUTO_FREE char *name = target->kind == XP_TARGET_WORKLOAD ? xp_strdup(HELD_WORKLOAD_NAME)
								     : xp_task_name(task);
	const struct xp_comm_record comm = { .pid = (uint32_t)task.pid,
					     .tid = (uint32_t)task.tid,
					     .name = name };

	if (name)
		xp_comm_encode(&existing->records, &comm, &existing->stamp);
}

struct xp_error *xp_existing_tasks(struct xp_existing *existing, const struct xp_target *target)
{
	XP_AUTO_VEC struct xp_tasks tasks = xp_current_tasks(target);
	pid_t process = 0;
	bool mapped = false;
	size_t denied = 0;

	if (target->kind == XP_TARGET_CPUS)
		XP_TRY(xp_tasks_all(&tasks));
	XP_VEC_FOREACH(task, &tasks) {
		if (task->pid != process) {
			process = task->pid;
			mapped = !existing->code_mappings;
			add_thread(existing, target, (struct xp_task){ process, process });
		}
		if (task->tid != process)
			add_thread(existing, target, *task);
		if (!mapped)
			mapped = add_mappings(existing, *task, &denied);
	}
	if (denied)
		xp_notice(existing->notices,
			  "the mappings of %zu running %s may not be read (that needs "
			  "CAP_SYS_PTRACE), so their samples will have no names",
			  denied, denied == 1 ? "process" : "processes");
	return NULL;
}

void xp_existing_cgroups(struct xp_existing *existing)
{
	XP_AUTO(xp_cgroups_deinit) struct xp_cgroups cgroups = { 0 };
	struct xp_error *error =
		xp_cgroups_init(&cgroups) ?: xp_cgroups_read(&cgroups, existing->notices);

	xp_notice_error(existing->notices,
			xp_error_context(error, "existing cgroups will have no names"));
	XP_VEC_FOREACH(cgroup, &cgroups.tree) {
		const struct xp_cgroup_record record = { .id = cgroup->id, .path = cgroup->path };

		xp_cgroup_encode(&existing->records, &record, &existing->stamp);
	}
}
