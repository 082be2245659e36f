#include "cmd/trace/options.h"

#include "xperf/arch/syscalls.h"
#include "xperf/base/text.h"

void xp_trace_settings_deinit(struct xp_trace_settings *settings)
{
	xp_record_options_deinit(&settings->record);
	xp_strings_deinit(&settings->trace.selection.patterns);
	xp_strings_deinit(&settings->ignored_ids);
}

/* Commas also stand between an event's terms, and in a group. */
static size_t item_length(const char *text)
{
	size_t length = 0;
	bool in_terms = false, in_group = false;

	for (; text[length] && (text[length] != ',' || in_terms || in_group); length++) {
		in_terms ^= text[length] == '/';
		in_group = text[length] == '{' || (in_group && text[length] != '}');
	}
	return length;
}

static struct xp_error *unknown_name(const char *name)
{
	struct xp_suggestion nearest = { .typed = name };
	struct xp_error *error = xp_error_new("'%s' is neither a system call nor an event", name);

	for (int i = 0; i < XP_SYSCALL_LIMIT; i++)
		if (xp_syscall_name(i))
			xp_suggestion_offer(&nearest, xp_syscall_name(i));
	if (nearest.best)
		return xp_error_remedy(error, "did you mean '%s'?", nearest.best);
	return xp_error_remedy(error, "a call that is newer than this build is syscall_NUMBER; "
				      "'xperf list' shows the events");
}

static struct xp_error *parse_item(struct xp_trace_settings *settings, const char *item,
				   bool inverted)
{
	struct xp_call_selection *selection = &settings->trace.selection;
	struct xp_event_options *events = &settings->record.events;

	if (!xp_call_pattern_matches_any(item)) {
		if (inverted)
			return xp_error_new("'%s' is no system call, so '!' cannot leave it out",
					    item);
		XP_AUTO_ERROR struct xp_error *error =
			xp_evlist_parse(&events->list, item, events->notices);

		return error && !strpbrk(item, ":/{") ? unknown_name(item) : XP_TAKE(error);
	}
	if (selection->patterns.count && selection->inverted != inverted)
		return xp_error_remedy(xp_error_new("calls are both chosen and left out"),
				       "give one list, with or without a '!' before it");
	selection->inverted = inverted;
	xp_vec_push(&selection->patterns, xp_strdup(item));
	settings->traces_calls = true;
	return NULL;
}

static struct xp_error *parse_calls_and_events(const struct xp_option *option, const char *value)
{
	struct xp_trace_settings *settings = option->target;
	struct xp_event_options *events = &settings->record.events;
	const bool inverted = *value == '!';

	events->last_start = events->list.count;
	value += inverted;
	do {
		XP_AUTO_FREE char *item = xp_strndup(value, item_length(value));

		XP_TRY(parse_item(settings, item, inverted));
		value += strlen(item);
	} while (*value++);
	events->last_end = events->list.count;
	return NULL;
}

static bool choose_faults(struct xp_trace_settings *settings, const char *kind)
{
	const bool all = !strcmp(kind, "all");
	const bool major = all || !strcmp(kind, "maj"), minor = all || !strcmp(kind, "min");

	settings->major_faults |= major;
	settings->minor_faults |= minor;
	return major || minor;
}

static struct xp_error *parse_faults(const struct xp_option *option, const char *value)
{
	if (choose_faults(option->target, value ?: "maj"))
		return NULL;
	return xp_error_remedy(xp_error_new("unknown kind of fault '%s'", value),
			       "choose maj, min or all");
}

/* A file called maj is ./maj. */
static struct xp_error *parse_faults_or_file(const struct xp_option *option, const char *value)
{
	struct xp_trace_settings *settings = option->target;

	if (!choose_faults(settings, value ?: "maj"))
		xp_file_options_add(&settings->record.files, XP_FILE_DELTA, value);
	return NULL;
}

static struct xp_error *parse_summary_mode(const struct xp_option *option, const char *value)
{
	enum xp_summary_mode *mode = option->target;

	if (strcmp(value, "thread") != 0 && strcmp(value, "total") != 0)
		return xp_error_remedy(xp_error_new("unknown mode '%s'", value),
				       "choose thread or total");
	*mode = strcmp(value, "thread") ? XP_SUMMARY_TOTAL : XP_SUMMARY_THREADS;
	return NULL;
}

static struct xp_error *check_input(const struct xp_trace_settings *settings,
				    const struct xp_invocation *invocation)
{
	const struct xp_record_options *record = &settings->record;
	const struct xp_target_spec *target = &record->target;

	if (invocation->argc || target->pids.count || target->tids.count || target->all_cpus ||
	    target->cpus || target->user || settings->cgroup)
		return xp_error_new("-i reads a recording, and takes no command or other target");
	if (record->events.list.count || record->files.specs.count || settings->major_faults ||
	    settings->minor_faults)
		return xp_error_remedy(
			xp_error_new("events and files cannot be added to a recording"),
			"give them to 'xperf trace record'; with -i, -e chooses calls");
	return NULL;
}

static struct xp_error *complete(struct xp_trace_settings *settings,
				 const struct xp_invocation *invocation)
{
	struct xp_record_options *record = &settings->record;
	struct xp_call_graph *graph = &record->capture.sampling.call_graph;
	uint64_t id;

	XP_VEC_FOREACH(text, &settings->ignored_ids)
		if (!xp_parse_u64(*text, &id) || id > INT32_MAX)
			return xp_error_new("--filter-pids: '%s' is not a process id", *text);
	settings->traces_calls |=
		!record->events.list.count && !settings->major_faults && !settings->minor_faults;
	settings->only_summary |= settings->errno_summary && !settings->with_summary;
	settings->with_summary |= settings->only_summary;
	settings->trace.min_stack = (size_t)settings->min_stack;
	settings->trace.max_stack = (size_t)settings->max_stack;
	/* Stacks are unwound as they are shown, so the two modes are one. */
	if (graph->mode == XP_CALL_GRAPH_UNWIND ||
	    (!graph->mode &&
	     (settings->min_stack || settings->max_stack || settings->trace.kernel_stacks)))
		graph->mode = XP_CALL_GRAPH_DWARF;
	if (settings->only_summary)
		graph->mode = XP_CALL_GRAPH_NONE;
	return settings->input.path ? check_input(settings, invocation) : NULL;
}

/* clang-format off */
#define WHAT_OPTIONS(settings, record) \
	XP_OPT_HEADING("What to trace"), \
	XP_OPT_CALL('e', "event", parse_calls_and_events, settings, "LIST", \
		    "system calls, all but these after a '!', and events"), \
	XP_OPT_CALL(0, "expr", parse_calls_and_events, settings, "LIST", "as -e"), \
	XP_OPT_CALL(0, "filter", xp_option_parse_filter, &(record)->events, "FILTER", \
		    "filter for the tracepoints of the preceding -e"), \
	XP_OPT(0, "syscalls", XP_VALUE_NONE, NULL, "trace calls beside the events of -e and -F", \
	       xp_option_set_true, &(settings)->traces_calls, .negate = xp_option_set_false), \
	XP_OPT('F', NULL, XP_VALUE_OPTIONAL, "KIND|SPEC", \
	       "--pf for maj, min or all, and else --delta-file", parse_faults_or_file, settings), \
	XP_OPT(0, "pf", XP_VALUE_OPTIONAL, "KIND", "page faults: maj (default), min or all", \
	       parse_faults, settings), \
	XP_OPT_FILES_AS('f', 0, &(record)->files), \
	XP_OPT_STRING(0, "switch-on", &(settings)->trace.switch_on, "EVENT", \
		      "trace nothing until this event"), \
	XP_OPT_STRING(0, "switch-off", &(settings)->trace.switch_off, "EVENT", \
		      "trace nothing after this event"), \
	XP_OPT_FLAG(0, "show-on-off-events", &(settings)->trace.shows_switches, \
		    "show those two as well"), \
	XP_OPT_CALL('m', "mmap-pages", xp_option_parse_ring_size, &(record)->capture.ring_pages, \
		    "SIZE", "each CPU's ring buffer, in pages or with B, K, M or G"), \
	XP_OPT_DRY_RUN(&(record)->events), \
	XP_OPT_COUNT('v', "verbose", &(record)->verbosity, "say how each event was opened")

#define TARGET_OPTIONS(settings, record) \
	XP_OPT_HEADING("Target"), \
	XP_OPT_TARGET(&(record)->target), \
	XP_OPT_TARGET_USER(&(record)->target), \
	XP_OPT_STRING('G', "cgroup", &(settings)->cgroup, "NAME", "trace all that runs in this cgroup"), \
	XP_OPT_LIST(0, "filter-pids", &(settings)->ignored_ids, "PID,...", "leave out these processes"), \
	XP_OPT_FLAG(0, "no-inherit", &(record)->capture.sampling.no_inherit, \
		    "do not follow new threads and children"), \
	XP_OPT_SESSION(&(record)->session), \
	XP_OPT_TIMEOUT(&(record)->session), \
	XP_OPT_STRING('i', "input", &(settings)->input.path, "FILE", \
		      "read a recording of 'trace record' instead"), \
	XP_OPT_FLAG(0, "force", &(settings)->input.force, "read a file that another user owns")

#define OUTPUT_OPTIONS(settings) \
	XP_OPT_HEADING("Output"), \
	XP_OPT_DOUBLE(0, "duration", &(settings)->least_ms, 0, 1e12, "MS", \
		      "show only the calls that took at least this long"), \
	XP_OPT_FLAG(0, "failure", &(settings)->only_failures, "show only the calls that failed"), \
	XP_OPT_U64(0, "max-events", &(settings)->most_entries, 1, INT64_MAX, "N", \
		   "end after N calls and events have been shown"), \
	XP_OPT_FLAG('s', "summary", &(settings)->only_summary, "show only a summary"), \
	XP_OPT_FLAG('S', "with-summary", &(settings)->with_summary, "show a summary at the end"), \
	XP_OPT_FLAG(0, "errno-summary", &(settings)->errno_summary, "count each error in the summary"), \
	XP_OPT_CALL(0, "summary-mode", parse_summary_mode, &(settings)->summary_mode, "MODE", \
		    "only the tables per thread, or only the total"), \
	XP_OPT_FLAG('T', "time", &(settings)->full_times, "show the clock's time, not that since the start"), \
	XP_OPT_FLAG(0, "comm", &(settings)->shows_comm, "show each thread's name (default)"), \
	XP_OPT_STRING('o', "output", &(settings)->output, "FILE", "write to FILE instead of stdout"), \
	XP_OPT_FLAG(0, "json", &(settings)->json, "write one JSON object a line, to stdout"), \
	XP_OPT_CALL(0, "call-graph", xp_option_parse_call_graph, \
		    &(settings)->record.capture.sampling.call_graph, "MODE", \
		    "show stacks, by fp, dwarf or lbr"), \
	XP_OPT_INT(0, "max-stack", &(settings)->max_stack, 1, INT32_MAX, "N", \
		   "show the N innermost frames"), \
	XP_OPT_INT(0, "min-stack", &(settings)->min_stack, 1, INT32_MAX, "N", \
		   "leave out what has fewer frames"), \
	XP_OPT_FLAG(0, "kernel-syscall-graph", &(settings)->trace.kernel_stacks, \
		    "show the kernel's frames of calls too")

#define OTHER_OPTIONS_OF_PERF \
	XP_OPT_IGNORED(0, "libtraceevent_print", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "proc-map-timeout", XP_VALUE_REQUIRED), \
	XP_OPT_IGNORED(0, "sort-events", XP_VALUE_NONE), \
	XP_OPT_REFUSED(0, "map-dump", "xperf loads no BPF programs"), \
	XP_OPT_REFUSED(0, "print-sample", "use 'xperf trace record' and 'xperf script'"), \
	XP_OPT_REFUSED(0, "sched", "add -e sched:sched_stat_runtime, or use 'xperf record --off-cpu'"), \
	XP_OPT_REFUSED(0, "tool_stats", "what is lost or doubtful is always said")
/* clang-format on */

struct xp_error *xp_trace_settings_parse(struct xp_trace_settings *settings,
					 struct xp_invocation *invocation)
{
	struct xp_record_options *record = &settings->record;
	const struct xp_option table[] = {
		WHAT_OPTIONS(settings, record), TARGET_OPTIONS(settings, record),
		OUTPUT_OPTIONS(settings),	XP_OPT_SYMBOLS(&settings->input),
		OTHER_OPTIONS_OF_PERF,		XP_OPT_END,
	};

	record->events.notices = &invocation->notices;
	settings->shows_comm = true;
	XP_TRY(xp_options_parse(table, XP_OPERANDS_COMMAND, invocation));
	return complete(settings, invocation);
}
