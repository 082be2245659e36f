#include "xperf/count/recount.h"

#include "aggregate.h"

struct xp_recount {
	struct xp_aggregation aggregation;
	struct xp_domains domains;
	struct xp_strpool cgroups;
	XP_VEC(uint32_t) domain_of_thread;
};

struct xp_recount *xp_recount_create(const struct xp_evlist *evlist,
				     const struct xp_meter_options *options,
				     const struct xp_strings *threads, int first_cpu)
{
	struct xp_recount *recount = XP_NEW(struct xp_recount);
	struct xp_domains *domains = &recount->domains;

	recount->aggregation =
		(struct xp_aggregation){ evlist,  NULL,	    domains, &recount->cgroups,
					 options, first_cpu };
	XP_VEC_FOREACH(name, &options->cgroups)
		xp_strpool_intern(&recount->cgroups, *name);
	domains->grouping = options->grouping;
	if (xp_grouping_is_of_cpus(options->grouping))
		xp_domains_init_cpus(domains, options->grouping, &options->topology);
	for (size_t i = 0; options->grouping == XP_GROUP_THREAD && i < threads->count; i++)
		xp_vec_push(&recount->domain_of_thread,
			    xp_strpool_intern(&domains->labels, threads->items[i]));
	return recount;
}

void xp_recount_destroy(struct xp_recount *recount)
{
	if (!recount)
		return;
	xp_domains_deinit(&recount->domains);
	xp_strpool_deinit(&recount->cgroups);
	xp_vec_deinit(&recount->domain_of_thread);
	free(recount);
}

/* A stored total can fall a little, where it rests on a hybrid CPU's timers. */
static struct xp_count at_most(struct xp_count count, struct xp_count limit)
{
	return (struct xp_count){ XP_MIN(count.value, limit.value),
				  XP_MIN(count.enabled_ns, limit.enabled_ns),
				  XP_MIN(count.running_ns, limit.running_ns) };
}

void xp_recount_add(const struct xp_recount *recount, const struct xp_raw_counts *counts,
		    bool interval, struct xp_notices *notices, struct xp_readings *readings)
{
	struct xp_aggregation aggregation = recount->aggregation;
	XP_AUTO_VEC struct xp_counters counters = { 0 };

	XP_VEC_FOREACH(raw, counts) {
		const struct xp_evsel *evsel = aggregation.evlist->items[raw->place.event];
		const uint32_t thread = raw->place.thread;

		xp_vec_push(&counters,
			    { .evsel = evsel,
			      /* What an uncore PMU counted is no thread's. */
			      .cpu = raw->place.cpu < 0 && xp_evsel_is_uncore(evsel)
					     ? 0
					     : raw->place.cpu,
			      .task = thread < recount->domain_of_thread.count
					      ? recount->domain_of_thread.items[thread]
					      : XP_NO_DOMAIN,
			      .fd = -1,
			      .unsupported = raw->unsupported,
			      .now = raw->now,
			      .interval_start = at_most(raw->interval_start, raw->now) });
	}
	aggregation.counters = &counters;
	xp_aggregate(&aggregation, interval, readings);
	xp_readings_conclude(&aggregation, interval ? NULL : notices, readings);
}
