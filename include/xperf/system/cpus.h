/* Sets of CPUs, and where each CPU sits in the machine. Both honour SYSFS_PATH. */
#pragma once

#include "xperf/base/error.h"

/* CPU numbers are below this. */
#define XP_CPU_LIMIT 65536

/* Ascending and distinct. A zeroed set is empty; release it with xp_vec_deinit() or XP_AUTO_VEC. */
XP_VEC_TYPE(xp_cpus, int);

/* Replaces the set with a list such as "0-3,8". An empty text is the empty set. */
XP_MUST_USE struct xp_error *xp_cpus_parse(const char *text, struct xp_cpus *cpus);
/* The same from a file of sysfs. False if that is missing or holds no list. */
XP_MUST_USE XP_PRINTF(2) bool xp_cpus_read(struct xp_cpus *cpus, const char *path_format, ...);
XP_ALLOCATES char *xp_cpus_format(const struct xp_cpus *cpus);
bool xp_cpus_contain(const struct xp_cpus *cpus, int cpu);

/* These return a new set. The first two are never empty. */
XP_MUST_USE struct xp_cpus xp_cpus_online(void);
XP_MUST_USE struct xp_cpus xp_cpus_present(void);
XP_MUST_USE struct xp_cpus xp_cpus_copy(const struct xp_cpus *cpus);
XP_MUST_USE struct xp_cpus xp_cpus_intersect(const struct xp_cpus *a, const struct xp_cpus *b);

/* The kernel's ids: a core's is unique only in its die, a die's in its socket. */
struct xp_cpu_ids {
	int cpu;
	int core;
	int die;
	int socket;
	int node;
	int cluster; /* -1 if it is not known */
	/* One of its caches, by its level and first CPU; see xp_env_topology(). */
	int cache_level, cache;
};

struct xp_topology {
	XP_VEC(struct xp_cpu_ids) cpus; /* of the online CPUs, ascending */
	size_t cores;
	size_t dies;
	size_t sockets;
	size_t nodes; /* those with a CPU */
	bool smt;     /* some core has several CPUs online */
};

void xp_topology_init(struct xp_topology *topology);
void xp_topology_deinit(struct xp_topology *topology);
/* NULL for a CPU that is not online. */
const struct xp_cpu_ids *xp_topology_find(const struct xp_topology *topology, int cpu);
