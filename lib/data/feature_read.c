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
	xp_vec_resize(&env->cpu_ids, env->cpus_available);
	XP_VEC_FOREACH(ids, &env->cpu_ids) {
		ids->cpu = (int)(ids - env->cpu_ids.items);
		ids->cluster = -1;
		ids->core = (int)xp_cursor_u32(in);
		ids->socket = (int)xp_cursor_u32(in);
	}
	if (in->left < sizeof(uint64_t))
		return;
	take_texts(recording, in, &env->dies);
	XP_VEC_FOREACH(ids, &env->cpu_ids)
		ids->die = (int)xp_cursor_u32(in);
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

static void read_compression(struct xp_recording *recording, struct xp_cursor *in)
{
	xp_cursor_u64(in); /* version and method */
	recording->file.compression_level = xp_cursor_u32(in);
	recording->file.compression_ratio = xp_cursor_u32(in);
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

static void read_members(struct xp_recording *recording, const struct xp_member *member, char *base,
			 struct xp_cursor *in)
{
	for (; member->type; member++) {
		void *value = base + member->offset;

		if (member->type == XP_MEMBER_TEXT)
			*(const char **)value = take_text(recording, in);
		else if (member->type == XP_MEMBER_U64)
			*(uint64_t *)value = xp_cursor_u64(in);
		else
			*(uint32_t *)value = xp_cursor_u32(in);
	}
}

static void read_by_layout(struct xp_recording *recording, const struct xp_feature_layout *layout,
			   struct xp_cursor *in)
{
	struct xp_feature_list *list = (void *)((char *)recording + layout->list);

	if (layout->versioned && xp_cursor_u32(in) != XP_FEATURE_LAYOUT_VERSION)
		return;
	if (!layout->list) {
		read_members(recording, layout->members, (char *)recording, in);
		return;
	}
	for (uint32_t count = xp_cursor_u32(in); count && !in->overrun; count--) {
		if (list->count == list->capacity)
			list->items =
				xp_vec_grow(list->items, &list->capacity, 0, layout->item_size);
		read_members(recording, layout->members,
			     list->items + list->count++ * layout->item_size, in);
	}
}

static void (*const readers[XP_FEATURE_KNOWN_END])(struct xp_recording *, struct xp_cursor *) = {
	[XP_FEATURE_TRACING_DATA] = read_tracing_data,
	[XP_FEATURE_BUILD_ID] = read_build_ids,
	[XP_FEATURE_EVENT_DESC] = read_event_names,
	[XP_FEATURE_CPU_TOPOLOGY] = read_cpu_topology,
	[XP_FEATURE_GROUP_DESC] = read_groups,
	[XP_FEATURE_STAT] = read_stat_mark,
	[XP_FEATURE_COMPRESSED] = read_compression,
	[XP_FEATURE_CPU_PMU_CAPS] = read_cpu_capabilities,
	[XP_FEATURE_PMU_CAPS] = read_pmu_capabilities,
};

static void keep_opaque(struct xp_recording *recording, uint64_t number, struct xp_cursor payload)
{
	const uint8_t *copy =
		memcpy(xp_arena_alloc(&recording->arena, payload.left), payload.at, payload.left);

	xp_vec_push(&recording->opaque_features, { number, { copy, payload.left } });
}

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

	if (xp_feature_layout(number))
		read_by_layout(recording, xp_feature_layout(number), &payload);
	else if (readers[number])
		readers[number](recording, &payload);
	else if (number == XP_FEATURE_MEM_TOPOLOGY || number == XP_FEATURE_BPF_PROG_INFO ||
		 number == XP_FEATURE_BPF_BTF)
		keep_opaque(recording, number, payload);
	recording->damaged_features += payload.overrun;
}
