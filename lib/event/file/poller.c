#include "xperf/base/timer.h"
#include "xperf/event/file_poller.h"

struct xp_file_scope xp_file_scope_example(const struct xp_target *target,
					   const struct xp_strings *cgroup_directories)
{
	return (struct xp_file_scope){
		.pids = target->tasks.count ? &target->tasks.items[0].pid : NULL,
		.pid_count = target->tasks.count > 0,
		.cgroup = cgroup_directories->count ? cgroup_directories->items[0] : NULL,
	};
}

static struct xp_error *add_files(struct xp_file_poller *poller, const struct xp_evsel *evsel,
				  const struct xp_file_scope *processes,
				  const struct xp_strings *cgroup_directories)
{
	const struct xp_file_event *event = evsel->file;
	const size_t cgroups = event->per_cgroup ? cgroup_directories->count : 0;
	const size_t count = XP_MAX(cgroups, 1);
	XP_AUTO_FREE struct xp_file_scope *scopes = XP_NEW_ARRAY(struct xp_file_scope, count);

	for (size_t i = 0; i < count; i++) {
		scopes[i] = *processes;
		scopes[i].cgroup = cgroups ? cgroup_directories->items[i] : NULL;
	}
	XP_TRY(xp_file_event_check(event, scopes, count));
	for (uint32_t i = 0; i < count; i++) {
		XP_AUTO_FREE char *name =
			cgroups > 1 ? xp_format("%s [%s]", event->name, scopes[i].cgroup)
				    : xp_strdup(event->name);

		xp_file_log_declare(&poller->log, event->kind, name, event->formula_name,
				    event->unit);
		xp_vec_push(&poller->files,
			    { evsel, cgroups ? i : XP_NOT_FOUND,
			      xp_file_watch_create(event, &scopes[i], poller->notices) });
	}
	return NULL;
}

struct xp_error *xp_file_poller_open(struct xp_file_poller *poller, const struct xp_evlist *list,
				     const struct xp_file_poller_options *options,
				     struct xp_notices *notices)
{
	XP_AUTO_VEC XP_VEC(pid_t) pids = { 0 };

	XP_VEC_FOREACH(task, &options->target->tasks)
		if (!pids.count || xp_vec_last(&pids) != task->pid)
			xp_vec_push(&pids, task->pid);
	if (!pids.count && options->workload)
		xp_vec_push(&pids, options->workload);

	const struct xp_file_scope processes = {
		.pids = pids.items,
		.pid_count = pids.count,
		.before_exec =
			options->starts_at_once && pids.count && pids.items[0] == options->workload,
	};

	*poller = (struct xp_file_poller){ .due_ns = XP_NO_DEADLINE,
					   .notices = notices,
					   .logs = options->logs,
					   .clock = options->clock };
	XP_VEC_FOREACH(evsel, list)
		if ((*evsel)->kind == XP_EVSEL_FILE)
			XP_TRY(add_files(poller, *evsel, &processes, options->cgroup_directories));
	poller->interval_ns = poller->files.count ? options->interval_ns : 0;
	return NULL;
}

void xp_file_poller_close(struct xp_file_poller *poller)
{
	XP_VEC_FOREACH(file, &poller->files)
		xp_file_watch_destroy(file->watch);
	xp_vec_deinit(&poller->files);
	xp_file_log_deinit(&poller->log);
}

/* Polls keep their order even on a clock that is set back. */
static uint64_t poll_time(struct xp_file_poller *poller)
{
	poller->last_time = XP_MAX(poller->last_time, xp_clock_ns(poller->clock));
	return poller->last_time;
}

static void log_poll(struct xp_file_poller *poller, uint64_t began)
{
	const struct xp_poll poll = { began, poll_time(poller), .resumes = !poller->enabled };

	xp_vec_push(&poller->log.polls, poll);
	for (size_t i = 0; i < poller->files.count; i++) {
		struct xp_series *series = &poller->log.series.items[i];
		const struct xp_file_reading reading =
			xp_file_watch_interval(poller->files.items[i].watch);

		xp_vec_push(&series->values, { reading.value, reading.counted });
		if (!reading.counted && !poll.resumes)
			xp_notice(poller->notices, "%s missed a poll: %s", series->name,
				  reading.reason);
	}
}

/* The one function that reads the files, and so the only one here that can block. */
static void read_files(struct xp_file_poller *poller, void (*read)(struct xp_file_watch *))
{
	const bool logs = poller->logs && poller->files.count;
	const uint64_t began = logs ? poll_time(poller) : 0;

	XP_VEC_FOREACH(file, &poller->files)
		read(file->watch);
	if (logs)
		log_poll(poller, began);
}

void xp_file_poller_enable(struct xp_file_poller *poller, bool enabled)
{
	if (enabled != poller->enabled)
		read_files(poller, enabled ? xp_file_watch_resume : xp_file_watch_pause);
	poller->enabled = enabled;
}

void xp_file_poller_start_timer(struct xp_file_poller *poller, uint64_t origin_ns)
{
	poller->origin_ns = origin_ns;
	poller->due_ns = xp_next_tick(origin_ns, poller->interval_ns);
}

void xp_file_poller_poll(struct xp_file_poller *poller)
{
	if (poller->enabled)
		read_files(poller, xp_file_watch_poll);
	poller->due_ns = xp_next_tick(poller->origin_ns, poller->interval_ns);
}

void xp_file_poller_tick(struct xp_file_poller *poller)
{
	if (xp_now_ns() >= poller->due_ns)
		xp_file_poller_poll(poller);
}
