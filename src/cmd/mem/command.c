#include "cli/memory.h"
#include "cli/verbs.h"
#include "cmd/mem/dump.h"
#include "cmd/mem/record.h"
#include "tui/report.h"

static struct xp_error *report(struct xp_invocation *invocation)
{
	XP_AUTO(xp_report_options_deinit)
	struct xp_report_options options = { .memory.enabled = true };
	bool dumps = false;
	const struct xp_option table[] = {
		XP_OPT_CALL('t', "type", xp_memory_parse_types, &options.memory.types, "TYPES",
			    "only these accesses: load, store or load,store"),
		XP_OPT_CALL('x', NULL, xp_report_parse_separator, &options.separator, "SEP",
			    "as --field-separator"),
		XP_OPT_FLAG('p', "phys-data", &options.memory.physical,
			    "add the physical addresses"),
		XP_OPT_FLAG(0, "data-page-size", &options.memory.page_sizes, "add the page sizes"),
		XP_OPT_FLAG('D', "dump-raw-samples", &dumps, "a line for each sample"),
		XP_OPT_REFUSED('T', "type-profile",
			       "-s data shows the variables that were accessed"),
		XP_OPT_REPORT(&options),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(table, XP_OPERANDS_NONE, invocation));
	return dumps ? xp_mem_dump(&options, &invocation->notices)
		     : xp_report_run(&options, &invocation->notices);
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	static const struct xp_command verbs[] = {
		{ "mem record", "Sample loads and stores, or else page faults, into perf.data",
		  "[OPTION...] [--] [COMMAND [ARG...]]", XP_EXIT_OWN_FAILURE, xp_mem_record },
		{ "mem report", "Show where the accesses of a recording were served", "[OPTION...]",
		  XP_EXIT_FAILURE, report },
		{ 0 },
	};

	return xp_verbs_run(verbs, invocation);
}

const struct xp_command xp_command_mem = {
	.name = "mem",
	.summary = "Record memory accesses, and show where they were served",
	.usage = "record|report [OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
