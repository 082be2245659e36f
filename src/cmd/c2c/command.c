#include "cli/verbs.h"
#include "cmd/c2c/report.h"
#include "live/memory.h"
#include "xperf/system/privileges.h"

static struct xp_error *record(struct xp_invocation *invocation)
{
	XP_AUTO_RECORD_OPTIONS struct xp_record_options recording = { 0 };
	struct xp_mem_record_options options = { .record = &recording };
	struct xp_sampling *sampling = &recording.live.capture.sampling;
	const struct xp_option table[] = {
		XP_OPT_HEADING("Events"),
		XP_OPT_FLAG('u', NULL, &sampling->only_user, "as --all-user"),
		XP_OPT_FLAG('k', NULL, &sampling->only_kernel, "as --all-kernel"),
		XP_OPT_MEM_RECORD(&options),
		XP_OPT_END,
	};
	struct xp_privileges privileges;

	xp_record_options_init(&recording, &invocation->notices);
	sampling->fields = PERF_SAMPLE_CPU;
	/* xperf does without them, but perf's report finds the memory's node by them. */
	xp_privileges_read(&privileges);
	if (xp_privileges_allow(&privileges, XP_ACCESS_KERNEL))
		sampling->fields |= PERF_SAMPLE_PHYS_ADDR;
	XP_TRY(xp_options_parse(table, XP_OPERANDS_COMMAND, invocation));
	return xp_mem_record_run(&options, invocation);
}

static const struct xp_keywords contention_kinds = {
	"a kind of contention",
	{ { "tot", XP_CLASS_HITM },
	  { "lcl", XP_CLASS_LOCAL_HITM },
	  { "rmt", XP_CLASS_REMOTE_HITM },
	  { "peer", XP_CLASS_PEER } },
};

static struct xp_error *parse_coalesce(const struct xp_option *option, const char *value)
{
	XP_AUTO_STRINGS struct xp_strings keys = { 0 };
	struct xp_c2c_options *options = option->target;

	xp_strings_split(&keys, value, ',');
	XP_VEC_FOREACH(key, &keys) {
		if (!strcmp(*key, "pid"))
			options->by_process = true;
		else if (!strcmp(*key, "tid"))
			options->by_thread = true;
		else if (strcmp(*key, "iaddr") != 0 && strcmp(*key, "dso") != 0)
			return xp_error_remedy(xp_error_new("unknown key '%s'", *key),
					       "choose from pid, tid, iaddr, dso");
	}
	return NULL;
}

static struct xp_error *report(struct xp_invocation *invocation)
{
	struct xp_c2c_report_options options = { .analysis.ranked_by = XP_CLASS_HITM };
	const struct xp_option table[] = {
		XP_OPT_INPUT(&options.input),
		XP_OPT_SET(0, "stdio", &options.as_json, false, "tables as text (default)"),
		XP_OPT_SET(0, "json", &options.as_json, true, "one JSON object"),
		XP_OPT_KEYWORD(
			'd', "display", contention_kinds, &options.analysis.ranked_by, "KIND",
			"rank lines by HITMs (tot, the default), lcl or rmt ones, or peer hits"),
		XP_OPT_CALL('c', "coalesce", parse_coalesce, &options.analysis, "KEYS",
			    "split a line's rows by pid or tid too"),
		XP_OPT_FLAG(0, "stats", &options.only_summary, "the summary alone"),
		XP_OPT_FLAG(0, "show-all", &options.show_all, "also lines with little contention"),
		XP_OPT_FLAG(0, "no-source", &options.no_source, "look up no source lines"),
		XP_OPT('g', "call-graph", XP_VALUE_OPTIONAL, "SPEC",
		       "list the callers of each line's accesses: none, threshold, limit",
		       xp_graph_parse_spec, &options.graphs),
		XP_OPT_SYMBOLS(&options.input),
		XP_OPT_IGNORED(0, "full-symbols", XP_VALUE_NONE),
		XP_OPT_IGNORED('N', "node-info", XP_VALUE_NONE),
		XP_OPT_IGNORED('v', "verbose", XP_VALUE_NONE),
		XP_OPT_REFUSED(0, "double-cl",
			       "lines are 64 bytes; their addresses show which are neighbours"),
		XP_OPT_REFUSED(0, "stitch-lbr", "--call-graph unwind records whole stacks"),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(table, XP_OPERANDS_NONE, invocation));
	return xp_c2c_report_run(&options, &invocation->notices);
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	static const struct xp_command verbs[] = {
		{ "c2c record", "Sample loads and stores, with their CPUs, into perf.data",
		  "[OPTION...] [--] [COMMAND [ARG...]]", XP_EXIT_OWN_FAILURE, record },
		{ "c2c report", "Show the contended cache lines of a recording", "[OPTION...]",
		  XP_EXIT_FAILURE, report },
		{ 0 },
	};

	return xp_verbs_run(verbs, invocation);
}

const struct xp_command xp_command_c2c = {
	.name = "c2c",
	.summary = "Find cache lines that cores contend for, and tell true from false sharing",
	.usage = "record|report [OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
