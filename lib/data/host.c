/* Describes the machine that a recording is made on. */
#include <stdio.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

#include "xperf/arch/cpuid.h"
#include "xperf/base/io.h"
#include "xperf/base/keyset.h"
#include "xperf/base/text.h"
#include "xperf/data/env.h"
#include "xperf/event/pmu.h"
#include "xperf/system/sysfs.h"

/* Moves a string from the heap into the description. NULL gives "". */
static const char *keep(struct xp_env *env, char *text)
{
	XP_AUTO_FREE char *owned = text;

	return xp_arena_strdup(&env->arena, owned ?: "");
}

/* Reading all of /proc/cpuinfo takes long on a large machine; the first CPU comes first. */
static const char *find_cpu_description(struct xp_env *env)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	const char *description = NULL;
	char line[256];

	if (!file)
		return NULL;
	while (!description && fgets(line, sizeof(line), file)) {
		char *colon = strchr(line, ':');

		if (colon && xp_skip_prefix(line, "model name"))
			description = xp_arena_strdup(&env->arena, xp_trim(colon + 1));
	}
	fclose(file);
	return description;
}

static const char *find_cpu_id(struct xp_env *env)
{
	XP_AUTO_FREE char *id = xp_cpuid_detect(xp_sysfs_root(), 0);

	return id ? keep(env, xp_cpuid_to_recorded(id)) : NULL;
}

static void describe_system(struct xp_env *env)
{
	struct utsname system;
	struct sysinfo memory;

	if (uname(&system) == 0) {
		env->hostname = xp_arena_strdup(&env->arena, system.nodename);
		env->os_release = xp_arena_strdup(&env->arena, system.release);
		env->arch = xp_arena_strdup(&env->arena, system.machine);
	}
	if (sysinfo(&memory) == 0)
		env->memory_kb = (uint64_t)memory.totalram * memory.mem_unit / 1024;
	env->tool_version = "xperf " XP_VERSION;
	env->cpu_description = find_cpu_description(env);
	env->cpu_id = find_cpu_id(env);
}

enum unit {
	UNIT_SOCKET = 1,
	UNIT_DIE,
	UNIT_CORE
};

/* The CPUs of each socket, die or core. */
static void list_siblings(struct xp_env *env, const struct xp_topology *topology, enum unit unit,
			  struct xp_texts *out)
{
	XP_AUTO_VEC XP_VEC(struct xp_cpus) members = { 0 };
	struct xp_keyset units = { 0 };

	XP_VEC_FOREACH(ids, &topology->cpus) {
		const uint64_t key[] = { (uint64_t)ids->socket, (uint64_t)ids->die,
					 (uint64_t)ids->core };
		const uint32_t index = xp_keyset_intern(&units, key, unit);

		xp_vec_resize(&members, units.count);
		xp_vec_push(&members.items[index], ids->cpu);
	}
	XP_VEC_FOREACH(cpus, &members) {
		xp_vec_push(out, keep(env, xp_cpus_format(cpus)));
		xp_vec_deinit(cpus);
	}
	xp_keyset_deinit(&units);
}

static uint32_t cache_number(const char *directory, const char *name)
{
	int64_t value;

	return xp_read_attribute_i64(&value, "%s/%s", directory, name) ? (uint32_t)value : 0;
}

/* A shared cache is described with the first of its CPUs. */
static void describe_caches(struct xp_env *env, int cpu)
{
	for (int index = 0;; index++) {
		XP_AUTO_FREE char *directory = xp_format(
			"%s/devices/system/cpu/cpu%d/cache/index%d", xp_sysfs_root(), cpu, index);
		XP_AUTO_FREE char *cpus = xp_read_attribute("%s/shared_cpu_list", directory);

		if (!cpus)
			return;
		if (strtol(cpus, NULL, 10) != cpu)
			continue;
		xp_vec_push(&env->caches,
			    { .level = cache_number(directory, "level"),
			      .line_size = cache_number(directory, "coherency_line_size"),
			      .sets = cache_number(directory, "number_of_sets"),
			      .ways = cache_number(directory, "ways_of_associativity"),
			      .type = keep(env, xp_read_attribute("%s/type", directory)),
			      .size = keep(env, xp_read_attribute("%s/size", directory)),
			      .cpus = keep(env, XP_TAKE(cpus)) });
	}
}

static void describe_cpus(struct xp_env *env)
{
	XP_AUTO_VEC struct xp_cpus present = xp_cpus_present();
	XP_AUTO(xp_topology_deinit) struct xp_topology topology = { 0 };

	xp_topology_init(&topology);
	env->cpus_online = (uint32_t)topology.cpus.count;
	env->cpus_available =
		(uint32_t)XP_MAX(xp_vec_last(&present), xp_vec_last(&topology.cpus).cpu) + 1;
	for (int cpu = 0; cpu < (int)env->cpus_available; cpu++) {
		const struct xp_cpu_ids offline = { cpu, -1, -1, -1, -1, .cluster = -1 };

		xp_vec_push(&env->cpu_ids, *(xp_topology_find(&topology, cpu) ?: &offline));
		describe_caches(env, cpu);
	}
	list_siblings(env, &topology, UNIT_SOCKET, &env->sockets);
	list_siblings(env, &topology, UNIT_DIE, &env->dies);
	list_siblings(env, &topology, UNIT_CORE, &env->cores);
}

static void describe_nodes(struct xp_env *env)
{
	XP_AUTO_FREE char *root = xp_format("%s/devices/system/node", xp_sysfs_root());
	XP_AUTO_FREE char *online = xp_read_attribute("%s/online", root);
	XP_AUTO_VEC struct xp_cpus numbers = { 0 };

	if (!online || !xp_succeeded(xp_cpus_parse(online, &numbers)))
		return;
	XP_VEC_FOREACH(number, &numbers) {
		XP_AUTO_FREE char *memory = xp_read_attribute("%s/node%d/meminfo", root, *number);

		xp_vec_push(&env->nodes, { .number = (uint32_t)*number,
					   .total_kb = xp_number_after(memory, "MemTotal:"),
					   .free_kb = xp_number_after(memory, "MemFree:"),
					   .cpus = keep(env, xp_read_attribute("%s/node%d/cpulist",
									       root, *number)) });
	}
}

static void describe_pmu(struct xp_env *env, const struct xp_pmu *pmu)
{
	const char *name = xp_arena_strdup(&env->arena, pmu->name);
	XP_AUTO_STRINGS struct xp_strings capabilities = xp_directory_entries("%s/caps", pmu->path);

	xp_vec_push(&env->pmus, { pmu->type, name });
	XP_VEC_FOREACH(capability, &capabilities)
		xp_vec_push(&env->capabilities, { name, xp_arena_strdup(&env->arena, *capability),
						  keep(env, xp_pmu_capability(pmu, *capability)) });
}

static void describe_pmus(struct xp_env *env)
{
	XP_AUTO(xp_pmus_deinit) struct xp_pmus pmus = { 0 };
	const struct xp_pmu_list *all = xp_pmus_all(&pmus);
	const struct xp_pmu_list *cores = xp_pmus_cores(&pmus);

	XP_VEC_FOREACH(pmu, all)
		describe_pmu(env, *pmu);
	if (cores->count < 2)
		return;
	XP_VEC_FOREACH(pmu, cores)
		xp_vec_push(&env->hybrid_pmus, { xp_arena_strdup(&env->arena, (*pmu)->name),
						 keep(env, xp_cpus_format(&(*pmu)->cpus)) });
}

void xp_env_describe_host(struct xp_env *env, char *const *command_line)
{
	for (; *command_line; command_line++)
		xp_vec_push(&env->command_line, xp_arena_strdup(&env->arena, *command_line));
	describe_system(env);
	describe_cpus(env);
	describe_nodes(env);
	describe_pmus(env);
}

void xp_env_set_clock(struct xp_env *env, int32_t clock_id)
{
	struct timespec resolution = { 0 };

	clock_getres(clock_id, &resolution);
	env->clock.id = clock_id;
	env->clock.resolution_ns = xp_timespec_ns(resolution);
	env->clock.wall_ns = xp_clock_ns(CLOCK_REALTIME);
	env->clock.clock_ns = xp_clock_ns(clock_id);
}
