#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/compare/compare.h"
#include "output/message.h"
#include "xperf/base/units.h"

static void options_deinit(struct xp_compare_options *options)
{
	xp_event_options_deinit(&options->events);
	xp_file_options_deinit(&options->files);
	xp_metric_options_deinit(&options->metrics);
	xp_strings_deinit(&options->names);
}

static void contest_deinit(struct xp_contest *contest)
{
	xp_progress_end(&contest->progress);
	XP_VEC_FOREACH(measure, &contest->measures) {
		for (size_t i = 0; i < contest->commands.count; i++)
			xp_vec_deinit(&measure->results[i].values);
		free(measure->results);
		free(measure->name);
		free(measure->unit);
	}
	XP_VEC_FOREACH(command, &contest->commands) {
		XP_VEC_FOREACH(function, &command->functions)
			xp_function_cost_deinit(function);
		xp_vec_deinit(&command->functions);
		xp_strpool_deinit(&command->identities);
		xp_strings_deinit(&command->words);
		free(command->label);
	}
	xp_vec_deinit(&contest->measures);
	xp_vec_deinit(&contest->commands);
	free(contest->profiled_event);
}

static struct xp_error *parse_time(const struct xp_option *option, const char *value)
{
	uint64_t *ns = option->target;

	if (xp_parse_time(value, XP_NS_PER_SEC, ns) && *ns)
		return NULL;
	return xp_error_remedy(xp_error_new("'%s' is not a length of time", value),
			       "give one such as 30, 500ms or 2m");
}

static struct xp_error *parse_options(struct xp_compare_options *options,
				      struct xp_invocation *invocation)
{
	const struct xp_option table[] = {
		XP_OPT_HEADING("Measures"),
		XP_OPT_CALL('e', "event", xp_option_parse_events, &options->events, "EVENTS",
			    "also compare these events; see 'xperf list'"),
		XP_OPT_CALL(0, "filter", xp_option_parse_filter, &options->events, "FILTER",
			    "filter for the tracepoints of the preceding -e"),
		XP_OPT_FILES(&options->files),
		XP_OPT_METRICS(&options->metrics),
		XP_OPT_STRING(0, "measure", &options->measure, "NAME",
			      "put this measure first, and apply --fail-above to it alone"),
		XP_OPT_FLAG(0, "profile", &options->profile,
			    "then record each command, and show the functions that changed"),
		XP_OPT_HEADING("Runs"),
		XP_OPT_CALL(0, "time", parse_time, &options->time_ns, "TIME",
			    "start no turn after this long (default: 5s, but at least 10 turns)"),
		XP_OPT_DOUBLE(0, "precision", &options->precision, 0, 100, "PERCENT",
			      "stop once the first measure's change is known to this (default: 1)"),
		XP_OPT_INT('r', "runs", &options->runs, 1, INT32_MAX, "N",
			   "run each command N times"),
		XP_OPT_INT('w', "warmup", &options->warmup, 0, INT32_MAX, "N",
			   "first run each command N times unmeasured"),
		XP_OPT_STRING(0, "pre", &options->pre, "COMMAND", "run this before each run"),
		XP_OPT_STRING(0, "post", &options->post, "COMMAND", "run this after each run"),
		XP_OPT_STRING(0, "input", &options->session.input, "FILE",
			      "each run's standard input (default: /dev/null)"),
		XP_OPT_FLAG(0, "show-output", &options->shows_output,
			    "send the commands' output to stderr instead of discarding it"),
		XP_OPT_FLAG('i', "ignore-failure", &options->ignores_failure,
			    "go on when a run's status is not 0"),
		XP_OPT_HEADING("Output"),
		XP_OPT_CALL('n', "name", xp_option_parse_whole, &options->names, "NAME",
			    "what to call the next command"),
		XP_OPT_DOUBLE(0, "fail-above", &options->fail_above, 0, INT32_MAX, "PERCENT",
			      "exit 1 if a measure grew, beyond noise, by more than this"),
		XP_OPT_FLAG(0, "markdown", &options->markdown, "tables in Markdown"),
		XP_OPT_FLAG(0, "json", &options->json, "one JSON object"),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(table, XP_OPERANDS_ANYWHERE, invocation));
	options->session.discards_output = !options->shows_output;
	if (invocation->argc < 2)
		return xp_error_remedy(
			xp_error_new("there must be at least two commands to compare"),
			"quote each, as in: xperf compare 'gzip -c data' 'zstd -c data'; 'xperf "
			"stat -r' repeats one");
	if (options->names.count > (size_t)invocation->argc)
		return xp_error_new("there are more names than commands");
	if (options->json && options->markdown)
		return xp_error_new("--json and --markdown cannot be used together");
	return NULL;
}

static struct xp_error *check_input(const char *path)
{
	struct stat status;

	if (access(path, R_OK) || stat(path, &status))
		return xp_error_os(errno, "--input: cannot read %s", path);
	if (S_ISREG(status.st_mode) || S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
		return NULL;
	return xp_error_remedy(xp_error_new("--input: %s cannot be read anew by each run", path),
			       "save the input in a file");
}

static struct xp_error *add_commands(struct xp_contest *contest)
{
	const struct xp_strings *names = &contest->options->names;
	size_t shells = 0;

	for (size_t i = 0; i < (size_t)contest->invocation->argc; i++) {
		struct xp_contender *command = xp_vec_add(&contest->commands);

		command->text = contest->invocation->argv[i];
		command->label = i < names->count ? xp_strdup(names->items[i])
				 : i <= 'Z' - 'A' ? xp_format("%c", (int)('A' + i))
						  : xp_format("%zu", i + 1);
		if (!command->text[strspn(command->text, " \t\n")])
			return xp_error_new("command %s is empty", command->label);
		command->uses_shell = xp_split_command(command->text, &command->words);
		shells += command->uses_shell;
	}
	XP_VEC_FOREACH(command, &contest->commands)
		if (command->uses_shell && shells < contest->commands.count)
			xp_notice(&contest->invocation->notices,
				  "'%s' needs a shell, whose start is measured too; end the others "
				  "with ';' to give them one",
				  command->text);
	return NULL;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(options_deinit)
	struct xp_compare_options options = {
		.session = { .input = "/dev/null", .stdout_to_stderr = true, .sheds_memory = true },
		.precision = 1,
		.fail_above = -1,
	};
	XP_AUTO(contest_deinit)
	struct xp_contest contest = { .options = &options, .invocation = invocation };
	XP_AUTO_ERROR struct xp_error *error = NULL;

	xp_event_options_init(&options.events, &invocation->notices);
	XP_TRY(parse_options(&options, invocation));
	XP_TRY(check_input(options.session.input));
	XP_TRY(add_commands(&contest));
	/* A line of progress would be torn by the commands' output. */
	contest.progress.next_draw_ns = options.shows_output ? UINT64_MAX : 0;
	XP_TRY(xp_contest_measure(&contest, &options));
	if (!contest.trial.turns) {
		xp_notice(&invocation->notices, "interrupted before each command had run once");
		return NULL;
	}
	xp_contest_judge(&contest);
	/* The verdict is worth having even if nothing can be recorded. */
	if (options.profile && !contest.interrupted)
		error = xp_error_context(xp_contest_profile(&contest), "--profile");
	if (contest.interrupted)
		xp_notice(&invocation->notices, "interrupted; these are the results so far");
	xp_progress_end(&contest.progress);
	xp_print_notices(&invocation->notices);
	(options.json ? xp_contest_json : xp_contest_text)(&contest);
	fflush(stdout);
	return error || contest.interrupted ? XP_TAKE(error) : xp_contest_gate(&contest);
}

const struct xp_command xp_command_compare = {
	.name = "compare",
	.summary = "Run commands in turns, and tell whether one really costs more",
	.usage = "[OPTION...] 'COMMAND A' 'COMMAND B'...",
	.failure_status = XP_EXIT_OWN_FAILURE,
	.run = run,
};
