#include "xperf/base/io.h"
#include "xperf/base/keyset.h"
#include "xperf/base/text.h"
#include "xperf/system/cpus.h"
#include "xperf/system/sysfs.h"

static int compare_cpu_to_ids(const void *cpu, const void *ids)
{
	return XP_COMPARE(*(const int *)cpu, ((const struct xp_cpu_ids *)ids)->cpu);
}

const struct xp_cpu_ids *xp_topology_find(const struct xp_topology *topology, int cpu)
{
	if (!topology->cpus.count)
		return NULL;
	return bsearch(&cpu, topology->cpus.items, topology->cpus.count, sizeof(struct xp_cpu_ids),
		       compare_cpu_to_ids);
}

/* The kernel writes -1 for an id that the firmware does not give. */
static int read_id(int cpu, const char *file, int otherwise)
{
	int64_t id;

	if (!xp_read_attribute_i64(&id, "%s/devices/system/cpu/cpu%d/topology/%s", xp_sysfs_root(),
				   cpu, file))
		return otherwise;
	return id >= 0 && id <= INT32_MAX ? (int)id : otherwise;
}

static void read_node(struct xp_topology *topology, const char *name)
{
	const char *number = xp_skip_prefix(name, "node");
	XP_AUTO_VEC struct xp_cpus cpus = { 0 };
	uint64_t node;

	if (!number || !xp_parse_u64(number, &node) || node > INT32_MAX ||
	    !xp_cpus_read(&cpus, "%s/devices/system/node/%s/cpulist", xp_sysfs_root(), name))
		return;
	XP_VEC_FOREACH(ids, &topology->cpus)
		if (xp_cpus_contain(&cpus, ids->cpu))
			ids->node = (int)node;
}

static void count_parts(struct xp_topology *topology)
{
	XP_AUTO(xp_keyset_deinit) struct xp_keyset sockets = { 0 };
	XP_AUTO(xp_keyset_deinit) struct xp_keyset dies = { 0 };
	XP_AUTO(xp_keyset_deinit) struct xp_keyset cores = { 0 };
	XP_AUTO(xp_keyset_deinit) struct xp_keyset nodes = { 0 };

	XP_VEC_FOREACH(ids, &topology->cpus) {
		const uint64_t path[] = { ids->socket, ids->die, ids->core };

		xp_keyset_intern(&sockets, path, 1);
		xp_keyset_intern(&dies, path, 2);
		xp_keyset_intern(&cores, path, 3);
		xp_keyset_insert(&nodes, ids->node);
	}
	topology->sockets = sockets.count;
	topology->dies = dies.count;
	topology->cores = cores.count;
	topology->nodes = nodes.count;
	topology->smt = cores.count < topology->cpus.count;
}

void xp_topology_init(struct xp_topology *topology)
{
	XP_AUTO_VEC struct xp_cpus online = xp_cpus_online();
	/* A kernel without NUMA has no such directory, and one node. */
	XP_AUTO_STRINGS struct xp_strings nodes =
		xp_directory_entries("%s/devices/system/node", xp_sysfs_root());

	*topology = (struct xp_topology){ 0 };
	XP_VEC_FOREACH(cpu, &online)
		*xp_vec_add(&topology->cpus) = (struct xp_cpu_ids){
			.cpu = *cpu,
			.core = read_id(*cpu, "core_id", *cpu),
			.die = read_id(*cpu, "die_id", 0),
			.cluster = read_id(*cpu, "cluster_id", -1),
			.socket = read_id(*cpu, "physical_package_id", 0),
		};
	XP_VEC_FOREACH(name, &nodes)
		read_node(topology, *name);
	count_parts(topology);
}

void xp_topology_deinit(struct xp_topology *topology)
{
	xp_vec_deinit(&topology->cpus);
}
