#include "cmd/trace/options.h"

#include "cmd/trace/spans.h"
#include "output/dialect.h"
#include "xperf/arch/syscalls.h"
#include "xperf/base/text.h"

void xp_trace_options_deinit(struct xp_trace_command_options *options)
{
	xp_live_options_deinit(&options->live);
	xp_strings_deinit(&options->trace.selection.patterns);
	xp_strings_deinit(&options->ignored_ids);
	xp_span_list_deinit(&options->trace.spans);
}

static struct xp_error *unknown_name(const char *name)
{
	struct xp_suggestion nearest = xp_suggestion_for(name);
	struct xp_error *error = xp_error_new("'%s' is neither a system call nor an event", name);

	for (int i = 0; i < XP_SYSCALL_LIMIT; i++)
		if (xp_syscall_name(i))
			xp_suggestion_offer(&nearest, xp_syscall_name(i));
	if (nearest.best)
		return xp_error_remedy(error, "did you mean '%s'?", nearest.best);
	return xp_error_remedy(error, "a call that is newer than this build is syscall_NUMBER; "
				      "'xperf list' shows the events");
}

static struct xp_error *parse_item(struct xp_trace_command_options *options, const char *item,
				   bool inverted)
{
	struct xp_call_selection *selection = &options->trace.selection;
	struct xp_event_options *events = &options->live.events;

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
	options->traces_calls = true;
	return NULL;
}

static struct xp_error *parse_calls_and_events(const struct xp_option *option, const char *value)
{
	struct xp_trace_command_options *options = option->target;
	struct xp_event_options *events = &options->live.events;
	const bool inverted = *value == '!';

	events->last_start = events->list.count;
	value += inverted;
	do {
		XP_AUTO_FREE char *item = xp_strndup(value, xp_trace_item_length(value));

		XP_TRY(parse_item(options, item, inverted));
		value += strlen(item);
	} while (*value++);
	events->last_end = events->list.count;
	return NULL;
}

static bool choose_faults(struct xp_trace_command_options *options, const char *kind)
{
	const bool all = !strcmp(kind, "all");
	const bool major = all || !strcmp(kind, "maj"), minor = all || !strcmp(kind, "min");

	options->major_faults |= major;
	options->minor_faults |= minor;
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
	struct xp_trace_command_options *options = option->target;

	if (!choose_faults(options, value ?: "maj"))
		xp_file_options_add(&options->live.files, XP_FILE_DELTA, value);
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

static struct xp_error *check_input(const struct xp_trace_command_options *options,
				    const struct xp_invocation *invocation)
{
	const struct xp_live_options *live = &options->live;
	const struct xp_target_spec *target = &live->target;

	if (invocation->argc || target->pids.count || target->tids.count || target->all_cpus ||
	    target->cpus || target->user || live->events.cgroups.count)
		return xp_error_new("-i reads a recording, and takes no command or other target");
	if (live->events.list.count || live->files.specs.count || options->major_faults ||
	    options->minor_faults)
		return xp_error_remedy(
			xp_error_new("events and files cannot be added to a recording"),
			"give them to 'xperf trace record'; with -i, -e chooses calls");
	return NULL;
}

static struct xp_error *complete(struct xp_trace_command_options *options,
				 const struct xp_invocation *invocation)
{
	struct xp_live_options *live = &options->live;
	struct xp_call_graph *graph = &live->capture.sampling.call_graph;
	uint64_t id;

	XP_VEC_FOREACH(text, &options->ignored_ids)
		if (!xp_parse_u64(*text, &id) || id > INT32_MAX)
			return xp_error_new("--filter-pids: '%s' is not a process id", *text);
	options->traces_calls |= !live->events.list.count && !options->trace.spans.count &&
				 !options->major_faults && !options->minor_faults;
	options->only_summary |=
		(options->errno_summary || options->histogram) && !options->with_summary;
	options->with_summary |= options->only_summary;
	const bool shows_slow_spans = options->trace.spans.count && options->least_ms;

	options->only_summary &= !shows_slow_spans;
	options->trace.least_span_ns = (uint64_t)(options->least_ms * XP_NS_PER_MS);
	/* Stacks are unwound as they are shown, so the two modes are one. */
	if (graph->mode == XP_CALL_GRAPH_UNWIND ||
	    (!graph->mode && (shows_slow_spans || options->trace.min_stack ||
			      options->trace.max_stack || options->trace.kernel_stacks)))
		graph->mode = XP_CALL_GRAPH_DWARF;
	if (options->only_summary)
		graph->mode = XP_CALL_GRAPH_NONE;
	return options->input.path ? check_input(options, invocation) : NULL;
}

struct xp_error *xp_trace_options_parse(struct xp_trace_command_options *options,
					struct xp_invocation *invocation)
{
	struct xp_live_options *live = &options->live;
	const struct xp_option table[] = {
		XP_OPT_HEADING("What to trace"),
		XP_OPT_CALL('e', "event", parse_calls_and_events, options, "LIST",
			    "system calls, all but these after a '!', and events"),
		XP_OPT_CALL(0, "expr", parse_calls_and_events, options, "LIST", "as -e"),
		XP_OPT_CALL(0, "filter", xp_option_parse_filter, &live->events, "FILTER",
			    "filter for the tracepoints of the preceding -e"),
		XP_OPT_FUNCTION(&options->trace.spans),
		XP_OPT_CALL(0, "span", xp_option_parse_span, &options->trace.spans, "BEGIN,END",
			    "time what lies between two events of a thread"),
		XP_OPT_FLAG(0, "syscalls", &options->traces_calls,
			    "trace calls beside the events of -e and -F"),
		XP_OPT('F', NULL, XP_VALUE_OPTIONAL, "KIND|SPEC",
		       "--pf for maj, min or all, and else --delta-file", parse_faults_or_file,
		       options),
		XP_OPT(0, "pf", XP_VALUE_OPTIONAL, "KIND", "page faults: maj (default), min or all",
		       parse_faults, options),
		XP_OPT_FILES_AS('f', 0, &live->files),
		XP_OPT_STRING(0, "switch-on", &options->trace.switch_on, "EVENT",
			      "trace nothing until this event"),
		XP_OPT_STRING(0, "switch-off", &options->trace.switch_off, "EVENT",
			      "trace nothing after this event"),
		XP_OPT_FLAG(0, "show-on-off-events", &options->trace.shows_switches,
			    "show those two as well"),
		XP_OPT_RING_SIZE(live),
		XP_OPT_DRY_RUN(&live->events),
		XP_OPT_COUNT('v', "verbose", &live->verbosity, "say how each event was opened"),
		XP_OPT_HEADING("Target"),
		XP_OPT_TARGET(&live->target),
		XP_OPT_TARGET_USER(&live->target),
		XP_OPT_CALL('G', "cgroup", xp_option_parse_one_cgroup, &live->events, "NAME",
			    "trace all that runs in this cgroup"),
		XP_OPT_LIST(0, "filter-pids", &options->ignored_ids, "PID,...",
			    "leave out these processes"),
		XP_OPT_FLAG(0, "no-inherit", &live->capture.sampling.no_inherit,
			    "do not follow new threads and children"),
		XP_OPT_SESSION(&live->session),
		XP_OPT_TIMEOUT(&live->session),
		XP_OPT_ONE_INPUT(&options->input, "read a recording of 'trace record' instead"),
		XP_OPT_FLAG(0, "force", &options->input.force,
			    "read a file that another user owns"),
		XP_OPT_HEADING("Output"),
		XP_OPT_DOUBLE(0, "duration", &options->least_ms, 0, 1e12, "MS",
			      "show only the calls that took at least this long"),
		XP_OPT_FLAG(0, "failure", &options->only_failures,
			    "show only the calls that failed"),
		XP_OPT_U64(0, "max-events", &options->most_entries, 1, INT64_MAX, "N",
			   "end after N calls and events have been shown"),
		XP_OPT_FLAG('s', "summary", &options->only_summary, "show only a summary"),
		XP_OPT_FLAG('S', "with-summary", &options->with_summary,
			    "show a summary at the end"),
		XP_OPT_FLAG(0, "errno-summary", &options->errno_summary,
			    "count each error in the summary"),
		XP_OPT_FLAG(0, "histogram", &options->histogram,
			    "draw the lengths of each row's calls in the summary"),
		XP_OPT_CALL(0, "summary-mode", parse_summary_mode, &options->summary_mode, "MODE",
			    "only the tables per thread, or only the total"),
		XP_OPT_FLAG('T', "time", &options->full_times,
			    "show the clock's time, not that since the start"),
		XP_OPT_FLAG(0, "comm", &options->shows_comm, "show each thread's name (default)"),
		XP_OPT_STRING('o', "output", &options->output, "FILE",
			      "write to FILE instead of stdout"),
		XP_OPT_FLAG(0, "json", &options->json, "write one JSON object a line, to stdout"),
		XP_OPT_CALL(0, "call-graph", xp_option_parse_call_graph,
			    &options->live.capture.sampling.call_graph, "MODE",
			    "show stacks, by fp, dwarf or lbr"),
		XP_OPT_U64(0, "max-stack", &options->trace.max_stack, 1, INT32_MAX, "N",
			   "show the N innermost frames"),
		XP_OPT_U64(0, "min-stack", &options->trace.min_stack, 1, INT32_MAX, "N",
			   "leave out what has fewer frames"),
		XP_OPT_FLAG(0, "kernel-syscall-graph", &options->trace.kernel_stacks,
			    "show the kernel's frames of calls too"),
		XP_OPT_SYMBOLS(&options->input),
		XP_OPT_IGNORED(0, "libtraceevent_print", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "proc-map-timeout", XP_VALUE_REQUIRED),
		XP_OPT_IGNORED(0, "sort-events", XP_VALUE_NONE),
		XP_OPT_REFUSED(0, "map-dump", "xperf loads no BPF programs"),
		XP_OPT_REFUSED(0, "print-sample", "use 'xperf trace record' and 'xperf script'"),
		XP_OPT_REFUSED(0, "sched",
			       "add -e sched:sched_stat_runtime, or use 'xperf record --off-cpu'"),
		XP_OPT_IGNORED(0, "force-btf", XP_VALUE_NONE),
		XP_OPT_REFUSED(0, "tool_stats", "what is lost or doubtful is always said"),
		XP_OPT_END,
	};

	xp_live_options_init(live, &invocation->notices);
	options->shows_comm = true;
	XP_TRY(xp_options_parse(table, XP_OPERANDS_COMMAND, invocation));
	if (!options->output && !options->json)
		options->output = xp_dialect()->trace_output;
	return complete(options, invocation);
}
