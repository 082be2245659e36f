#include "feature.h"

#define TEXT_ALIGNMENT 64

static void put_text(struct xp_buf *out, const char *text)
{
	const size_t length = strlen(text);
	const size_t size = xp_align_up(length + 1, TEXT_ALIGNMENT);

	xp_buf_u32(out, (uint32_t)size);
	xp_buf_append(out, text, length);
	xp_buf_repeat(out, 0, size - length);
}

static void put_count(struct xp_buf *out, size_t count)
{
	xp_buf_u32(out, (uint32_t)count);
}

static void put_texts(struct xp_buf *out, const struct xp_texts *texts)
{
	put_count(out, texts->count);
	XP_VEC_FOREACH(text, texts)
		put_text(out, *text);
}

static bool write_tracing_data(const struct xp_recording *recording, struct xp_buf *out)
{
	xp_buf_append(out, recording->tracing_data.data, recording->tracing_data.size);
	return recording->tracing_data.size;
}

void xp_build_id_write(const struct xp_recorded_binary *binary, struct xp_buf *out)
{
	const size_t start =
		xp_record_begin(out, XP_RECORD_BUILD_ID, binary->cpumode | XP_MISC_BUILD_ID_SIZE);
	struct xp_build_id_entry entry = { .pid = XP_NO_ID, .size = binary->build_id.size };

	memcpy(entry.bytes, binary->build_id.bytes, entry.size);
	xp_buf_append(out, &entry, sizeof(entry));
	xp_buf_append(out, binary->path, strlen(binary->path) + 1);
	xp_record_end(out, start);
}

static bool write_build_ids(const struct xp_recording *recording, struct xp_buf *out)
{
	XP_VEC_FOREACH(binary, &recording->binaries)
		xp_build_id_write(binary, out);
	return recording->binaries.count;
}

static bool write_cpu_counts(const struct xp_recording *recording, struct xp_buf *out)
{
	xp_buf_u32(out, recording->env.cpus_available);
	xp_buf_u32(out, recording->env.cpus_online);
	return recording->env.cpus_available;
}

static bool write_memory(const struct xp_recording *recording, struct xp_buf *out)
{
	xp_buf_u64(out, recording->env.memory_kb);
	return recording->env.memory_kb;
}

static bool write_command_line(const struct xp_recording *recording, struct xp_buf *out)
{
	put_texts(out, &recording->env.command_line);
	return recording->env.command_line.count;
}

static bool write_event_names(const struct xp_recording *recording, struct xp_buf *out)
{
	put_count(out, recording->events.count);
	xp_buf_u32(out, XP_ATTR_SIZE_PORTABLE);
	for (size_t i = 0; i < recording->events.count; i++) {
		const struct xp_recorded_event *event = recording->events.items[i];

		xp_attr_put(out, &event->attr);
		put_count(out, event->ids.count);
		put_text(out, event->name);
		xp_buf_append(out, event->ids.items, event->ids.count * sizeof(uint64_t));
	}
	return true;
}

static bool write_cpu_topology(const struct xp_recording *recording, struct xp_buf *out)
{
	const struct xp_env *env = &recording->env;

	put_texts(out, &env->sockets);
	put_texts(out, &env->cores);
	XP_VEC_FOREACH(place, &env->cpu_places) {
		xp_buf_u32(out, (uint32_t)place->core);
		xp_buf_u32(out, (uint32_t)place->socket);
	}
	put_texts(out, &env->dies);
	XP_VEC_FOREACH(place, &env->cpu_places)
		xp_buf_u32(out, (uint32_t)place->die);
	return env->cpu_places.count;
}

static bool write_nodes(const struct xp_recording *recording, struct xp_buf *out)
{
	put_count(out, recording->env.nodes.count);
	XP_VEC_FOREACH(node, &recording->env.nodes) {
		xp_buf_u32(out, node->number);
		xp_buf_u64(out, node->total_kb);
		xp_buf_u64(out, node->free_kb);
		put_text(out, node->cpus);
	}
	return recording->env.nodes.count;
}

static bool write_branch_mark(const struct xp_recording *recording, struct xp_buf *out)
{
	(void)out;
	XP_VEC_FOREACH(event, &recording->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			return true;
	return false;
}

static bool write_pmus(const struct xp_recording *recording, struct xp_buf *out)
{
	put_count(out, recording->env.pmus.count);
	XP_VEC_FOREACH(pmu, &recording->env.pmus) {
		xp_buf_u32(out, pmu->type);
		put_text(out, pmu->name);
	}
	return recording->env.pmus.count;
}

static bool write_groups(const struct xp_recording *recording, struct xp_buf *out)
{
	size_t count = 0;

	XP_VEC_FOREACH(event, &recording->events)
		count += (*event)->group_size > 1;
	put_count(out, count);
	XP_VEC_FOREACH(event, &recording->events) {
		if ((*event)->group_size <= 1)
			continue;
		put_text(out, (*event)->group_name ?: XP_ANONYMOUS_GROUP);
		xp_buf_u32(out, (*event)->index);
		xp_buf_u32(out, (*event)->group_size);
	}
	return count;
}

static bool write_caches(const struct xp_recording *recording, struct xp_buf *out)
{
	xp_buf_u32(out, XP_FEATURE_LAYOUT_VERSION);
	put_count(out, recording->env.caches.count);
	XP_VEC_FOREACH(cache, &recording->env.caches) {
		xp_buf_u32(out, cache->level);
		xp_buf_u32(out, cache->line_size);
		xp_buf_u32(out, cache->sets);
		xp_buf_u32(out, cache->ways);
		put_text(out, cache->type);
		put_text(out, cache->size);
		put_text(out, cache->cpus);
	}
	return recording->env.caches.count;
}

static bool write_sample_times(const struct xp_recording *recording, struct xp_buf *out)
{
	xp_buf_u64(out, recording->first_sample_time);
	xp_buf_u64(out, recording->last_sample_time);
	return recording->last_sample_time;
}

static bool write_clock_resolution(const struct xp_recording *recording, struct xp_buf *out)
{
	xp_buf_u64(out, recording->env.clock.resolution_ns);
	return recording->env.clock.resolution_ns;
}

static bool write_clock(const struct xp_recording *recording, struct xp_buf *out)
{
	xp_buf_u32(out, XP_FEATURE_LAYOUT_VERSION);
	xp_buf_u32(out, (uint32_t)recording->env.clock.id);
	xp_buf_u64(out, recording->env.clock.wall_ns);
	xp_buf_u64(out, recording->env.clock.clock_ns);
	return recording->env.clock.wall_ns;
}

static bool write_hybrid_pmus(const struct xp_recording *recording, struct xp_buf *out)
{
	put_count(out, recording->env.hybrid_pmus.count);
	XP_VEC_FOREACH(pmu, &recording->env.hybrid_pmus) {
		put_text(out, pmu->name);
		put_text(out, pmu->cpus);
	}
	return recording->env.hybrid_pmus.count;
}

static bool put_capabilities(const struct xp_env *env, const char *pmu, struct xp_buf *out)
{
	size_t count = 0;

	XP_VEC_FOREACH(capability, &env->capabilities)
		count += strcmp(capability->pmu, pmu) == 0;
	put_count(out, count);
	XP_VEC_FOREACH(capability, &env->capabilities) {
		if (strcmp(capability->pmu, pmu) != 0)
			continue;
		put_text(out, capability->name);
		put_text(out, capability->value);
	}
	return count;
}

static bool write_cpu_capabilities(const struct xp_recording *recording, struct xp_buf *out)
{
	return put_capabilities(&recording->env, "cpu", out);
}

static bool write_pmu_capabilities(const struct xp_recording *recording, struct xp_buf *out)
{
	XP_AUTO_VEC struct xp_texts pmus = { 0 };

	XP_VEC_FOREACH(capability, &recording->env.capabilities)
		if (strcmp(capability->pmu, "cpu") != 0 &&
		    (!pmus.count || strcmp(capability->pmu, xp_vec_last(&pmus)) != 0))
			xp_vec_push(&pmus, capability->pmu);
	put_count(out, pmus.count);
	XP_VEC_FOREACH(pmu, &pmus) {
		put_capabilities(&recording->env, *pmu, out);
		put_text(out, *pmu);
	}
	return pmus.count;
}

/* Each tells whether what it appended is worth keeping. */
static bool (*const writers[XP_FEATURE_PORTABLE_END])(const struct xp_recording *,
						      struct xp_buf *) = {
	[XP_FEATURE_TRACING_DATA] = write_tracing_data,
	[XP_FEATURE_BUILD_ID] = write_build_ids,
	[XP_FEATURE_NRCPUS] = write_cpu_counts,
	[XP_FEATURE_TOTAL_MEM] = write_memory,
	[XP_FEATURE_CMDLINE] = write_command_line,
	[XP_FEATURE_EVENT_DESC] = write_event_names,
	[XP_FEATURE_CPU_TOPOLOGY] = write_cpu_topology,
	[XP_FEATURE_NUMA_TOPOLOGY] = write_nodes,
	[XP_FEATURE_BRANCH_STACK] = write_branch_mark,
	[XP_FEATURE_PMU_MAPPINGS] = write_pmus,
	[XP_FEATURE_GROUP_DESC] = write_groups,
	[XP_FEATURE_CACHE] = write_caches,
	[XP_FEATURE_SAMPLE_TIME] = write_sample_times,
	[XP_FEATURE_CLOCKID] = write_clock_resolution,
	[XP_FEATURE_CPU_PMU_CAPS] = write_cpu_capabilities,
	[XP_FEATURE_CLOCK_DATA] = write_clock,
	[XP_FEATURE_HYBRID_TOPOLOGY] = write_hybrid_pmus,
	[XP_FEATURE_PMU_CAPS] = write_pmu_capabilities,
};

bool xp_feature_write(const struct xp_recording *recording, enum xp_feature feature,
		      struct xp_buf *out)
{
	const size_t start = out->size;
	const size_t text_offset = xp_feature_text_offset(feature);

	if (text_offset) {
		const char *text =
			*(const char *const *)((const char *)&recording->env + text_offset);

		if (text)
			put_text(out, text);
		return text;
	}
	if (writers[feature] && writers[feature](recording, out))
		return true;
	xp_buf_resize(out, start);
	return false;
}
