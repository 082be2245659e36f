/* Sorts counters into the domains that get a reading each: CPUs, cores, sockets, threads... */
#pragma once

#include "counters.h"
#include "xperf/base/map.h"
#include "xperf/base/strpool.h"
#include "xperf/count/readings.h"

/* The domain of what belongs to the whole target. */
#define XP_NO_DOMAIN UINT32_MAX

struct xp_cpu_domain {
	int cpu;
	uint32_t domain;
	uint32_t percore_domain; /* for events with that term */
};

/* A zeroed one has no domains: everything belongs to the whole. */
struct xp_domains {
	enum xp_grouping grouping;
	struct xp_strpool labels; /* a domain is an index into them, in the order of showing */
	XP_MAP(int, struct xp_cpu_domain) of_cpu;
};

void xp_domains_init_cpus(struct xp_domains *domains, enum xp_grouping grouping,
			  const struct xp_topology *topology);
void xp_domains_add_threads(struct xp_domains *domains, const struct xp_tasks *tasks);
void xp_domains_deinit(struct xp_domains *domains);
uint32_t xp_domains_find(const struct xp_domains *domains, const struct xp_counter *counter);
