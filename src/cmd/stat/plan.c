/* From the options to the events, cgroups and target that are measured. */
#include "cmd/stat/stat.h"
#include "live/counting.h"
#include "live/probes.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/event/groups.h"

/* Counted after task-clock or cpu-clock. */
static const char default_events[] = "context-switches,cpu-migrations,page-faults,"
				     "cycles,instructions,branches,branch-misses";
/* What each -d adds. */
static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,"
	 "iTLB-loads,iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

void xp_stat_plan_deinit(struct xp_stat_plan *plan)
{
	xp_metrics_deinit(&plan->metrics);
	xp_meter_options_deinit(&plan->meter);
	xp_target_deinit(&plan->target);
}

static struct xp_error *add_default_events(const struct xp_stat_options *options,
					   struct xp_stat_plan *plan)
{
	struct xp_evlist *list = plan->events;
	struct xp_notices *notices = options->events.notices;

	const bool by_default = !list->count && !xp_stat_wants_metrics(options);

	/* A merged count does not show that one core type lacks the event. */
	plan->meter.quiet_unsupported = by_default && !plan->meter.hybrid_merge;
	if (by_default && !options->files.specs.count && !options->null_run) {
		const bool by_cpu = plan->target.kind == XP_TARGET_CPUS &&
				    plan->meter.grouping != XP_GROUP_THREAD;

		XP_TRY(xp_evlist_parse(list, by_cpu ? "cpu-clock" : "task-clock", notices));
		XP_TRY(xp_evlist_parse(list, default_events, notices));
	}
	for (size_t i = 0; i < XP_MIN((size_t)options->detail, XP_ARRAY_SIZE(detailed_events)); i++)
		XP_TRY(xp_evlist_parse(list, detailed_events[i], notices));
	return NULL;
}

/* Events with :u, :k or :h keep their own levels. */
static void restrict_levels(struct xp_evlist *list, bool user)
{
	XP_VEC_FOREACH(item, list) {
		struct xp_evsel *evsel = *item;

		if (evsel->kind != XP_EVSEL_COUNTER || evsel->modifiers.privilege ||
		    xp_evsel_is_uncore(evsel))
			continue;
		evsel->attr.exclude_user = !user;
		evsel->attr.exclude_kernel = user;
		evsel->attr.exclude_hv = true;
		evsel->modifiers.privilege = true;
		xp_evsel_mark(evsel, user ? "u" : "k");
	}
}

/* A group's members must be adjacent, so a tool event between them starts another group. */
static struct xp_error *join_into_one_group(struct xp_evlist *list)
{
	for (size_t i = 1; i < list->count; i++) {
		struct xp_evsel *evsel = list->items[i], *previous = list->items[i - 1];

		if (evsel->first_instance != evsel)
			return xp_error_remedy(
				xp_error_new("-g cannot group %s, which is counted by several PMUs",
					     evsel->name),
				"write the group in braces, which gives one for each PMU");
		if (evsel->kind == XP_EVSEL_COUNTER && previous->kind == XP_EVSEL_COUNTER)
			evsel->leader = previous->leader;
	}
	return NULL;
}

static struct xp_error *add_cgroup(struct xp_meter_options *meter, const char *name)
{
	XP_AUTO_CLOSE int fd = -1;

	if (!name || xp_strings_contain(&meter->cgroups, name))
		return NULL;
	XP_TRY(xp_cgroups_open(&meter->hierarchy, name, &fd));
	xp_vec_push(&meter->cgroups, xp_strdup(name));
	return NULL;
}

static struct xp_error *select_cgroups(struct xp_stat_options *options,
				       struct xp_meter_options *meter)
{
	struct xp_event_options *events = &options->events;

	if (!options->for_each_cgroup && !xp_events_have_cgroups(events))
		return NULL;
	XP_TRY(xp_cgroups_init(&meter->hierarchy));
	XP_VEC_FOREACH(name, &events->cgroups)
		XP_TRY(add_cgroup(meter, *name));
	XP_VEC_FOREACH(evsel, &events->list)
		XP_TRY(add_cgroup(meter, (*evsel)->cgroup));
	if (options->for_each_cgroup) {
		XP_TRY(xp_cgroups_select(&meter->hierarchy, options->for_each_cgroup,
					 events->notices, &events->cgroups));
		XP_VEC_FOREACH(name, &events->cgroups)
			xp_vec_push(&meter->cgroups, xp_strdup(*name));
	}
	XP_VEC_FOREACH(name, &meter->cgroups)
		xp_vec_push(&meter->cgroup_directories,
			    xp_cgroups_directory(&meter->hierarchy, *name));
	if (!xp_stat_wants_metrics(options) || xp_events_share_cgroup(events))
		return NULL;
	return xp_error_remedy(xp_error_new("-G puts the events in different cgroups, so it is not "
					    "clear which one the metrics are for"),
			       "use --for-each-cgroup to count everything in each");
}

static struct xp_error *add_files_and_metrics(struct xp_stat_options *options,
					      struct xp_stat_plan *plan)
{
	const struct xp_file_scope example =
		xp_file_scope_example(&plan->target, &plan->meter.cgroup_directories);
	struct xp_metric_request request = xp_metric_options_request(&options->metrics);
	size_t own_events;

	if (options->topdown)
		request.topdown_level = options->topdown_level < 0 ? 1 : options->topdown_level ?: INT32_MAX;
	request.no_group = options->no_metric_groups;
	request.no_threshold = options->no_thresholds;
	request.by_cpu = plan->target.kind == XP_TARGET_CPUS;
	request.whole_cores = request.by_cpu && !options->target.cpus;
	XP_TRY(xp_counting_plan(&options->events, &options->files, request, &example, &own_events,
				&plan->metrics));
	plan->has_own_events = own_events > 0;
	return NULL;
}

static struct xp_error *resolve_target(const struct xp_stat_options *options,
				       struct xp_invocation *invocation, struct xp_target *target)
{
	const struct xp_target_spec *spec = &options->target;
	const enum xp_grouping grouping = options->meter.grouping;
	const bool has_cgroups =
		options->for_each_cgroup || xp_events_have_cgroups(&options->events);

	if (has_cgroups && (spec->pids.count || spec->tids.count || grouping == XP_GROUP_THREAD))
		return xp_error_new("cgroups are counted by CPU, so -G and --for-each-cgroup "
				    "cannot be used with -p, -t or --per-thread");
	XP_TRY(xp_target_resolve(spec, invocation->argc && !has_cgroups, &invocation->notices,
				 target));
	if (grouping == XP_GROUP_THREAD && (target->kind == XP_TARGET_WORKLOAD || spec->cpus))
		return xp_error_remedy(
			xp_error_new("--per-thread counts threads that exist already, "
				     "on any CPU"),
			"choose them with -p, -t or -a");
	if (xp_grouping_is_of_cpus(grouping) && target->kind != XP_TARGET_CPUS)
		return xp_error_remedy(xp_error_new("counts per %s need whole CPUs to be counted",
						    xp_stat_groupings[grouping].name),
				       "use -a or -C, without -p or -t");
	return NULL;
}

struct xp_error *xp_stat_topology(const struct xp_env *env, struct xp_notices *notices,
				  struct xp_meter_options *meter)
{
	XP_AUTO(xp_env_deinit) struct xp_env host = { 0 };
	const bool by_cache = meter->grouping == XP_GROUP_CACHE;
	const char *source = env ? "the file" : "the kernel";
	bool has_caches = false, has_clusters = false;

	/* Only the whole description has the caches, and it takes longer. */
	if (!env && by_cache)
		xp_env_describe_host(&host, (char *[]){ NULL });
	if (env || by_cache)
		xp_env_topology(env ?: &host, meter->cache_level, &meter->topology);
	else
		xp_topology_init(&meter->topology);
	XP_VEC_FOREACH(ids, &meter->topology.cpus) {
		has_caches |= ids->cache_level > 0;
		has_clusters |= ids->cluster >= 0;
	}
	if (by_cache ? has_caches : has_clusters || meter->grouping != XP_GROUP_CLUSTER)
		return NULL;
	if (by_cache && meter->cache_level)
		return xp_error_remedy(xp_error_new("%s describes no cache of level %d", source,
						    meter->cache_level),
				       "leave the level out, for the last one");
	/* Many virtual machines have neither, and perf goes on there. */
	xp_notice(notices, "%s describes no %ss, so each die stands for one", source,
		  xp_stat_groupings[meter->grouping].name);
	return NULL;
}

/* `known` gets the names of those that it passes over. */
static const struct xp_pmu *find_core_type(struct xp_pmus *pmus, const char *name,
					   struct xp_buf *known)
{
	XP_VEC_FOREACH(core, xp_pmus_cores(pmus)) {
		const char *own = (*core)->name;

		if (!strcmp(own, name) || !strcmp(xp_skip_prefix(own, "cpu_") ?: own, name))
			return *core;
		xp_buf_printf(known, "%s%s", known->size ? ", " : "", own);
	}
	return NULL;
}

static struct xp_error *keep_core_type(const char *name, struct xp_stat_plan *plan)
{
	XP_AUTO_BUF struct xp_buf known = { 0 };
	const struct xp_pmu *core = find_core_type(&plan->events->pmus, name, &known);
	const bool had_events = plan->events->count;
	size_t kept = 0;

	if (!core)
		return xp_error_remedy(
			xp_error_new("--cputype: this machine has no core type '%s'", name),
			"it has %s", known.data ?: "no PMU");
	for (size_t i = plan->events->count; i--;) {
		const struct xp_pmu *pmu = plan->events->items[i]->group_pmu;

		if (pmu && pmu->core && pmu != core)
			xp_evlist_remove(plan->events, plan->events->items[i]);
	}
	XP_VEC_FOREACH(metric, &plan->metrics) {
		if (metric->pmu && strcmp(metric->pmu, core->name) != 0)
			xp_metric_deinit(metric);
		else
			plan->metrics.items[kept++] = *metric;
	}
	plan->metrics.count = kept;
	if (had_events && !plan->events->count)
		return xp_error_new("--cputype: none of these events is counted by %s", core->name);
	return NULL;
}

struct xp_error *xp_stat_plan(struct xp_stat_options *options, struct xp_invocation *invocation,
			      struct xp_stat_plan *plan)
{
	struct xp_evlist *list = plan->events = &options->events.list;

	plan->meter = options->meter;
	plan->meter.poll_interval_ns = xp_file_options_interval_ns(&options->files);
	XP_TRY(resolve_target(options, invocation, &plan->target));
	plan->meter.hides_idle_threads =
		plan->meter.grouping == XP_GROUP_THREAD && plan->target.kind == XP_TARGET_CPUS;
	if (xp_grouping_is_of_cpus(plan->meter.grouping))
		XP_TRY(xp_stat_topology(NULL, &invocation->notices, &plan->meter));
	XP_TRY(add_default_events(options, plan));
	if (options->one_group)
		XP_TRY(join_into_one_group(list));
	XP_TRY(select_cgroups(options, &plan->meter));
	XP_TRY(add_files_and_metrics(options, plan));
	if (options->core_type)
		XP_TRY(keep_core_type(options->core_type, plan));
	if (options->all_user || options->all_kernel)
		restrict_levels(list, options->all_user);
	if (plan->target.kind != XP_TARGET_CPUS || plan->meter.cgroups.count)
		xp_counting_note_uncore(list, &invocation->notices);
	XP_TRY(xp_prepare_probes(&options->events, &plan->target, invocation));
	xp_events_apply_cgroups(&options->events);
	return NULL;
}
