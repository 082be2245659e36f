#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/absent.h"
#include "cli/inspect.h"
#include "cli/libraries.h"
#include "cli/shrinking.h"
#include "cli/wrappers.h"
#include "complete/complete.h"
#include "on_demand/forward.h"
#include "output/dialect.h"
#include "output/escape.h"
#include "output/guard.h"
#include "output/message.h"
#include "output/notices.h"
#include "tui/screen.h"
#include "xperf/base/new_file.h"
#include "xperf/base/text.h"
#include "xperf/data/traceevent.h"
#include "xperf/system/workload.h"

static const struct xp_command *const commands[] = {
#define XP_COMMAND(name) &xp_command_##name,
#include "commands.inc"
	NULL,
};

static int failure_status = XP_EXIT_FAILURE;

_Noreturn void xp_out_of_memory(void)
{
	xp_screen_close();
	fputs("xperf: out of memory\n", stderr);
	xp_remove_temporaries();
	_exit(failure_status);
}

_Noreturn void xp_library_is_missing(const char *reason)
{
	/* Closing the screen can load a function, which frees the reason. */
	struct xp_error *error = xp_library_error(reason);

	xp_screen_close();
	xp_print_error(error);
	xp_remove_temporaries();
	_exit(failure_status);
}

static void print_overview(FILE *stream)
{
	XP_AUTO_STRINGS struct xp_strings wrappers = xp_wrappers_list();

	fputs("Usage: xperf COMMAND [OPTION...]\n\nCommands:\n", stream);
	for (const struct xp_command *const *command = commands; *command; command++)
		fprintf(stream, "  %-14s%s\n", (*command)->name, (*command)->summary);
	if (wrappers.count)
		fputs("\nWrapper scripts:\n", stream);
	XP_VEC_FOREACH(name, &wrappers) {
		XP_AUTO_FREE char *summary = xp_wrapper_comment(*name, 0);

		xp_print_escaped(stream, "  %-13s %s", *name, summary ?: "");
	}
	fputs("\n'xperf COMMAND --help' lists a command's options.\n", stream);
}

static struct xp_error *unknown_command(const char *name)
{
	XP_AUTO_STRINGS struct xp_strings wrappers = xp_wrappers_list();
	struct xp_suggestion suggestion = xp_suggestion_for(name);
	struct xp_error *error = xp_error_new("'%s' is not an xperf command", name);

	for (const struct xp_command *const *command = commands; *command; command++)
		xp_suggestion_offer(&suggestion, (*command)->name);
	XP_VEC_FOREACH(wrapper, &wrappers)
		xp_suggestion_offer(&suggestion, *wrapper);
	if (suggestion.best)
		return xp_error_remedy(error, "did you mean '%s'?", suggestion.best);
	return xp_error_remedy(error, "'xperf --help' lists the commands");
}

/* The arguments start at the subcommand's name. */
static struct xp_error *dispatch(int argc, char **argv, struct xp_invocation *invocation)
{
	const struct xp_command *command = xp_command_find(commands, argv[0]);

	if (!command) {
		XP_TRY(xp_wrapper_exec(argv));
		XP_TRY(xp_explain_absent(argv[0]));
		return unknown_command(argv[0]);
	}
	/* Parsing reorders the arguments, and recordings store them as typed. */
	XP_AUTO_FREE char **arguments = xp_memdup(argv + 1, (size_t)argc * sizeof(*argv));

	invocation->command = command;
	invocation->argc = argc - 1;
	invocation->argv = arguments;
	failure_status = command->failure_status;
	return command->run(invocation);
}

static void print_command_names(void)
{
	XP_AUTO_STRINGS struct xp_strings wrappers = xp_wrappers_list();

	for (const struct xp_command *const *command = commands; *command; command++)
		printf("%s ", (*command)->name);
	XP_VEC_FOREACH(name, &wrappers)
		printf("%s ", *name);
	puts("help");
}

/* For wrapper scripts: fails if the first file may not be overwritten. The others are inputs. */
static struct xp_error *check_output(int argc, char **argv)
{
	if (!argc)
		return xp_error_new("--check-output needs a file");
	for (int i = 1; i < argc; i++)
		xp_guard_input(argv[i], "an input");
	return xp_guard_output(argv[0], XP_OVERWRITE_PLAIN);
}

static bool is_either(const char *argument, const char *one, const char *other)
{
	return !strcmp(argument, one) || !strcmp(argument, other);
}

static struct xp_error *run(int argc, char **argv, struct xp_invocation *invocation)
{
	if (argc <= 0) {
		print_overview(stderr);
		invocation->status = XP_EXIT_FAILURE;
		return NULL;
	}
	if (!strcmp(argv[0], "--no-pager")) {
		setenv("PERF_PAGER", "cat", 1);
		return run(argc - 1, argv + 1, invocation);
	}
	if (!strcmp(argv[0], "--all-notices")) {
		xp_notices_keep_apart();
		return run(argc - 1, argv + 1, invocation);
	}
	const char *cache = xp_skip_prefix(argv[0], "--buildid-dir");

	if (cache && (!*cache || *cache == '=')) {
		const int words = *cache ? 1 : 2;

		invocation->buildid_dir = *cache ? cache + 1 : argv[1];
		if (!invocation->buildid_dir || !*invocation->buildid_dir)
			return xp_error_new("--buildid-dir needs a directory");
		setenv("PERF_BUILDID_DIR", invocation->buildid_dir, 1);
		return run(argc - words, argv + words, invocation);
	}
	/* Long text on a terminal is paged anyway. */
	if (is_either(argv[0], "--paginate", "-p"))
		return run(argc - 1, argv + 1, invocation);
	if (is_either(argv[0], "--version", "-v"))
		return dispatch(1, (char *[]){ "version", NULL }, invocation);
	if (!strcmp(argv[0], "-vv"))
		return dispatch(2, (char *[]){ "version", "--build-options", NULL }, invocation);
	if (!strcmp(argv[0], "--complete"))
		return xp_complete(commands, argc - 1, argv + 1);
	if (!strcmp(argv[0], "--check-output"))
		return check_output(argc - 1, argv + 1);
	if (!strcmp(argv[0], "--list-options"))
		return xp_inspect(commands, argc - 1, argv + 1, &xp_option_lister);
	if (!strcmp(argv[0], "--list-cmds"))
		print_command_names();
	else if (strcmp(argv[0], "help") != 0 && !is_either(argv[0], "--help", "-h"))
		return dispatch(argc, argv, invocation);
	else if (argc > 1 && argv[1][0] != '-' && strcmp(argv[1], "help") != 0)
		return dispatch(2, (char *[]){ argv[1], "--help", NULL }, invocation);
	else
		print_overview(stdout);
	return NULL;
}

static struct xp_error *flush_results(void)
{
	if (fflush(stdout))
		return xp_error_os(errno, "cannot write to standard output");
	return ferror(stdout) ? xp_error_new("cannot write to standard output") : NULL;
}

/*
 * Else a file would take the number, and messages would land in it. The stand-in fails as a closed
 * descriptor does, and a workload still finds it closed.
 */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
			return;
	}
}

static void do_nothing(int number)
{
	(void)number;
}

/* The write then fails with an errno. Unlike SIG_IGN, a handler does not reach a workload. */
static void survive_file_size_limit(void)
{
	if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
}

/* glibc reserves 64 MiB of address space for each thread's arena, which `ulimit -v` counts. */
static void respect_address_space_limit(void)
{
	if (xp_memory_limit() < SIZE_MAX)
		mallopt(M_ARENA_MAX, 1);
}

/* A shell shows the same status, but only a death by the signal tells it to end its loop too. */
static void die_by_sigint(void)
{
	fflush(NULL);
	signal(SIGINT, SIG_DFL);
	raise(SIGINT);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], XP_TRACEEVENT_ARGUMENT))
		return xp_traceevent_serve();
	xp_dialect_choose(argc ? argv[0] : "");
	reserve_standard_descriptors();
	survive_file_size_limit();
	respect_address_space_limit();
	xp_survive_shrinking_files();

	struct xp_invocation invocation = { .command_line = argv };
	XP_AUTO_ERROR struct xp_error *error = run(argc - 1, argv + 1, &invocation);

	if (!error)
		error = flush_results();
	xp_notice_shrunk_binaries(&invocation.notices);
	xp_print_notices(&invocation.notices);
	xp_notices_deinit(&invocation.notices);
	if (!error && invocation.got_sigint && invocation.status == XP_EXIT_SIGNAL_BASE + SIGINT)
		die_by_sigint();
	if (!error)
		return invocation.status;
	xp_print_error(error);
	return invocation.status ? invocation.status : failure_status;
}
