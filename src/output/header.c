#include "output/header.h"

#include <inttypes.h>

#include "output/attr.h"
#include "output/escape.h"

XP_PRINTF(2) static void comment(FILE *out, const char *format, ...)
{
	XP_AUTO_FREE char *text = XP_FORMAT_ARGUMENTS(format);

	xp_print_escaped(out, "# %s", text);
}

static void print_text(FILE *out, const char *label, const char *text)
{
	if (text)
		comment(out, "%s : %s", label, text);
}

static void print_file(FILE *out, const struct xp_recording *recording)
{
	struct tm local;
	char date[64];

	if (recording->file.modified && localtime_r(&recording->file.modified, &local) &&
	    strftime(date, sizeof(date), "%a %b %e %T %Y", &local))
		comment(out, "captured on    : %s", date);
	if (!recording->file.pipe) {
		comment(out, "data offset    : %" PRIu64, recording->file.data_offset);
		comment(out, "data size      : %" PRIu64, recording->file.data_size);
	}
	print_text(out, "incomplete    ", recording->incomplete);
}

static void print_machine(FILE *out, const struct xp_env *env)
{
	XP_AUTO_BUF struct xp_buf command = { 0 };

	print_text(out, "hostname", env->hostname);
	print_text(out, "os release", env->os_release);
	print_text(out, "perf version", env->tool_version);
	print_text(out, "arch", env->arch);
	if (env->cpus_available) {
		comment(out, "nrcpus online : %" PRIu32, env->cpus_online);
		comment(out, "nrcpus avail : %" PRIu32, env->cpus_available);
	}
	print_text(out, "cpudesc", env->cpu_description);
	print_text(out, "cpuid", env->cpu_id);
	if (env->memory_kb)
		comment(out, "total memory : %" PRIu64 " kB", env->memory_kb);
	XP_VEC_FOREACH(word, &env->command_line)
		xp_buf_printf(&command, "%s%s", command.size ? " " : "", *word);
	print_text(out, "cmdline", command.data);
}

static void print_event(FILE *out, const struct xp_recorded_event *event)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	XP_VEC_FOREACH(id, &event->ids)
		xp_buf_printf(&text, "%s%" PRIu64, text.size ? ", " : "id = { ", *id);
	if (text.size)
		xp_buf_puts(&text, " }, ");
	xp_format_attr(&text, &event->attr, " = ");
	comment(out, "event : name = %s, %s", event->name, xp_buf_text(&text));
}

void xp_format_group(struct xp_buf *out, const struct xp_recording *recording,
		     const struct xp_recorded_event *leader)
{
	if (leader->group_size < 2) {
		xp_buf_puts(out, leader->name);
		return;
	}
	xp_buf_puts(out, leader->group_name ?: "");
	for (uint32_t i = 0; i < leader->group_size; i++)
		xp_buf_printf(out, "%c%s", i ? ',' : '{',
			      recording->events.items[leader->index + i]->name);
	xp_buf_puts(out, "}");
}

static void print_group(FILE *out, const struct xp_recording *recording,
			const struct xp_recorded_event *leader)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	xp_format_group(&text, recording, leader);
	comment(out, "group: %s", text.data);
}

static void print_topology(FILE *out, const struct xp_env *env)
{
	XP_VEC_FOREACH(cpus, &env->sockets)
		print_text(out, "sibling sockets", *cpus);
	XP_VEC_FOREACH(cpus, &env->dies)
		print_text(out, "sibling dies   ", *cpus);
	XP_VEC_FOREACH(cpus, &env->cores)
		print_text(out, "sibling threads", *cpus);
	XP_VEC_FOREACH(ids, &env->cpu_ids)
		comment(out, "CPU %d: Core ID %d, Die ID %d, Socket ID %d", ids->cpu, ids->core,
			ids->die, ids->socket);
	XP_VEC_FOREACH(node, &env->nodes) {
		comment(out,
			"node%" PRIu32 " meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB",
			node->number, node->total_kb, node->free_kb);
		comment(out, "node%" PRIu32 " cpu list : %s", node->number, node->cpus);
	}
	if (env->caches.count)
		comment(out, "CPU cache info:");
	XP_VEC_FOREACH(cache, &env->caches)
		comment(out, " L%" PRIu32 " %-15s %8s [%s]", cache->level, cache->type, cache->size,
			cache->cpus);
}

static void print_pmus(FILE *out, const struct xp_env *env)
{
	const size_t count = env->capabilities.count;
	XP_AUTO_BUF struct xp_buf list = { 0 };

	XP_VEC_FOREACH(pmu, &env->pmus)
		xp_buf_printf(&list, "%s%s = %" PRIu32, list.size ? ", " : "", pmu->name,
			      pmu->type);
	if (list.size)
		comment(out, "pmu mappings: %s", list.data);
	XP_VEC_FOREACH(pmu, &env->hybrid_pmus)
		comment(out, "%s cpu list : %s", pmu->name, pmu->cpus);
	xp_buf_resize(&list, 0);
	for (size_t i = 0; i < count; i++) {
		const struct xp_pmu_capability *capability = &env->capabilities.items[i];

		xp_buf_printf(&list, "%s%s=%s", list.size ? ", " : "", capability->name,
			      capability->value);
		if (i + 1 < count && strcmp(capability[1].pmu, capability->pmu) == 0)
			continue;
		comment(out, "%s pmu capabilities: %s", capability->pmu, list.data);
		xp_buf_resize(&list, 0);
	}
}

static double seconds(uint64_t nanoseconds)
{
	const uint64_t microseconds = nanoseconds / XP_NS_PER_US;

	return (double)microseconds / 1e6;
}

static void print_times(FILE *out, const struct xp_recording *recording)
{
	static const char *const clock_names[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};
	const struct xp_env *env = &recording->env;
	const uint32_t clock = (uint32_t)env->clock.id;
	const char *name = clock < XP_ARRAY_SIZE(clock_names) ? clock_names[clock] : NULL;

	if (recording->last_sample_time) {
		comment(out, "time of first sample : %.6f", seconds(recording->first_sample_time));
		comment(out, "time of last sample : %.6f", seconds(recording->last_sample_time));
		comment(out, "sample duration : %10.3f ms",
			(double)(recording->last_sample_time - recording->first_sample_time) /
				(double)XP_NS_PER_MS);
	}
	if (!env->clock.wall_ns)
		return;
	comment(out, "clockid: %s (%" PRId32 ")", name ?: "unknown", env->clock.id);
	comment(out, "reference time: %.6f (TOD) = %.6f (%s)", seconds(env->clock.wall_ns),
		seconds(env->clock.clock_ns), name ?: "unknown");
}

static void print_contents(FILE *out, const struct xp_recording *recording)
{
	XP_AUTO_BUF struct xp_buf names = { 0 };

	if (recording->file.compression_level)
		comment(out, "compressed : Zstd, level = %" PRIu32 ", ratio = %" PRIu32,
			recording->file.compression_level, recording->file.compression_ratio);
	for (uint64_t bit = 0; bit < XP_FEATURE_BITS; bit++)
		if (recording->file.features[bit / 64] >> bit % 64 & 1)
			xp_buf_printf(&names, " %s", xp_feature_name(bit));
	comment(out, "features:%s", xp_buf_text(&names));
}

void xp_print_header(FILE *out, const struct xp_recording *recording, bool detailed)
{
	comment(out, "========");
	print_file(out, recording);
	print_machine(out, &recording->env);
	XP_VEC_FOREACH(event, &recording->events)
		print_event(out, *event);
	XP_VEC_FOREACH(event, &recording->events)
		if ((*event)->group_size > 1)
			print_group(out, recording, *event);
	if (detailed)
		print_topology(out, &recording->env);
	print_pmus(out, &recording->env);
	print_times(out, recording);
	print_contents(out, recording);
	comment(out, "========");
	fputs("#\n", out);
}
