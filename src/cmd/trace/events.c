#include "cmd/trace/events.h"

#include "cmd/trace/spans.h"
#include "xperf/arch/syscalls.h"
#include "xperf/base/io.h"
#include "xperf/system/sysfs.h"

#define FORMAT_SIZE_LIMIT 65536

/* Calls that are not shown may still open and close the descriptors of those that are. */
static bool is_needed(const struct xp_call_selection *selection, int number, bool with_paths)
{
	XP_AUTO_FREE char *numbered = xp_format("syscall_%d", number);
	const char *name = xp_syscall_name(number) ?: numbered;

	return xp_call_is_selected(selection, name) ||
	       (with_paths && name != numbered && xp_call_effect(name));
}

/* NULL if all are needed. Numbers that no call has, such as an exit's -1, always pass. */
static char *number_filter(const struct xp_call_selection *selection, bool with_paths)
{
	struct xp_buf filter = { 0 };

	if (!selection->patterns.count)
		return NULL;
	xp_buf_printf(&filter, "id < 0 || id >= %d", XP_SYSCALL_LIMIT);
	for (int first = 0, end; first < XP_SYSCALL_LIMIT; first = end + 1) {
		for (end = first; end < XP_SYSCALL_LIMIT && is_needed(selection, end, with_paths);)
			end++;
		if (end == first + 1)
			xp_buf_printf(&filter, " || id == %d", first);
		else if (end > first)
			xp_buf_printf(&filter, " || (id >= %d && id < %d)", first, end);
	}
	return xp_buf_take(&filter);
}

/* In a group, this turns off only the last member's stacks. */
static struct xp_error *add_without_stacks(struct xp_event_options *events, const char *name)
{
	XP_TRY(xp_evlist_parse(&events->list, name, events->notices));
	xp_vec_last(&events->list)->sampling.call_graph = xp_strdup("no");
	return NULL;
}

static bool copies_strings(const char *tracefs, const char *tracepoint)
{
	XP_AUTO_FREE char *path = xp_format("%s/events/syscalls/%s/format", tracefs, tracepoint);
	XP_AUTO_BUF struct xp_buf format = { 0 };

	return xp_succeeded(xp_read_file(path, FORMAT_SIZE_LIMIT, &format)) &&
	       strstr(xp_buf_text(&format), "_val;");
}

static bool opens_path(const char *name)
{
	const enum xp_call_effect effect = xp_call_effect(name);

	return effect == XP_EFFECT_OPEN || effect == XP_EFFECT_CREAT || effect == XP_EFFECT_OPENAT;
}

static struct xp_error *add_text_events(struct xp_event_options *events,
					const struct xp_call_selection *selection)
{
	XP_AUTO_FREE char *tracefs = NULL;

	XP_TRY(xp_tracefs_find(events->notices, &tracefs));
	for (int number = 0; number < XP_SYSCALL_LIMIT; number++) {
		const char *name = xp_syscall_name(number);

		if (!name || !xp_call_takes_path(name) ||
		    !(xp_call_is_selected(selection, name) || opens_path(name)))
			continue;
		XP_AUTO_FREE char *tracepoint = xp_call_tracepoint(name);
		XP_AUTO_FREE char *event = xp_format("syscalls:%s", tracepoint);

		if (copies_strings(tracefs, tracepoint))
			XP_TRY(add_without_stacks(events, event));
	}
	if (xp_call_is_selected(selection, "execve"))
		XP_TRY(add_without_stacks(events, XP_CALL_PROGRAM_EVENT));
	return NULL;
}

struct xp_error *xp_trace_add_call_events(struct xp_event_options *events,
					  const struct xp_call_selection *selection,
					  bool with_paths)
{
	const size_t entry = events->list.count;

	/* A group starts and stops at once, so that no run of calls is seen only by half. */
	XP_TRY(add_without_stacks(events, "{" XP_CALL_ENTRY_EVENT "," XP_CALL_EXIT_EVENT "}"));
	for (size_t i = entry; i < events->list.count; i++)
		events->list.items[i]->filter = number_filter(selection, with_paths);
	return with_paths ? add_text_events(events, selection) : NULL;
}

static struct xp_error *add_faults(struct xp_live_options *live, const char *name)
{
	XP_TRY(xp_evlist_parse(&live->events.list, name, live->events.notices));
	xp_vec_last(&live->events.list)->sampling.period = 1;
	live->capture.sampling.fields |= PERF_SAMPLE_ADDR;
	return NULL;
}

struct xp_error *xp_trace_plan_events(struct xp_trace_command_options *options)
{
	struct xp_live_options *live = &options->live;

	if (options->major_faults)
		XP_TRY(add_faults(live, "major-faults"));
	if (options->minor_faults)
		XP_TRY(add_faults(live, "minor-faults"));
	XP_TRY(xp_trace_add_span_events(&options->trace.spans, &live->events));
	options->trace.first_own_event = live->events.list.count;
	if (options->traces_calls)
		XP_TRY(xp_trace_add_call_events(&live->events, &options->trace.selection,
						!options->only_summary));
	XP_VEC_FOREACH(evsel, &live->events.list) {
		struct xp_sampling_terms *terms = &(*evsel)->sampling;

		/* A trace shows every fault or switch; only the clocks are sampled. */
		if ((*evsel)->attr.type == PERF_TYPE_SOFTWARE &&
		    (*evsel)->attr.config > PERF_COUNT_SW_TASK_CLOCK)
			terms->default_period = 1;
	}
	return NULL;
}
