/* The environment of a recording: the hardware, the kernel and the command. Zeroed, it is empty. */
#pragma once

#include "xperf/base/arena.h"
#include "xperf/base/vec.h"
#include "xperf/system/cpus.h"

XP_VEC_TYPE(xp_texts, const char *);

struct xp_numa_node {
	uint32_t number;
	uint64_t total_kb, free_kb;
	const char *cpus; /* a list such as "0-3,8", as are all CPUs here */
};

struct xp_cpu_cache {
	uint32_t level, line_size, sets, ways;
	const char *type, *size, *cpus;
};

struct xp_pmu_number {
	uint32_t type;
	const char *name;
};

struct xp_core_pmu {
	const char *name, *cpus;
};

struct xp_pmu_capability {
	const char *pmu, *name, *value;
};

/* Strings live in the arena. What was not recorded is NULL, 0 or empty. */
struct xp_env {
	struct xp_arena arena;
	const char *hostname, *os_release, *tool_version, *arch, *cpu_description, *cpu_id;
	uint32_t cpus_available, cpus_online;
	uint64_t memory_kb;
	struct xp_texts command_line;
	struct xp_texts sockets, dies, cores; /* the CPUs of each */
	XP_VEC(struct xp_cpu_ids) cpu_ids;    /* by CPU number; without nodes */
	XP_VEC(struct xp_numa_node) nodes;
	XP_VEC(struct xp_cpu_cache) caches;
	XP_VEC(struct xp_pmu_number) pmus;
	XP_VEC(struct xp_core_pmu) hybrid_pmus;
	XP_VEC(struct xp_pmu_capability) capabilities; /* those of one PMU are adjacent */
	struct xp_env_clock {
		uint64_t resolution_ns;
		int32_t id;
		uint64_t wall_ns, clock_ns; /* the same instant on both clocks */
	} clock;
};

void xp_env_deinit(struct xp_env *env);
/* Describes the machine that this runs on. The command line ends with NULL. */
void xp_env_describe_host(struct xp_env *env, char *const *command_line);
/* Fills in only the CPUs of an empty topology, each with its cache of this level, or its last for
 * 0. */
void xp_env_topology(const struct xp_env *env, int cache_level, struct xp_topology *out);
struct xp_metric_host xp_env_metric_host(const struct xp_env *env);
/* Notes the clock that stamps the samples, and how it stands to the time of day. */
void xp_env_set_clock(struct xp_env *env, int32_t clock_id);

/* From the samples' clock to nanoseconds since 1970, if there is a wall_ns. */
static inline int64_t xp_env_wall_offset(const struct xp_env *env)
{
	return (int64_t)(env->clock.wall_ns - env->clock.clock_ns);
}
