#include "cmd/mem/record.h"

#include <ctype.h>

#include "cli/memory.h"
#include "live/memory.h"

/* Gives the value to the row of `record` that has the letter. */
static struct xp_error *parse_as_target(char letter, struct xp_target_spec *target,
					const char *value)
{
	const struct xp_option rows[] = { XP_OPT_TARGET(target) };
	const struct xp_option *row = rows;

	while (row->letter != letter)
		row++;
	return row->parse(row, value);
}

static struct xp_error *parse_type_or_tid(const struct xp_option *option, const char *value)
{
	struct xp_mem_record_options *options = option->target;

	if (isdigit((uint8_t)*value))
		return parse_as_target('t', &options->record->live.target, value);
	return xp_memory_parse_types(&(struct xp_option){ .target = &options->request.types },
				     value);
}

static struct xp_error *parse_physical_or_pid(const struct xp_option *option, const char *value)
{
	struct xp_live_options *options = option->target;

	if (value)
		return parse_as_target('p', &options->target, value);
	options->capture.sampling.fields |= PERF_SAMPLE_PHYS_ADDR;
	return NULL;
}

struct xp_error *xp_mem_record(struct xp_invocation *invocation)
{
	XP_AUTO_RECORD_OPTIONS struct xp_record_options recording = { 0 };
	struct xp_mem_record_options options = { .record = &recording };
	struct xp_sampling *sampling = &recording.live.capture.sampling;
	const struct xp_option table[] = {
		XP_OPT_HEADING("Events"),
		XP_OPT_CALL('t', "type", parse_type_or_tid, &options, "TYPES",
			    "load, store or both (default); numbers are threads, as for --tid"),
		XP_OPT('p', NULL, XP_VALUE_NUMBERS, "PIDS",
		       "alone, as --phys-data; with numbers, as --pid", parse_physical_or_pid,
		       &recording.live),
		XP_OPT_FLAG('U', NULL, &sampling->only_user, "as --all-user"),
		XP_OPT_FLAG('K', NULL, &sampling->only_kernel, "as --all-kernel"),
		XP_OPT_MEM_RECORD(&options),
		/* perf takes the options of its report here too. */
		XP_OPT_IGNORED(0, "dump-raw-samples", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "hide-unresolved", XP_VALUE_NONE),
		XP_OPT_IGNORED('x', "field-separator", XP_VALUE_REQUIRED),
		XP_OPT_REFUSED(0, "input", "-o names the file to write"),
		XP_OPT_END,
	};

	xp_record_options_init(&recording, &invocation->notices);
	options.may_record_faults = true;
	XP_TRY(xp_options_parse(table, XP_OPERANDS_COMMAND, invocation));
	return xp_mem_record_run(&options, invocation);
}
