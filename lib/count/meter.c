#include "xperf/count/meter.h"

#include "aggregate.h"
#include "stopwatch.h"
#include "xperf/base/timer.h"
#include "xperf/system/cgroup_watch.h"

#define ATTACH_TRIES 5
/* A file's span counts as the elapsed time if it is this near, or within 1%. */
#define SAME_SPAN_NS (500 * XP_NS_PER_US)

struct xp_meter {
	struct xp_evlist *evlist;
	const struct xp_target *target;
	const struct xp_meter_options *options;
	struct xp_notices *notices;
	/* Those of -p, or all where the machine is counted by thread. It only ever grows. */
	struct xp_tasks threads;
	struct xp_domains domains;
	struct xp_strpool cgroups, reasons;
	bool wants_cpu_times;

	/* Of the current run. */
	struct xp_counter_scope scope;
	struct xp_counters counters;
	struct xp_cgroup_watch cgroup_watch;
	struct xp_file_poller poller;
	struct xp_stopwatch stopwatch;
	bool before_exec;
	bool has_usage;
	uint64_t user_ns, system_ns;
};

static bool counts_all_threads(const struct xp_meter *meter)
{
	return meter->options->grouping == XP_GROUP_THREAD && meter->target->kind == XP_TARGET_CPUS;
}

const struct xp_tasks *xp_meter_threads(const struct xp_meter *meter)
{
	if (counts_all_threads(meter) || meter->target->kind == XP_TARGET_PROCESSES)
		return &meter->threads;
	return meter->target->kind == XP_TARGET_CPUS ? NULL : &meter->target->tasks;
}

const struct xp_cpus *xp_meter_cpus(const struct xp_meter *meter)
{
	return &meter->target->cpus;
}

void xp_meter_options_deinit(struct xp_meter_options *options)
{
	xp_topology_deinit(&options->topology);
	xp_strings_deinit(&options->cgroups);
	xp_strings_deinit(&options->cgroup_directories);
	xp_cgroups_deinit(&options->hierarchy);
}

/* Returns how many threads the processes of -p have that the meter did not know. */
static size_t add_new_threads(struct xp_meter *meter)
{
	XP_AUTO_VEC struct xp_tasks present = { 0 }, added = { 0 };
	struct xp_keyset known = { 0 };

	if (meter->target->kind != XP_TARGET_PROCESSES)
		return 0;
	present = xp_current_tasks(meter->target);
	XP_VEC_FOREACH(task, &meter->threads)
		xp_keyset_insert(&known, task->tid);
	XP_VEC_FOREACH(task, &present) {
		if (!xp_keyset_insert(&known, task->tid))
			continue;
		xp_vec_push(&meter->threads, *task);
		xp_vec_push(&added, *task);
	}
	xp_keyset_deinit(&known);
	if (meter->options->grouping == XP_GROUP_THREAD)
		xp_domains_add_threads(&meter->domains, &added);
	return added.count;
}

struct xp_error *xp_meter_create(struct xp_evlist *evlist, const struct xp_target *target,
				 const struct xp_meter_options *options, struct xp_notices *notices,
				 struct xp_meter **out)
{
	struct xp_meter *meter = *out = XP_NEW(struct xp_meter);

	*meter = (struct xp_meter){
		.evlist = evlist, .target = target, .options = options, .notices = notices
	};
	XP_VEC_FOREACH(name, &options->cgroups)
		xp_strpool_intern(&meter->cgroups, *name);
	XP_VEC_FOREACH(item, evlist) {
		struct xp_evsel *evsel = *item;

		if (evsel->kind == XP_EVSEL_TOOL && evsel->cgroup)
			XP_TRY(xp_cpu_time_of_cgroup(evsel, &options->hierarchy, target, notices));
		meter->wants_cpu_times |= xp_evsel_is_cpu_time(evsel) && !evsel->cgroup;
	}
	if (counts_all_threads(meter))
		XP_TRY(xp_tasks_all(&meter->threads));
	if (options->grouping == XP_GROUP_THREAD)
		xp_domains_add_threads(&meter->domains, xp_meter_threads(meter));
	else if (options->grouping != XP_GROUP_NONE)
		xp_domains_init_cpus(&meter->domains, options->grouping, &options->topology);
	return NULL;
}

void xp_meter_destroy(struct xp_meter *meter)
{
	if (!meter)
		return;
	xp_meter_close(meter);
	xp_vec_deinit(&meter->threads);
	xp_domains_deinit(&meter->domains);
	xp_strpool_deinit(&meter->cgroups);
	xp_strpool_deinit(&meter->reasons);
	free(meter);
}

/*
 * A thread born during the opening has the counters only if its parent had them by then. Nothing
 * tells which, so the opening starts over.
 */
static struct xp_error *open_counters(struct xp_meter *meter, const struct xp_counter_scope *scope)
{
	add_new_threads(meter);
	for (int tries = 1;; tries++) {
		XP_TRY(xp_counters_open(meter->evlist, scope, &meter->counters));
		if (!scope->inherit || !add_new_threads(meter))
			return NULL;
		if (tries == ATTACH_TRIES)
			break;
		xp_counters_close(&meter->counters);
	}
	xp_notice(meter->notices,
		  "threads kept starting while xperf attached, so the newest of them "
		  "may go uncounted; -a or -G misses none");
	return NULL;
}

struct xp_error *xp_meter_open(struct xp_meter *meter, pid_t workload, bool at_once)
{
	const struct xp_meter_options *options = meter->options;
	meter->scope = (struct xp_counter_scope){
		.cpus = &meter->target->cpus,
		.tasks = xp_meter_threads(meter),
		.cgroups = &options->hierarchy,
		/* Counting all threads includes xperf, whose counters the workload would inherit.
		 */
		.inherit = !options->no_inherit && !counts_all_threads(meter),
		.start_at_once = at_once,
		.start_on_exec = at_once && meter->target->kind == XP_TARGET_WORKLOAD,
		.quiet_unsupported = options->quiet_unsupported,
		.notices = meter->notices,
		.attempts = options->verbose ? meter->notices : NULL,
	};
	const struct xp_file_poller_options polling = {
		.target = meter->target,
		.workload = workload,
		.starts_at_once = at_once,
		.cgroup_directories = &options->cgroup_directories,
		.cgroups = &options->cgroups,
		.interval_ns = options->poll_interval_ns,
		.clock = CLOCK_MONOTONIC,
		.signal_ns = options->signal_ns,
		.context = options->context,
	};

	meter->before_exec = workload && at_once;
	meter->has_usage = false;
	xp_stopwatch_init(&meter->stopwatch, meter->wants_cpu_times ? meter->target : NULL);
	xp_cgroup_watch_init(&meter->cgroup_watch, &options->cgroup_directories);
	XP_TRY(open_counters(meter, &meter->scope));
	/* Last, so that the check of a file is recent enough to be its baseline. */
	return xp_file_poller_open(&meter->poller, meter->evlist, &polling, meter->notices);
}

void xp_meter_close(struct xp_meter *meter)
{
	xp_counters_close(&meter->counters);
	xp_stopwatch_deinit(&meter->stopwatch);
	xp_cgroup_watch_deinit(&meter->cgroup_watch);
	xp_file_poller_close(&meter->poller);
}

/* Before the run the files are read first, which is then not counted. Later they must not delay. */
struct xp_error *xp_meter_resume(struct xp_meter *meter)
{
	if (meter->scope.start_at_once)
		xp_file_poller_enable(&meter->poller, true);
	xp_stopwatch_resume(&meter->stopwatch,
			    meter->before_exec && meter->target->kind == XP_TARGET_WORKLOAD);
	meter->before_exec = meter->scope.start_at_once = false;
	XP_TRY(xp_counters_enable(&meter->counters));
	xp_file_poller_enable(&meter->poller, true);
	return NULL;
}

struct xp_error *xp_meter_pause(struct xp_meter *meter)
{
	XP_TRY(xp_counters_disable(&meter->counters));
	xp_stopwatch_pause(&meter->stopwatch);
	xp_file_poller_enable(&meter->poller, false);
	return NULL;
}

/* The old counters stay, closed, so that a reading sums them with the new. */
static struct xp_error *reopen_cgroup(struct xp_meter *meter, const char *cgroup)
{
	XP_AUTO(xp_counters_close) struct xp_counters fresh = { 0 };
	struct xp_counter_scope scope = meter->scope;

	scope.only_cgroup = cgroup;
	scope.start_at_once = meter->stopwatch.running;
	XP_TRY(xp_counters_read(&meter->counters));
	XP_VEC_FOREACH(counter, &meter->counters) {
		if (strcmp(counter->evsel->cgroup ?: "", cgroup) != 0)
			continue;
		xp_close(&counter->fd);
		counter->group_size = 0;
	}
	XP_TRY(xp_counters_open(meter->evlist, &scope, &fresh));
	if (meter->stopwatch.running)
		XP_TRY(xp_counters_enable(&fresh));
	XP_VEC_FOREACH(counter, &fresh)
		xp_vec_push(&meter->counters, *counter);
	fresh.count = 0;
	return NULL;
}

static void follow_cgroups(struct xp_meter *meter)
{
	XP_AUTO_VEC struct xp_cgroup_indexes remade =
		xp_cgroup_watch_check(&meter->cgroup_watch, meter->notices);

	XP_VEC_FOREACH(index, &remade)
		xp_notice_error(meter->notices,
				reopen_cgroup(meter, meter->options->cgroups.items[*index]));
}

void xp_meter_start_timer(struct xp_meter *meter, uint64_t origin_ns)
{
	xp_file_poller_start_timer(&meter->poller, origin_ns);
}

uint64_t xp_meter_due_ns(const struct xp_meter *meter)
{
	return XP_MIN(meter->poller.due_ns, meter->cgroup_watch.due_ns);
}

void xp_meter_tick(struct xp_meter *meter)
{
	xp_file_poller_tick(&meter->poller);
	if (xp_now_ns() >= meter->cgroup_watch.due_ns)
		follow_cgroups(meter);
}

static struct xp_error *read_counters(struct xp_meter *meter)
{
	XP_TRY(xp_counters_read(&meter->counters));
	xp_stopwatch_sample(&meter->stopwatch);
	return NULL;
}

struct xp_error *xp_meter_sample(struct xp_meter *meter, uint64_t patience_ns)
{
	XP_TRY(read_counters(meter));
	xp_file_poller_poll(&meter->poller, patience_ns);
	xp_meter_tick(meter);
	return NULL;
}

struct xp_error *xp_meter_stop(struct xp_meter *meter)
{
	XP_TRY(read_counters(meter));
	xp_file_poller_stop(&meter->poller);
	/* Only for its notice. */
	free(xp_cgroup_watch_check(&meter->cgroup_watch, meter->notices).items);
	return NULL;
}

void xp_meter_finish(struct xp_meter *meter, const struct rusage *usage)
{
	xp_file_poller_finish(&meter->poller);
	if (!usage)
		return;
	meter->has_usage = true;
	meter->user_ns = xp_timeval_ns(usage->ru_utime);
	meter->system_ns = xp_timeval_ns(usage->ru_stime);
	if (meter->target->kind == XP_TARGET_WORKLOAD)
		xp_stopwatch_settle(&meter->stopwatch, meter->user_ns, meter->system_ns);
}

struct xp_reading xp_time_reading(const struct xp_evsel *evsel, uint64_t ns, uint64_t elapsed_ns)
{
	struct xp_reading reading = {
		.evsel = evsel,
		.name = evsel->name,
		.scope = xp_scope_of(XP_NOT_FOUND, XP_NO_DOMAIN),
		.instances = 1,
		.status = XP_NOT_COUNTED,
	};

	if (elapsed_ns) {
		reading.status = XP_COUNTED;
		reading.value.digits = ns;
		reading.count = (double)ns;
		reading.enabled_ns = reading.running_ns = elapsed_ns;
	}
	return reading;
}

static struct xp_reading tool_reading(const struct xp_meter *meter, const struct xp_evsel *evsel,
				      const struct xp_times *times)
{
	const char *lost = xp_evsel_is_cpu_time(evsel) ? meter->stopwatch.cpu_times_lost : NULL;
	struct xp_reading reading = xp_time_reading(evsel, times->ns[evsel->tool],
						    lost ? 0 : times->ns[XP_TOOL_DURATION_TIME]);

	reading.reason = lost;
	return reading;
}

/* A file whose reads never had a delay is read just before and after a run, and has nothing but the
 * run in between. */
static bool has_own_span(const struct xp_polled_file *file, bool interval, uint64_t span_ns,
			 uint64_t elapsed_ns)
{
	const uint64_t tolerance_ns = XP_MAX(SAME_SPAN_NS, elapsed_ns / 100);

	return span_ns + tolerance_ns < elapsed_ns ||
	       (span_ns > elapsed_ns + tolerance_ns && (interval || file->longest_ns));
}

static struct xp_reading file_reading(struct xp_meter *meter, struct xp_polled_file *file,
				      bool interval, uint64_t elapsed_ns)
{
	const bool is_total = file->evsel->file->kind == XP_FILE_DELTA;
	const struct xp_file_reading polled =
		interval ? xp_file_sums_interval(&file->sums) : xp_file_sums_total(&file->sums);
	struct xp_reading reading = {
		.late = polled.late,
		.missed = polled.missed,
		.evsel = file->evsel,
		.name = file->evsel->name,
		.scope = xp_scope_of(file->cgroup, XP_NO_DOMAIN),
		.instances = 1,
		.has_range = polled.polls > 0,
		.min = polled.min,
		.mean = polled.mean,
		.max = polled.max,
	};

	if (file->cgroup != XP_NOT_FOUND)
		reading.cgroup = xp_strpool_text(&meter->cgroups, file->cgroup);
	if (!polled.reason) {
		reading.value = polled.value;
		reading.count = xp_decimal_to_double(polled.value);
		reading.enabled_ns = reading.running_ns = is_total ? polled.span_ns : elapsed_ns;
		reading.own_span = has_own_span(file, interval, reading.running_ns, elapsed_ns);
	} else {
		reading.status = XP_NOT_COUNTED;
		reading.reason = xp_strpool_copy(&meter->reasons, polled.reason);
	}
	return reading;
}

static struct xp_aggregation aggregation_of(const struct xp_meter *meter)
{
	return (struct xp_aggregation){
		meter->evlist,	 &meter->counters,
		&meter->domains, &meter->cgroups,
		meter->options,	 xp_meter_threads(meter) ? -1 : meter->target->cpus.items[0]
	};
}

void xp_meter_raw_counts(const struct xp_meter *meter, struct xp_raw_counts *out)
{
	const struct xp_aggregation aggregation = aggregation_of(meter);

	xp_aggregate_raw(&aggregation, out);
}

static void collect(struct xp_meter *meter, bool interval, struct xp_readings *out)
{
	const struct xp_aggregation aggregation = aggregation_of(meter);
	struct xp_times times = meter->stopwatch.total;

	for (size_t i = 0; interval && i < XP_TOOL_EVENTS; i++)
		times.ns[i] -= meter->stopwatch.interval_start.ns[i];
	out->count = 0;
	out->elapsed_ns = times.ns[XP_TOOL_DURATION_TIME];
	/* Beside the counts of other processes, the workload's times would mislead. */
	out->has_cpu_times = meter->has_usage && meter->target->kind == XP_TARGET_WORKLOAD;
	out->user_ns = meter->user_ns;
	out->system_ns = meter->system_ns;
	xp_aggregate(&aggregation, interval, out);
	XP_VEC_FOREACH(file, &meter->poller.files)
		xp_vec_push(out, file_reading(meter, file, interval, out->elapsed_ns));
	XP_VEC_FOREACH(evsel, meter->evlist) {
		if ((*evsel)->kind == XP_EVSEL_TOOL && !(*evsel)->file)
			xp_vec_push(out, tool_reading(meter, *evsel, &times));
	}
	xp_readings_conclude(&aggregation, interval ? NULL : meter->notices, out);
}

void xp_meter_interval(struct xp_meter *meter, struct xp_readings *out)
{
	collect(meter, true, out);
	meter->stopwatch.interval_start = meter->stopwatch.total;
	XP_VEC_FOREACH(counter, &meter->counters)
		counter->interval_start = counter->now;
}

void xp_meter_total(struct xp_meter *meter, struct xp_readings *out)
{
	collect(meter, false, out);
}
