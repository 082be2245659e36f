#include <errno.h>

#include "cli/options.h"
#include "cmd/probe/probe.h"
#include "xperf/probe/files.h"

#define USUAL_MOST_SITES 128

struct options {
	struct xp_probe_command command;
	struct xp_strings added, defined, deleted, listed, variables;
	const char *file, *lines;
	bool lists, shows_functions, no_inlines;
	int most_sites;
};

static void options_deinit(struct options *options)
{
	xp_strings_deinit(&options->command.options.paths);
	xp_strings_deinit(&options->added);
	xp_strings_deinit(&options->defined);
	xp_strings_deinit(&options->deleted);
	xp_strings_deinit(&options->listed);
	xp_strings_deinit(&options->variables);
}

/* Unlike a list, it is not split: C++ names have commas. */
static struct xp_error *append(const struct xp_option *option, const char *value)
{
	xp_vec_push((struct xp_strings *)option->target, xp_strdup(value));
	return NULL;
}

static struct xp_error *parse_list(const struct xp_option *option, const char *value)
{
	struct options *options = option->target;

	options->lists = true;
	if (value)
		xp_strings_split(&options->listed, value, ',');
	return NULL;
}

static struct xp_error *parse_functions(const struct xp_option *option, const char *value)
{
	struct options *options = option->target;

	options->shows_functions = true;
	options->command.filter = value ?: options->command.filter;
	return NULL;
}

static struct xp_error *parse_options(struct options *options, struct xp_invocation *invocation)
{
	struct xp_probe_command *command = &options->command;
	const struct xp_option table[] = {
		XP_OPT_HEADING("Actions"),
		XP_OPT_CALL('a', "add", append, &options->added, "PROBE",
			    "define [[GROUP:]EVENT=]POINT [ARGUMENT...] as an event"),
		XP_OPT_LIST('d', "del", &options->deleted, "[GROUP:]EVENT",
			    "remove the events that match"),
		XP_OPT('l', "list", XP_VALUE_OPTIONAL, "[GROUP:]EVENT", "list the defined events",
		       parse_list, options),
		XP_OPT_CALL('D', "definition", append, &options->defined, "PROBE",
			    "show what the kernel would be told"),
		XP_OPT('F', "funcs", XP_VALUE_OPTIONAL, "FILTER", "list functions and markers",
		       parse_functions, options),
		XP_OPT_STRING('L', "line", &options->lines, "FUNCTION|FILE[:RANGE]",
			      "show the source, numbered where a probe can go"),
		XP_OPT_CALL('V', "vars", append, &options->variables, "POINT",
			    "list the variables that can be fetched there"),
		XP_OPT_HEADING("Where"),
		XP_OPT_STRING('x', "exec", &options->file, "PATH",
			      "a program or library, instead of the kernel"),
		XP_OPT_STRING('k', "vmlinux", &command->options.vmlinux, "FILE",
			      "the kernel with its debug information"),
		XP_OPT_STRING('s', "source", &command->source_directory, "DIR",
			      "look for source files under DIR"),
		XP_OPT_FLAG(0, "no-inlines", &options->no_inlines,
			    "leave out the inlined copies of a function"),
		XP_OPT_INT(0, "max-probes", &options->most_sites, 1, INT32_MAX, "N",
			   "allow so many places for one probe (default 128)"),
		XP_OPT_HEADING("How"),
		XP_OPT_FLAG('n', "dry-run", &command->dry_run, "add and remove nothing"),
		XP_OPT_FLAG('f', "force", &command->force, "number an event whose name is taken"),
		XP_OPT_STRING(0, "filter", &command->filter, "FILTER",
			      "names to show, with -F and -V"),
		XP_OPT_FLAG(0, "externs", &command->externs, "with -V: global variables too"),
		XP_OPT_FLAG(0, "demangle", &command->demangle, "with -F: demangle names (default)"),
		XP_OPT_FLAG('q', "quiet", &command->quiet, "do not say what was added or removed"),
		XP_OPT_COUNT('v', "verbose", &command->verbosity, "show what the kernel is told"),
		XP_OPT_IGNORED(0, "demangle-kernel", XP_VALUE_NONE),
		XP_OPT_IGNORED('m', "module", XP_VALUE_REQUIRED),
		XP_OPT_REFUSED(0, "bootconfig",
			       "-D shows the definitions in the kernel's own syntax"),
		XP_OPT_REFUSED(0, "cache",
			       "xperf keeps no cache of probes; -F lists a file's markers"),
		XP_OPT_REFUSED(0, "range", "give -V the line that you want to probe"),
		XP_OPT_REFUSED(0, "symfs", "name the file with -x or -k"),
		XP_OPT_REFUSED(0, "target-ns", "give -x /proc/PID/root/PATH"),
		XP_OPT_END,
	};

	return xp_options_parse(table, XP_OPERANDS_ANYWHERE, invocation);
}

/* As in perf, the words make one probe between them. */
static void take_operands(struct options *options, const struct xp_invocation *invocation)
{
	struct xp_buf probe = { 0 };

	for (int i = 0; i < invocation->argc; i++) {
		if (options->lists || (options->deleted.count && !options->added.count &&
				       !options->file && !strchr(invocation->argv[i], ' ')))
			xp_vec_push(options->lists ? &options->listed : &options->deleted,
				    xp_strdup(invocation->argv[i]));
		else
			xp_buf_printf(&probe, "%s%s", probe.size ? " " : "", invocation->argv[i]);
	}
	if (probe.size && options->shows_functions && !options->command.filter)
		options->command.filter = invocation->argv[0];
	else if (probe.size)
		xp_vec_push(&options->added, xp_buf_take(&probe));
	xp_buf_deinit(&probe);
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(options_deinit)
	struct options options = { .command = { invocation, .demangle = true },
				   .most_sites = USUAL_MOST_SITES };
	struct xp_probe_command *command = &options.command;

	XP_TRY(parse_options(&options, invocation));
	take_operands(&options, invocation);
	const int actions = (options.added.count || options.deleted.count) +
			    !!options.defined.count + options.lists + options.shows_functions +
			    !!options.lines + !!options.variables.count;

	if (actions != 1)
		return xp_error_remedy(xp_error_new(actions ? "these actions cannot be combined"
							    : "there is nothing to do"),
				       "give a probe to add, or one of -d, -l, -D, -F, -L and -V");
	command->options.notices = &invocation->notices;
	command->options.types_in_names = true;
	command->options.with_inlined = !options.no_inlines;
	command->options.most_sites = (size_t)options.most_sites;
	command->options.for_running_kernel = options.added.count && !command->dry_run;
	/* A probe may outlive its file. */
	if (options.file && !options.lists && !(options.deleted.count && !options.added.count))
		XP_TRY(xp_probe_find_file(options.file, &(struct xp_probe_scope){ 0 }, NULL,
					  xp_vec_add(&command->options.paths)));
	if (options.lists)
		return xp_probe_command_list(command, &options.listed);
	if (options.shows_functions)
		return xp_probe_show_functions(command);
	if (options.lines)
		return xp_probe_show_lines(command, options.lines);
	XP_VEC_FOREACH(point, &options.variables)
		XP_TRY(xp_probe_show_variables(command, *point));
	if (options.defined.count)
		return xp_probe_command_add(command, &options.defined, true);
	if (options.deleted.count) {
		XP_AUTO_ERROR struct xp_error *error =
			xp_probe_command_delete(command, &options.deleted);

		/* "-d NAME -a NAME" replaces an event, whether or not there is one. */
		if (error && (error->code != ENOENT || !options.added.count))
			return XP_TAKE(error);
	}
	return options.added.count ? xp_probe_command_add(command, &options.added, false) : NULL;
}

const struct xp_command xp_command_probe = {
	.name = "probe",
	.summary = "Define tracepoints on functions, lines and markers",
	.usage = "[OPTION...] [POINT [ARGUMENT...]]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
