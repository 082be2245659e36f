/* The features that are plain numbers and texts. One row serves both reading and writing. */
#include "feature.h"

/* clang-format off */
#define MEMBER(type, name) \
	{ _Generic(((type *)NULL)->name, const char *: XP_MEMBER_TEXT, uint64_t: XP_MEMBER_U64, \
		   uint32_t: XP_MEMBER_U32, int32_t: XP_MEMBER_U32), offsetof(type, name) }
#define OWN(name) MEMBER(struct xp_recording, name)
#define LIST(name) \
	.list = offsetof(struct xp_recording, name), \
	.item_size = sizeof(*((struct xp_recording *)NULL)->name.items)
#define NODE(name) MEMBER(struct xp_numa_node, name)
#define PMU(name) MEMBER(struct xp_pmu_number, name)
#define CACHE(name) MEMBER(struct xp_cpu_cache, name)
#define CORE_PMU(name) MEMBER(struct xp_core_pmu, name)

static const struct xp_feature_layout layouts[XP_FEATURE_KNOWN_END] = {
	[XP_FEATURE_HOSTNAME] = { .members = { OWN(env.hostname) } },
	[XP_FEATURE_OSRELEASE] = { .members = { OWN(env.os_release) } },
	[XP_FEATURE_VERSION] = { .members = { OWN(env.tool_version) } },
	[XP_FEATURE_ARCH] = { .members = { OWN(env.arch) } },
	[XP_FEATURE_NRCPUS] = { .members = { OWN(env.cpus_available), OWN(env.cpus_online) } },
	[XP_FEATURE_CPUDESC] = { .members = { OWN(env.cpu_description) } },
	[XP_FEATURE_CPUID] = { .members = { OWN(env.cpu_id) } },
	[XP_FEATURE_TOTAL_MEM] = { .members = { OWN(env.memory_kb) } },
	[XP_FEATURE_CMDLINE] = { .members = { { XP_MEMBER_TEXT, 0 } }, LIST(env.command_line) },
	[XP_FEATURE_NUMA_TOPOLOGY] = { .members = { NODE(number), NODE(total_kb), NODE(free_kb),
						    NODE(cpus) }, LIST(env.nodes) },
	[XP_FEATURE_PMU_MAPPINGS] = { .members = { PMU(type), PMU(name) }, LIST(env.pmus) },
	[XP_FEATURE_CACHE] = { .members = { CACHE(level), CACHE(line_size), CACHE(sets),
					    CACHE(ways), CACHE(type), CACHE(size), CACHE(cpus) },
			       LIST(env.caches), .versioned = true },
	[XP_FEATURE_SAMPLE_TIME] = { .members = { OWN(first_sample_time), OWN(last_sample_time) } },
	[XP_FEATURE_CLOCKID] = { .members = { OWN(env.clock.resolution_ns) } },
	[XP_FEATURE_CLOCK_DATA] = { .members = { OWN(env.clock.id), OWN(env.clock.wall_ns),
						 OWN(env.clock.clock_ns) }, .versioned = true },
	[XP_FEATURE_HYBRID_TOPOLOGY] = { .members = { CORE_PMU(name), CORE_PMU(cpus) },
					 LIST(env.hybrid_pmus) },
};
/* clang-format on */

const struct xp_feature_layout *xp_feature_layout(enum xp_feature feature)
{
	return layouts[feature].members[0].type ? &layouts[feature] : NULL;
}
