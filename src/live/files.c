#include "live/files.h"

#include "xperf/base/io.h"
#include "xperf/system/cgroups.h"

void xp_record_files_deinit(struct xp_record_files *files)
{
	xp_file_poller_deinit(&files->poller);
	xp_strings_deinit(&files->cgroup_directories);
	xp_evlist_deinit(&files->list);
}

static struct xp_error *find_cgroups(const struct xp_evlist *events, struct xp_strings *directories)
{
	XP_AUTO(xp_cgroups_deinit) struct xp_cgroups hierarchy = { 0 };

	XP_VEC_FOREACH(evsel, events) {
		if (!(*evsel)->cgroup)
			continue;
		if (!hierarchy.mount)
			XP_TRY(xp_cgroups_init(&hierarchy));
		XP_AUTO_FREE char *directory = xp_cgroups_directory(&hierarchy, (*evsel)->cgroup);

		if (!xp_strings_contain(directories, directory))
			xp_vec_push(directories, XP_TAKE(directory));
	}
	return NULL;
}

struct xp_error *xp_record_files_plan(struct xp_record_files *files,
				      const struct xp_record_options *options,
				      const struct xp_target *target)
{
	const struct xp_strings *directories = &files->cgroup_directories;

	if (!options->files.specs.count)
		return NULL;
	XP_TRY(find_cgroups(&options->events.list, &files->cgroup_directories));

	const struct xp_file_scope example = {
		.pids = target->tasks.count ? &target->tasks.items[0].pid : NULL,
		.pid_count = target->tasks.count > 0,
		.cgroup = directories->count ? directories->items[0] : NULL,
	};

	return xp_file_options_append(&options->files, &example, &files->list);
}

struct xp_error *xp_record_files_open(struct xp_record_files *files,
				      const struct xp_record_options *options,
				      const struct xp_target *target, pid_t workload)
{
	const bool of_workload =
		workload && (target->kind == XP_TARGET_WORKLOAD || target->kind == XP_TARGET_CPUS);
	XP_AUTO_VEC XP_VEC(pid_t) pids = { 0 };

	if (of_workload)
		xp_vec_push(&pids, workload);
	XP_VEC_FOREACH(task, &target->tasks)
		if (!pids.count || xp_vec_last(&pids) != task->pid)
			xp_vec_push(&pids, task->pid);

	const struct xp_file_scope processes = {
		.pids = pids.items,
		.pid_count = pids.count,
		.before_exec = of_workload && !options->capture.starts_disabled,
	};

	files->poller.clock = xp_sampling_clock(&options->capture.sampling);
	files->poller.notices = options->events.notices;
	XP_VEC_FOREACH(evsel, &files->list)
		XP_TRY(xp_file_poller_watch(&files->poller, (*evsel)->file, &processes,
					    &files->cgroup_directories));
	files->interval_ns = xp_file_options_interval_ns(&options->files);
	files->next_poll_ns = files->list.count ? 0 : XP_NO_DEADLINE;
	return NULL;
}

void xp_record_files_tick(struct xp_record_files *files)
{
	const uint64_t now = xp_now_ns();

	if (now < files->next_poll_ns)
		return;
	if (files->origin_ns)
		xp_file_poller_poll(&files->poller);
	else
		files->origin_ns = now;
	files->next_poll_ns = xp_next_tick(files->origin_ns, files->interval_ns);
}

struct xp_error *xp_record_files_store(struct xp_record_files *files, struct xp_recorder *recorder)
{
	struct xp_buf *records = &files->poller.records;

	if (!records->size)
		return NULL;
	XP_TRY(xp_recorder_add_messages(recorder, records));
	xp_buf_resize(records, 0);
	return NULL;
}
