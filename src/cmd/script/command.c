#include "cmd/script/script.h"

#define NEEDS_DECODER "hardware traces need perf's decoder"
#define NO_SCRIPTS "pipe 'xperf script --json' into a program of your own"
#define NO_GUESTS "record inside the guest"

static void options_deinit(struct xp_script_options *options)
{
	xp_filter_options_deinit(&options->samples.filters);
	xp_strings_deinit(&options->samples.stop_symbols);
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	/* A pipe or a pager may keep it running while binaries are replaced. */
	XP_AUTO(options_deinit)
	struct xp_script_options options = { .input.symbols.copy_names = true };
	bool *shown = options.show_records;
	const struct xp_option table[] = {
		XP_OPT_INPUT(&options.input),
		XP_OPT_HEADING("Lines"),
		XP_OPT_CALL(
			'F', "fields", xp_script_parse_fields, &options.fields, "[TYPE:]FIELDS",
			"such as comm,pid,tid,cpu,time,period,event,trace,addr,ip,sym,symoff,dso,"
			"srcline; +FIELD and -FIELD change the default"),
		XP_OPT_FLAG(0, "json", &options.json, "one JSON object a line"),
		XP_OPT_FLAG(0, "per-event-dump", &options.per_event,
			    "write the samples of each event to INPUT.EVENT.dump"),
		XP_OPT_FLAG(0, "ns", &options.nanoseconds, "times with nine decimals"),
		XP_OPT_SET(0, "reltime", &options.time_base, XP_TIME_SINCE_FIRST,
			   "times since the first line"),
		XP_OPT_SET(0, "deltatime", &options.time_base, XP_TIME_SINCE_PREVIOUS,
			   "times since the line before"),
		XP_OPT_FLAG('L', "Latency", &options.latency_format, "narrower commands and CPUs"),
		XP_OPT_FLAG(0, "full-source-path", &options.full_paths,
			    "source files with directories"),
		XP_OPT_FLAG(0, "header", &options.header, "describe the recording first"),
		XP_OPT_FLAG(0, "header-only", &options.header_only, "only describe the recording"),
		XP_OPT_FLAG('I', "show-info", &options.detailed_header,
			    "add topology and caches to that description"),
		XP_OPT_HEADING("Call chains"),
		XP_OPT_FLAG('G', "hide-call-graph", &options.hide_chains, "leave them out"),
		XP_OPT_INT(0, "max-stack", &options.samples.max_stack, 1, INT32_MAX, "N",
			   "keep the N innermost frames"),
		XP_OPT_CALL(0, "stop-bt", xp_filter_parse_names, &options.samples.stop_symbols,
			    "LIST", "end a chain at any of these functions"),
		XP_OPT_SET(0, "inline", &options.samples.inline_frames, XP_INLINE_ALWAYS,
			   "show inlined functions (default in unwound chains)"),
		XP_OPT_SET(0, "no-inline", &options.samples.inline_frames, XP_INLINE_NEVER,
			   "leave them out"),
		XP_OPT_SAMPLE_FILTERS(&options.samples.filters,
				      "only these symbols, or addresses given as 0xHEX"),
		XP_OPT_U64(0, "addr-range", &options.samples.address_range, 1, INT64_MAX, "N",
			   "each address of -S stands for N bytes"),
		XP_OPT_STRING(0, "event", &options.event, "NAME", "only this event"),
		XP_OPT_TIMES(&options.times),
		XP_OPT_STRING(0, "switch-on", &options.switch_on, "EVENT",
			      "start listing after each sample of this event"),
		XP_OPT_STRING(0, "switch-off", &options.switch_off, "EVENT",
			      "stop at each of this one"),
		XP_OPT_FLAG(0, "show-on-off-events", &options.show_on_off,
			    "list those two as well"),
		XP_OPT_HEADING("Between the samples"),
		XP_OPT_FLAG(0, "show-files", &options.show_files, "the readings of polled files"),
		XP_OPT_FLAG(0, "show-task-events", &shown[XP_RECORDS_TASK],
			    "forks, exits and changes of name"),
		XP_OPT_FLAG(0, "show-mmap-events", &shown[XP_RECORDS_MMAP], "mappings"),
		XP_OPT_FLAG(0, "show-switch-events", &shown[XP_RECORDS_SWITCH], "context switches"),
		XP_OPT_FLAG(0, "show-lost-events", &shown[XP_RECORDS_LOST],
			    "where records were lost"),
		XP_OPT_FLAG(0, "show-namespace-events", &shown[XP_RECORDS_NAMESPACE],
			    "the namespaces of tasks"),
		XP_OPT_FLAG(0, "show-cgroup-events", &shown[XP_RECORDS_CGROUP], "cgroups"),
		XP_OPT_FLAG(0, "show-bpf-events", &shown[XP_RECORDS_BPF],
			    "BPF programs and other code that the kernel generates"),
		XP_OPT_FLAG(0, "show-text-poke-events", &shown[XP_RECORDS_TEXT_POKE],
			    "changes to the kernel's code"),
		XP_OPT_FLAG(0, "show-all-events", &options.show_all_records,
			    "all these records, and throttling"),
		XP_OPT_FLAG(0, "show-round-events", &options.show_rounds,
			    "the recorder's passes over its rings"),
		XP_OPT_FLAG('D', "dump-raw-trace", &options.dump,
			    "every record, byte by byte and field by field"),
		XP_OPT_SYMBOLS(&options.input),
		XP_OPT_IGNORED('a', "all-cpus", XP_VALUE_NONE),
		XP_OPT_IGNORED('v', "verbose", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "show-kernel-path", XP_VALUE_NONE),
		XP_OPT_REFUSED(0, "debug-mode", "lost and late records are always told of"),
		XP_OPT_REFUSED(0, "dump-unsorted-raw-trace",
			       "-D gives each record's offset, to sort by"),
		XP_OPT_REFUSED(0, "stitch-lbr", "--call-graph unwind records whole stacks"),
		XP_OPT_REFUSED('s', "script", NO_SCRIPTS),
		XP_OPT_REFUSED('g', "gen-script", NO_SCRIPTS),
		XP_OPT_REFUSED('l', "list", NO_SCRIPTS),
		XP_OPT_REFUSED(0, "dlfilter", NO_SCRIPTS),
		XP_OPT_REFUSED(0, "dlarg", NO_SCRIPTS),
		XP_OPT_REFUSED(0, "list-dlfilters", NO_SCRIPTS),
		XP_OPT_IGNORED(0, "addr2line", XP_VALUE_REQUIRED),
		XP_OPT_IGNORED(0, "no-itrace", XP_VALUE_NONE),
		XP_OPT_REFUSED(0, "itrace", NEEDS_DECODER),
		XP_OPT_REFUSED(0, "insn-trace", NEEDS_DECODER),
		XP_OPT_REFUSED(0, "call-trace", NEEDS_DECODER),
		XP_OPT_REFUSED(0, "call-ret-trace", NEEDS_DECODER),
		XP_OPT_REFUSED(0, "graph-function", NEEDS_DECODER),
		XP_OPT_REFUSED(0, "xed", NEEDS_DECODER),
		XP_OPT_REFUSED(0, "max-blocks", "-F brstacksym shows the branches"),
		XP_OPT_REFUSED(0, "guest-code", NO_GUESTS),
		XP_OPT_REFUSED(0, "guestkallsyms", NO_GUESTS),
		XP_OPT_REFUSED(0, "guestmodules", NO_GUESTS),
		XP_OPT_REFUSED(0, "guestmount", NO_GUESTS),
		XP_OPT_REFUSED(0, "guestvmlinux", NO_GUESTS),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(table, XP_OPERANDS_ANYWHERE, invocation));
	if (invocation->argc)
		return xp_error_remedy(
			xp_error_new("unexpected argument '%s'", invocation->argv[0]),
			"name the recording with -i; in place of perf's scripts, " NO_SCRIPTS);
	return xp_script_run(&options, &invocation->notices);
}

const struct xp_command xp_command_script = {
	.name = "script",
	.summary = "List the samples of a recording one by one",
	.usage = "[OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
