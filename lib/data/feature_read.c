#include "feature.h"

/* clang-format off */
static const char *const feature_names[XP_FEATURE_KNOWN_END] = {
	[XP_FEATURE_TRACING_DATA] = "TRACING_DATA", "BUILD_ID", "HOSTNAME", "OSRELEASE", "VERSION",
	"ARCH", "NRCPUS", "CPUDESC", "CPUID", "TOTAL_MEM", "CMDLINE", "EVENT_DESC", "CPU_TOPOLOGY",
	"NUMA_TOPOLOGY", "BRANCH_STACK", "PMU_MAPPINGS", "GROUP_DESC", "AUXTRACE", "STAT", "CACHE",
	"SAMPLE_TIME", "MEM_TOPOLOGY", "CLOCKID", "DIR_FORMAT", "BPF_PROG_INFO", "BPF_BTF",
	"COMPRESSED", "CPU_PMU_CAPS", "CLOCK_DATA", "HYBRID_TOPOLOGY", "PMU_CAPS", "CPU_DOMAIN_INFO",
	"E_MACHINE", "CLN_SIZE",
};
/* clang-format on */

const char *xp_feature_name(uint64_t number)
{
	return number < XP_FEATURE_KNOWN_END ? feature_names[number] : NULL;
}

static const char *take_text(struct xp_recording *recording, struct xp_cursor *in)
{
	const uint32_t size = xp_cursor_u32(in);
	const char *bytes = xp_cursor_bytes(in, size);

	return bytes && size ? xp_arena_strndup(&recording->env.arena, bytes, size) : "";
}

static void take_texts(struct xp_recording *recording, struct xp_cursor *in, struct xp_texts *texts)
{
	for (uint32_t count = xp_cursor_u32(in); count && !in->overrun; count--)
		xp_vec_push(texts, take_text(recording, in));
}

static void read_tracing_data(struct xp_recording *recording, struct xp_cursor *in)
{
	xp_buf_append(&recording->tracing_data, in->at, in->left);
	xp_name_tracepoints(recording);
}

bool xp_build_id_read(struct xp_recording *recording, uint16_t misc, struct xp_cursor body)
{
	struct xp_build_id_entry entry;

	xp_cursor_read(&body, &entry, sizeof(entry));

	const char *path = xp_cursor_string(&body);
	const struct xp_build_id id = xp_build_id_from_bytes(
		entry.bytes, misc & XP_MISC_BUILD_ID_SIZE ? entry.size : XP_BUILD_ID_MAX);

	if (!body.overrun)
		xp_recording_add_binary(recording, path, misc & PERF_RECORD_MISC_CPUMODE_MASK, &id);
	return !body.overrun;
}

static void read_build_ids(struct xp_recording *recording, struct xp_cursor *in)
{
	while (in->left && !in->overrun) {
		struct xp_record header;

		xp_cursor_read(in, &header, sizeof(header));
		if (!xp_build_id_read(recording, header.misc,
				      xp_cursor_part(in, header.size - sizeof(header))))
			in->overrun = true;
	}
}

static void read_cpu_counts(struct xp_recording *recording, struct xp_cursor *in)
{
	recording->env.cpus_available = xp_cursor_u32(in);
	recording->env.cpus_online = xp_cursor_u32(in);
}

static void read_memory(struct xp_recording *recording, struct xp_cursor *in)
{
	recording->env.memory_kb = xp_cursor_u64(in);
}

static void read_command_line(struct xp_recording *recording, struct xp_cursor *in)
{
	take_texts(recording, in, &recording->env.command_line);
}

static void read_event_names(struct xp_recording *recording, struct xp_cursor *in)
{
	const uint32_t count = xp_cursor_u32(in);
	const uint32_t attr_size = xp_cursor_u32(in);

	for (uint32_t i = 0; i < count && !in->overrun; i++) {
		xp_cursor_bytes(in, attr_size);

		const uint32_t id_count = xp_cursor_u32(in);
		const char *name = take_text(recording, in);
		const xp_word *ids = xp_cursor_array(in, id_count, sizeof(*ids));
		struct xp_recorded_event *event =
			ids && id_count && ids[0] ? xp_recording_event(recording, ids[0]) : NULL;

		if (!event && count == recording->events.count)
			event = recording->events.items[i];
		if (event && *name && !in->overrun)
			event->name = name;
	}
}

/* Each part was added by a later version of perf; a pipe pads what it has to 8 bytes. */
static void read_cpu_topology(struct xp_recording *recording, struct xp_cursor *in)
{
	struct xp_env *env = &recording->env;

	take_texts(recording, in, &env->sockets);
	take_texts(recording, in, &env->cores);
	if (in->left / sizeof(uint64_t) < env->cpus_available)
		return;
	xp_vec_resize(&env->cpu_places, env->cpus_available);
	XP_VEC_FOREACH(place, &env->cpu_places) {
		place->cpu = (int)(place - env->cpu_places.items);
		place->core = (int)xp_cursor_u32(in);
		place->socket = (int)xp_cursor_u32(in);
	}
	if (in->left < sizeof(uint64_t))
		return;
	take_texts(recording, in, &env->dies);
	XP_VEC_FOREACH(place, &env->cpu_places)
		place->die = (int)xp_cursor_u32(in);
}

static void read_nodes(struct xp_recording *recording, struct xp_cursor *in)
{
	for (uint32_t count = xp_cursor_u32(in); count && !in->overrun; count--) {
		struct xp_numa_node *node = xp_vec_add(&recording->env.nodes);

		node->number = xp_cursor_u32(in);
		node->total_kb = xp_cursor_u64(in);
		node->free_kb = xp_cursor_u64(in);
		node->cpus = take_text(recording, in);
	}
}

static void read_pmus(struct xp_recording *recording, struct xp_cursor *in)
{
	for (uint32_t count = xp_cursor_u32(in); count && !in->overrun; count--) {
		struct xp_pmu_number *pmu = xp_vec_add(&recording->env.pmus);

		pmu->type = xp_cursor_u32(in);
		pmu->name = take_text(recording, in);
	}
}

static void read_groups(struct xp_recording *recording, struct xp_cursor *in)
{
	for (uint32_t count = xp_cursor_u32(in); count && !in->overrun; count--) {
		const char *name = take_text(recording, in);
		const uint32_t leader = xp_cursor_u32(in);
		const uint32_t size = xp_cursor_u32(in);

		if (!xp_recording_set_group(recording, leader, size,
					    strcmp(name, XP_ANONYMOUS_GROUP) != 0 ? name : NULL))
			in->overrun = true;
	}
}

static void read_stat_mark(struct xp_recording *recording, struct xp_cursor *in)
{
	(void)in;
	recording->file.counts_only = true;
}

static void read_caches(struct xp_recording *recording, struct xp_cursor *in)
{
	if (xp_cursor_u32(in) != XP_FEATURE_LAYOUT_VERSION)
		return;
	for (uint32_t count = xp_cursor_u32(in); count && !in->overrun; count--) {
		struct xp_cpu_cache *cache = xp_vec_add(&recording->env.caches);

		cache->level = xp_cursor_u32(in);
		cache->line_size = xp_cursor_u32(in);
		cache->sets = xp_cursor_u32(in);
		cache->ways = xp_cursor_u32(in);
		cache->type = take_text(recording, in);
		cache->size = take_text(recording, in);
		cache->cpus = take_text(recording, in);
	}
}

static void read_sample_times(struct xp_recording *recording, struct xp_cursor *in)
{
	recording->first_sample_time = xp_cursor_u64(in);
	recording->last_sample_time = xp_cursor_u64(in);
}

static void read_clock_resolution(struct xp_recording *recording, struct xp_cursor *in)
{
	recording->env.clock.resolution_ns = xp_cursor_u64(in);
}

static void read_clock(struct xp_recording *recording, struct xp_cursor *in)
{
	if (xp_cursor_u32(in) != XP_FEATURE_LAYOUT_VERSION)
		return;
	recording->env.clock.id = (int32_t)xp_cursor_u32(in);
	recording->env.clock.wall_ns = xp_cursor_u64(in);
	recording->env.clock.clock_ns = xp_cursor_u64(in);
}

static void read_compression(struct xp_recording *recording, struct xp_cursor *in)
{
	xp_cursor_u64(in); /* version and method */
	recording->file.compression_level = xp_cursor_u32(in);
	recording->file.compression_ratio = xp_cursor_u32(in);
}

static void read_hybrid_pmus(struct xp_recording *recording, struct xp_cursor *in)
{
	for (uint32_t count = xp_cursor_u32(in); count && !in->overrun; count--) {
		struct xp_core_pmu *pmu = xp_vec_add(&recording->env.hybrid_pmus);

		pmu->name = take_text(recording, in);
		pmu->cpus = take_text(recording, in);
	}
}

static void read_cpu_capabilities(struct xp_recording *recording, struct xp_cursor *in)
{
	for (uint32_t count = xp_cursor_u32(in); count && !in->overrun; count--) {
		struct xp_pmu_capability *capability = xp_vec_add(&recording->env.capabilities);

		capability->pmu = "cpu";
		capability->name = take_text(recording, in);
		capability->value = take_text(recording, in);
	}
}

/* A PMU's name follows its capabilities. */
static void read_pmu_capabilities(struct xp_recording *recording, struct xp_cursor *in)
{
	struct xp_env *env = &recording->env;

	for (uint32_t count = xp_cursor_u32(in); count && !in->overrun; count--) {
		const size_t first = env->capabilities.count;

		read_cpu_capabilities(recording, in);

		const char *pmu = take_text(recording, in);

		for (size_t i = first; i < env->capabilities.count; i++)
			env->capabilities.items[i].pmu = pmu;
	}
}

static void (*const readers[XP_FEATURE_KNOWN_END])(struct xp_recording *, struct xp_cursor *) = {
	[XP_FEATURE_TRACING_DATA] = read_tracing_data,
	[XP_FEATURE_BUILD_ID] = read_build_ids,
	[XP_FEATURE_NRCPUS] = read_cpu_counts,
	[XP_FEATURE_TOTAL_MEM] = read_memory,
	[XP_FEATURE_CMDLINE] = read_command_line,
	[XP_FEATURE_EVENT_DESC] = read_event_names,
	[XP_FEATURE_CPU_TOPOLOGY] = read_cpu_topology,
	[XP_FEATURE_NUMA_TOPOLOGY] = read_nodes,
	[XP_FEATURE_PMU_MAPPINGS] = read_pmus,
	[XP_FEATURE_GROUP_DESC] = read_groups,
	[XP_FEATURE_STAT] = read_stat_mark,
	[XP_FEATURE_CACHE] = read_caches,
	[XP_FEATURE_SAMPLE_TIME] = read_sample_times,
	[XP_FEATURE_CLOCKID] = read_clock_resolution,
	[XP_FEATURE_COMPRESSED] = read_compression,
	[XP_FEATURE_CPU_PMU_CAPS] = read_cpu_capabilities,
	[XP_FEATURE_CLOCK_DATA] = read_clock,
	[XP_FEATURE_HYBRID_TOPOLOGY] = read_hybrid_pmus,
	[XP_FEATURE_PMU_CAPS] = read_pmu_capabilities,
};

void xp_feature_read(struct xp_recording *recording, uint64_t number, struct xp_cursor payload)
{
	if (!xp_feature_name(number)) {
		recording->unknown_features++;
		return;
	}
	if (xp_bit_is_set(recording->file.features, number))
		return;
	xp_bit_set(recording->file.features, number);
	/* perf leaves a section empty where it could not find out. */
	if (!payload.left && number != XP_FEATURE_STAT)
		return;

	const size_t text_offset = xp_feature_text_offset(number);

	if (text_offset)
		*(const char **)((char *)&recording->env + text_offset) =
			take_text(recording, &payload);
	else if (readers[number])
		readers[number](recording, &payload);
	recording->damaged_features += payload.overrun;
}
