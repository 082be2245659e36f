#include <inttypes.h>
#include <sys/stat.h>

#include "cli/verbs.h"
#include "cmd/data/convert.h"
#include "output/escape.h"
#include "output/file.h"
#include "output/message.h"

#define NO_CTF "use 'perf data convert' for CTF; perf reads xperf's recordings"

static struct xp_error *check_output(const char *path, bool force)
{
	struct stat status;

	if (!path)
		return xp_error_remedy(xp_error_new("no output was named"), "give --to-json FILE");
	if (!force && strcmp(path, "-") != 0 && !stat(path, &status) && S_ISREG(status.st_mode))
		return xp_error_remedy(xp_error_new("%s exists", path),
				       "give --force to replace it");
	return NULL;
}

static struct xp_error *convert(struct xp_invocation *invocation)
{
	struct xp_input_options options = { 0 };
	struct xp_time_options times = { 0 };
	const char *path = NULL;
	const struct xp_option table[] = {
		XP_OPT_STRING(0, "to-json", &path, "FILE", "write JSON to FILE, or - for stdout"),
		XP_OPT_FLAG('f', "force", &options.force,
			    "replace FILE, and read a recording that another user owns"),
		XP_OPT_ONE_INPUT(&options,
				 "the recording to read; - is standard input (default: perf.data)"),
		XP_OPT_TIMES(&times),
		XP_OPT_SYMBOLS(&options),
		XP_OPT_IGNORED('v', "verbose", XP_VALUE_NONE),
		XP_OPT_REFUSED(0, "to-ctf", NO_CTF),
		XP_OPT_REFUSED(0, "all", "'xperf script --json --show-all-events' has all records"),
		XP_OPT_REFUSED(0, "tod", "the headers have one instant on both clocks"),
		XP_OPT_END,
	};
	XP_AUTO_INPUT struct xp_input input = { 0 };
	XP_AUTO_OUTPUT_FILE struct xp_output_file file = { 0 };
	uint64_t samples = 0;

	XP_TRY(xp_options_parse(table, XP_OPERANDS_NONE, invocation));
	XP_TRY(check_output(path, options.force));
	XP_TRY(xp_input_open(&input, &options));
	XP_TRY(xp_check_holds_samples(input.recording));
	XP_TRY(xp_input_choose_times(&input, &times, &invocation->notices));
	XP_TRY(xp_output_file_open(&file, path));
	XP_TRY(xp_convert_to_json(&input, file.stream, &samples, &invocation->notices));
	XP_TRY(xp_output_file_commit(&file));
	xp_print_notices(&invocation->notices);
	xp_print_escaped(stderr, "[ xperf data convert: wrote %s (%" PRIu64 " samples) ]",
			 file.name, samples);
	return NULL;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	static const struct xp_command verbs[] = {
		{ "data convert", "Write the samples of a recording as perf's JSON",
		  "--to-json FILE [OPTION...]", XP_EXIT_FAILURE, convert },
		{ 0 },
	};

	return xp_verbs_run(verbs, invocation);
}

const struct xp_command xp_command_data = {
	.name = "data",
	.summary = "Convert a recording to JSON",
	.usage = "convert --to-json FILE [OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
