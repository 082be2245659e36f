#include "domains.h"

static char *label_of(enum xp_grouping grouping, const struct xp_cpu_ids *ids)
{
	switch (grouping) {
	case XP_GROUP_CORE:
		return xp_format("S%d-D%d-C%d", ids->socket, ids->die, ids->core);
	case XP_GROUP_CLUSTER:
		return xp_format("S%d-D%d-CLS%d", ids->socket, ids->die, ids->cluster);
	case XP_GROUP_CACHE:
		return xp_format("S%d-D%d-L%d-ID%d", ids->socket, ids->die, ids->cache_level,
				 ids->cache);
	case XP_GROUP_DIE:
		return xp_format("S%d-D%d", ids->socket, ids->die);
	case XP_GROUP_SOCKET:
		return xp_format("S%d", ids->socket);
	case XP_GROUP_NODE:
		return xp_format("N%d", ids->node);
	default:
		return xp_format("CPU%d", ids->cpu);
	}
}

void xp_domains_init_cpus(struct xp_domains *domains, enum xp_grouping grouping,
			  const struct xp_topology *topology)
{
	const enum xp_grouping percore = grouping == XP_GROUP_CPU ? XP_GROUP_CORE : grouping;
	XP_AUTO_STRINGS struct xp_strings labels = { 0 };

	domains->grouping = grouping;
	XP_VEC_FOREACH(ids, &topology->cpus) {
		xp_vec_push(&labels, label_of(grouping, ids));
		xp_vec_push(&labels, label_of(percore, ids));
	}
	xp_strings_sort(&labels);
	XP_VEC_FOREACH(label, &labels)
		xp_strpool_intern(&domains->labels, *label);
	XP_VEC_FOREACH(ids, &topology->cpus) {
		XP_AUTO_FREE char *own = label_of(grouping, ids);
		XP_AUTO_FREE char *shared = label_of(percore, ids);

		*xp_map_get(&domains->of_cpu, ids->cpu) =
			(struct xp_cpu_domain){ ids->cpu, xp_strpool_find(&domains->labels, own),
						xp_strpool_find(&domains->labels, shared) };
	}
}

void xp_domains_add_threads(struct xp_domains *domains, const struct xp_tasks *tasks)
{
	domains->grouping = XP_GROUP_THREAD;
	XP_VEC_FOREACH(task, tasks) {
		XP_AUTO_FREE char *name = xp_task_name(*task);
		XP_AUTO_FREE char *label = xp_format("%s-%d", name ? name : "[exited]", task->tid);

		xp_strpool_intern(&domains->labels, label);
	}
}

void xp_domains_deinit(struct xp_domains *domains)
{
	xp_strpool_deinit(&domains->labels);
	xp_map_deinit(&domains->of_cpu);
}

uint32_t xp_domains_find(const struct xp_domains *domains, const struct xp_counter *counter)
{
	if (counter->cpu < 0)
		return domains->grouping == XP_GROUP_THREAD ? counter->task : XP_NO_DOMAIN;
	const struct xp_cpu_domain *place = xp_map_find(&domains->of_cpu, counter->cpu);

	if (!place)
		return XP_NO_DOMAIN;
	return counter->evsel->percore ? place->percore_domain : place->domain;
}
