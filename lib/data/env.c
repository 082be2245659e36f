#include "xperf/data/env.h"

#include "xperf/base/text.h"
#include "xperf/metric/recorded.h"

void xp_env_deinit(struct xp_env *env)
{
	xp_vec_deinit(&env->command_line);
	xp_vec_deinit(&env->sockets);
	xp_vec_deinit(&env->dies);
	xp_vec_deinit(&env->cores);
	xp_vec_deinit(&env->cpu_ids);
	xp_vec_deinit(&env->nodes);
	xp_vec_deinit(&env->caches);
	xp_vec_deinit(&env->pmus);
	xp_vec_deinit(&env->hybrid_pmus);
	xp_vec_deinit(&env->capabilities);
	xp_arena_deinit(&env->arena);
	*env = (struct xp_env){ 0 };
}

struct xp_metric_host xp_env_metric_host(const struct xp_env *env)
{
	struct xp_metric_host host = {
		.cpu_id = env->cpu_id,
		.cpus = env->cpus_available,
		.cpus_online = env->cpus_online,
		.cores = env->cores.count,
		.dies = env->dies.count ?: env->sockets.count,
		.packages = env->sockets.count,
	};

	XP_VEC_FOREACH(capability, &env->capabilities) {
		uint64_t slots = 0;

		if (strcmp(capability->name, "slots") != 0 ||
		    !xp_parse_u64(capability->value, &slots))
			continue;
		/* No one number holds for core types that differ. */
		if (host.slots && host.slots != slots) {
			host.slots = 0;
			break;
		}
		host.slots = slots;
	}
	return host;
}

/* Those of a list such as "0-3,8" that the topology has. A damaged list has none. */
static struct xp_cpus listed_cpus(const char *list, const struct xp_topology *topology)
{
	struct xp_cpus cpus = { 0 };

	if (!xp_succeeded(xp_cpus_parse(list, &cpus)))
		cpus.count = 0;
	while (cpus.count && (size_t)xp_vec_last(&cpus) >= topology->cpus.count)
		cpus.count--;
	return cpus;
}

void xp_env_topology(const struct xp_env *env, int cache_level, struct xp_topology *out)
{
	XP_VEC_FOREACH(ids, &env->cpu_ids)
		xp_vec_push(&out->cpus, *ids);
	XP_VEC_FOREACH(node, &env->nodes) {
		XP_AUTO_VEC struct xp_cpus cpus = listed_cpus(node->cpus, out);

		XP_VEC_FOREACH(cpu, &cpus)
			out->cpus.items[*cpu].node = (int)node->number;
	}
	XP_VEC_FOREACH(cache, &env->caches) {
		XP_AUTO_VEC struct xp_cpus cpus = listed_cpus(cache->cpus, out);
		const int level = (int)cache->level;

		XP_VEC_FOREACH(cpu, &cpus) {
			struct xp_cpu_ids *ids = &out->cpus.items[*cpu];

			if (cache_level ? level != cache_level : level <= ids->cache_level)
				continue;
			ids->cache_level = level;
			ids->cache = cpus.items[0];
		}
	}
}
