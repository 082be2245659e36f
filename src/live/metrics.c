#include "live/metrics.h"

#include "xperf/metric/plan.h"
#include "xperf/metric/recorded.h"

/* A file is no operand here, but the planner can say so only of one that it sees. */
static struct xp_error *explain_refusal(struct xp_record_options *options,
					const struct xp_metric_request *request,
					struct xp_error *refusal)
{
	struct xp_evlist *list = &options->events.list;
	XP_AUTO_METRICS struct xp_metrics metrics = { 0 };

	if (!options->files.specs.count ||
	    !xp_succeeded(xp_file_options_append(&options->files, NULL, list)))
		return refusal;

	struct xp_error *with_files = xp_metrics_plan_sampling(request, list, NULL, &metrics);

	if (!with_files)
		return refusal;
	xp_error_destroy(refusal);
	return with_files;
}

/* The cgroup of a -G without -e, or else the one that all events of -e share; or NULL. */
static const char *shared_cgroup(const struct xp_record_options *options)
{
	const struct xp_evlist *list = &options->events.list;

	if (options->early_cgroups.count)
		return *options->early_cgroups.items[0] ? options->early_cgroups.items[0] : NULL;
	XP_VEC_FOREACH(evsel, list)
		if (!(*evsel)->cgroup || strcmp((*evsel)->cgroup, list->items[0]->cgroup) != 0)
			return NULL;
	return list->count ? list->items[0]->cgroup : NULL;
}

static struct xp_error *check_cgroups(const struct xp_record_options *options)
{
	const struct xp_strings *names = &options->early_cgroups;

	if (names->count <= (options->metrics.specs.count ? 1 : 0))
		return NULL;
	return xp_error_remedy(
		xp_error_new("no event is left for the cgroup '%s'", xp_vec_last(names)),
		"put -G after -e, with one name for each event or one for them all; -M takes one");
}

struct xp_error *xp_record_plan_metrics(struct xp_record_options *options,
					struct xp_strings *definitions)
{
	struct xp_evlist *list = &options->events.list;
	struct xp_metric_request request = xp_metric_options_request(&options->metrics);
	XP_AUTO_METRICS struct xp_metrics metrics = { 0 };
	const char *cgroup = shared_cgroup(options);

	XP_TRY(check_cgroups(options));
	options->first_metric_event = list->count;
	request.by_cpu = options->target.all_cpus || options->target.cpus || cgroup;
	request.whole_cores = request.by_cpu && !options->target.cpus;

	struct xp_error *error =
		xp_metrics_plan_sampling(&request, list, options->events.notices, &metrics);

	if (error)
		return explain_refusal(options, &request, error);
	for (size_t i = options->first_metric_event; cgroup && i < list->count; i++)
		list->items[i]->cgroup = xp_strdup(cgroup);
	XP_VEC_FOREACH(metric, &metrics)
		xp_vec_push(definitions, xp_metric_save(metric));
	return NULL;
}

void xp_record_adapt_metrics(struct xp_record_options *options, const struct xp_target *target)
{
	struct xp_evlist *list = &options->events.list;

	if (options->first_metric_event == list->count || options->capture.sampling.no_inherit ||
	    target->kind == XP_TARGET_CPUS || target->kind == XP_TARGET_THREADS ||
	    xp_kernel_inherits_group_reads())
		return;
	xp_notice(options->events.notices,
		  "the metrics' events are sampled separately, so rows with few samples are less "
		  "exact: before Linux 6.12 a group cannot follow new threads and children; "
		  "-a, -C, -G and --no-inherit keep the group");
	for (size_t i = options->first_metric_event; i < list->count; i++) {
		list->items[i]->modifiers.sample_read = false;
		if (xp_evsel_is_leader(list->items[i]))
			xp_evlist_split_group(list, list->items[i]);
	}
}
