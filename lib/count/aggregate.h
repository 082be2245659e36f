/* From the kernel's counts to readings: differences, scaling, sums over CPUs and instances. */
#pragma once

#include "domains.h"
#include "xperf/count/meter.h"

struct xp_aggregation {
	const struct xp_evlist *evlist;
	const struct xp_counters *counters;
	const struct xp_domains *domains;
	const struct xp_strpool *cgroups; /* numbers the cgroups of the events */
	const struct xp_meter_options *options;
	int first_cpu; /* of those that are counted, or -1 */
};

/* Appends readings for every counter event, since the start or for the current interval. */
void xp_aggregate(const struct xp_aggregation *aggregation, bool interval, struct xp_readings *out);
/* The totals of the same counters, neither scaled nor merged. */
void xp_aggregate_raw(const struct xp_aggregation *aggregation, struct xp_raw_counts *out);

/* The scope of a reading. Either may be absent, as XP_NOT_FOUND or XP_NO_DOMAIN. */
static inline uint64_t xp_scope_of(uint32_t cgroup, uint32_t domain)
{
	return xp_pack32(cgroup, domain);
}

/* Into perf's order. `by_cgroup` brings each cgroup's readings together. */
void xp_readings_sort(struct xp_readings *readings, enum xp_grouping grouping, bool by_cgroup);
/* For when a span has all its readings: drops, sorts and places them. `notices` may be NULL. */
void xp_readings_conclude(const struct xp_aggregation *aggregation, struct xp_notices *notices,
			  struct xp_readings *readings);
