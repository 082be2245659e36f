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
	XP_VEC_FOREACH(ids, &env->cpu_ids) {
		xp_buf_u32(out, (uint32_t)ids->core);
		xp_buf_u32(out, (uint32_t)ids->socket);
	}
	put_texts(out, &env->dies);
	XP_VEC_FOREACH(ids, &env->cpu_ids)
		xp_buf_u32(out, (uint32_t)ids->die);
	return env->cpu_ids.count;
}

static bool write_branch_mark(const struct xp_recording *recording, struct xp_buf *out)
{
	(void)out;
	XP_VEC_FOREACH(event, &recording->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			return true;
	return false;
}

static bool write_stat_mark(const struct xp_recording *recording, struct xp_buf *out)
{
	(void)out;
	return recording->file.counts_only;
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

/* False if all are 0 or NULL. */
static bool put_members(const struct xp_member *member, const char *base, struct xp_buf *out)
{
	bool any = false;

	for (; member->type; member++) {
		const void *value = base + member->offset;

		if (member->type == XP_MEMBER_TEXT) {
			put_text(out, *(const char *const *)value ?: "");
			any |= *(const char *const *)value != NULL;
		} else if (member->type == XP_MEMBER_U64) {
			xp_buf_u64(out, *(const uint64_t *)value);
			any |= *(const uint64_t *)value != 0;
		} else {
			xp_buf_u32(out, *(const uint32_t *)value);
			any |= *(const uint32_t *)value != 0;
		}
	}
	return any;
}

static bool write_by_layout(const struct xp_recording *recording,
			    const struct xp_feature_layout *layout, struct xp_buf *out)
{
	const struct xp_feature_list *list = (const void *)((const char *)recording + layout->list);

	if (layout->versioned)
		xp_buf_u32(out, XP_FEATURE_LAYOUT_VERSION);
	if (!layout->list)
		return put_members(layout->members, (const char *)recording, out);
	put_count(out, list->count);
	for (size_t i = 0; i < list->count; i++)
		put_members(layout->members, list->items + i * layout->item_size, out);
	return list->count;
}

/* Each tells whether what it appended is worth keeping. */
static bool (*const writers[XP_FEATURE_PORTABLE_END])(const struct xp_recording *,
						      struct xp_buf *) = {
	[XP_FEATURE_TRACING_DATA] = write_tracing_data,
	[XP_FEATURE_BUILD_ID] = write_build_ids,
	[XP_FEATURE_EVENT_DESC] = write_event_names,
	[XP_FEATURE_CPU_TOPOLOGY] = write_cpu_topology,
	[XP_FEATURE_BRANCH_STACK] = write_branch_mark,
	[XP_FEATURE_GROUP_DESC] = write_groups,
	[XP_FEATURE_STAT] = write_stat_mark,
	[XP_FEATURE_CPU_PMU_CAPS] = write_cpu_capabilities,
	[XP_FEATURE_PMU_CAPS] = write_pmu_capabilities,
};

bool xp_feature_write(const struct xp_recording *recording, enum xp_feature feature,
		      struct xp_buf *out)
{
	const size_t start = out->size;
	const struct xp_feature_layout *layout = xp_feature_layout(feature);

	XP_VEC_FOREACH(opaque, &recording->opaque_features) {
		if (opaque->number == feature) {
			xp_buf_append(out, opaque->payload.bytes, opaque->payload.size);
			return true;
		}
	}
	if (layout ? write_by_layout(recording, layout, out)
		   : writers[feature] && writers[feature](recording, out))
		return true;
	xp_buf_resize(out, start);
	return false;
}
