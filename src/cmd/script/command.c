#include "cmd/script/settings.h"

#define NEEDS_DECODER "hardware traces need perf's decoder"
#define NO_SCRIPTS "pipe 'xperf script --json' into a program of your own"
#define NO_GUESTS "record inside the guest"

/* clang-format off */
#define OPT_CHOICE(settings, filters) \
	XP_OPT_SAMPLE_FILTERS(filters, "only these symbols, or addresses given as 0xHEX"), \
	XP_OPT_U64(0, "addr-range", &(settings)->address_range, 1, INT64_MAX, "N", \
		   "each address of -S stands for N bytes"), \
	XP_OPT_STRING(0, "event", &(settings)->event, "NAME", "only this event"), \
	XP_OPT_TIMES(&(settings)->times), \
	XP_OPT_STRING(0, "switch-on", &(settings)->switch_on, "EVENT", \
		      "start listing after each sample of this event"), \
	XP_OPT_STRING(0, "switch-off", &(settings)->switch_off, "EVENT", "stop at each of this one"), \
	XP_OPT_FLAG(0, "show-on-off-events", &(settings)->show_on_off, "list those two as well")

#define OPT_LINES(settings) \
	XP_OPT_HEADING("Lines"), \
	XP_OPT_CALL('F', "fields", xp_script_parse_fields, &(settings)->fields, "[TYPE:]FIELDS", \
		    "such as comm,pid,tid,cpu,time,period,event,trace,addr,ip,sym,symoff,dso," \
		    "srcline; +FIELD and -FIELD change the default"), \
	XP_OPT_FLAG(0, "json", &(settings)->json, "one JSON object a line"), \
	XP_OPT_FLAG(0, "per-event-dump", &(settings)->per_event, \
		    "write the samples of each event to INPUT.EVENT.dump"), \
	XP_OPT_FLAG(0, "ns", &(settings)->nanoseconds, "times with nine decimals"), \
	XP_OPT_SET(0, "reltime", &(settings)->time_base, XP_TIME_SINCE_FIRST, \
		   "times since the first line"), \
	XP_OPT_SET(0, "deltatime", &(settings)->time_base, XP_TIME_SINCE_PREVIOUS, \
		   "times since the line before"), \
	XP_OPT_FLAG('L', "Latency", &(settings)->latency_format, "narrower commands and CPUs"), \
	XP_OPT_FLAG(0, "full-source-path", &(settings)->full_paths, "source files with directories"), \
	XP_OPT_FLAG(0, "header", &(settings)->header, "describe the recording first"), \
	XP_OPT_FLAG(0, "header-only", &(settings)->header_only, "only describe the recording"), \
	XP_OPT_FLAG('I', "show-info", &(settings)->detailed_header, \
		    "add topology and caches to that description"), \
	XP_OPT_HEADING("Call chains"), \
	XP_OPT_FLAG('G', "hide-call-graph", &(settings)->hide_chains, "leave them out"), \
	XP_OPT_INT(0, "max-stack", &(settings)->max_stack, 1, INT32_MAX, "N", \
		   "keep the N innermost frames"), \
	XP_OPT_CALL(0, "stop-bt", xp_filter_parse_names, &(settings)->stop_symbols, "LIST", \
		    "end a chain at any of these functions"), \
	XP_OPT_SET(0, "inline", &(settings)->inline_frames, XP_CHOSEN_YES, \
		   "show inlined functions (default in unwound chains)"), \
	XP_OPT_SET(0, "no-inline", &(settings)->inline_frames, XP_CHOSEN_NO, "leave them out")

#define OPT_SHOW(settings, name, kind, help) \
	XP_OPT_FLAG(0, "show-" name "-events", &(settings)->show_records[XP_RECORDS_##kind], help)

#define OPT_RECORDS(settings) \
	XP_OPT_HEADING("Between the samples"), \
	XP_OPT_FLAG(0, "show-files", &(settings)->show_files, "the readings of polled files"), \
	OPT_SHOW(settings, "task", TASK, "forks, exits and changes of name"), \
	OPT_SHOW(settings, "mmap", MMAP, "mappings"), \
	OPT_SHOW(settings, "switch", SWITCH, "context switches"), \
	OPT_SHOW(settings, "lost", LOST, "where records were lost"), \
	OPT_SHOW(settings, "namespace", NAMESPACE, "the namespaces of tasks"), \
	OPT_SHOW(settings, "cgroup", CGROUP, "cgroups"), \
	OPT_SHOW(settings, "bpf", BPF, "BPF programs and other code that the kernel generates"), \
	OPT_SHOW(settings, "text-poke", TEXT_POKE, "changes to the kernel's code"), \
	XP_OPT_FLAG(0, "show-all-events", &(settings)->show_all_records, \
		    "all these records, and throttling"), \
	XP_OPT_FLAG(0, "show-round-events", &(settings)->show_rounds, \
		    "the recorder's passes over its rings")

#define OPT_REST_OF_PERF \
	XP_OPT_IGNORED('a', "all-cpus", XP_VALUE_NONE), \
	XP_OPT_IGNORED('v', "verbose", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "show-kernel-path", XP_VALUE_NONE), \
	XP_OPT_REFUSED(0, "debug-mode", "lost and late records are always told of"), \
	XP_OPT_REFUSED('D', "dump-raw-trace", "--show-all-events lists the records"), \
	XP_OPT_REFUSED(0, "dump-unsorted-raw-trace", "--show-all-events lists the records"), \
	XP_OPT_REFUSED(0, "stitch-lbr", "--call-graph unwind records whole stacks"), \
	XP_OPT_REFUSED('s', "script", NO_SCRIPTS), \
	XP_OPT_REFUSED('g', "gen-script", NO_SCRIPTS), \
	XP_OPT_REFUSED('l', "list", NO_SCRIPTS), \
	XP_OPT_REFUSED(0, "dlfilter", NO_SCRIPTS), \
	XP_OPT_REFUSED(0, "dlarg", NO_SCRIPTS), \
	XP_OPT_REFUSED(0, "list-dlfilters", NO_SCRIPTS), \
	XP_OPT_REFUSED(0, "itrace", NEEDS_DECODER), \
	XP_OPT_REFUSED(0, "insn-trace", NEEDS_DECODER), \
	XP_OPT_REFUSED(0, "call-trace", NEEDS_DECODER), \
	XP_OPT_REFUSED(0, "call-ret-trace", NEEDS_DECODER), \
	XP_OPT_REFUSED(0, "graph-function", NEEDS_DECODER), \
	XP_OPT_REFUSED(0, "xed", NEEDS_DECODER), \
	XP_OPT_REFUSED(0, "max-blocks", "-F brstacksym shows the branches"), \
	XP_OPT_REFUSED(0, "guest-code", NO_GUESTS), \
	XP_OPT_REFUSED(0, "guestkallsyms", NO_GUESTS), \
	XP_OPT_REFUSED(0, "guestmodules", NO_GUESTS), \
	XP_OPT_REFUSED(0, "guestmount", NO_GUESTS), \
	XP_OPT_REFUSED(0, "guestvmlinux", NO_GUESTS)
/* clang-format on */

static void settings_deinit(struct xp_script_settings *settings)
{
	xp_filter_options_deinit(&settings->filters);
	xp_strings_deinit(&settings->stop_symbols);
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(settings_deinit) struct xp_script_settings settings = { 0 };
	const struct xp_option options[] = {
		XP_OPT_INPUT(&settings.input),
		OPT_LINES(&settings),
		OPT_CHOICE(&settings, &settings.filters),
		OPT_RECORDS(&settings),
		XP_OPT_SYMBOLS(&settings.input),
		OPT_REST_OF_PERF,
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(options, XP_OPERANDS_ANYWHERE, invocation));
	if (invocation->argc)
		return xp_error_remedy(
			xp_error_new("unexpected argument '%s'", invocation->argv[0]),
			"name the recording with -i; in place of perf's scripts, " NO_SCRIPTS);
	return xp_script_run(&settings, &invocation->notices);
}

const struct xp_command xp_command_script = {
	.name = "script",
	.summary = "List the samples of a recording one by one",
	.usage = "[OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
