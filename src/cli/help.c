#include "cli/help.h"

#include <stdio.h>
#include <unistd.h>

#include "xperf/base/buf.h"

enum {
	HELP_COLUMN = 30,
	LINE_WIDTH = 100
};

static void append_synopsis(struct xp_buf *line, const struct xp_option *option)
{
	if (option->letter)
		xp_buf_printf(line, "  -%c%s", option->letter, option->name ? ", " : "");
	else
		xp_buf_puts(line, "      ");
	if (option->name)
		xp_buf_printf(line, "--%s", option->name);
	if (!option->value_name)
		return;
	if (option->takes == XP_VALUE_ATTACHED)
		xp_buf_printf(line, "[%s%s]", option->name ? "=" : "", option->value_name);
	else
		xp_buf_printf(line, option->takes == XP_VALUE_REQUIRED ? " %s" : " [%s]",
			      option->value_name);
}

/* The length of the words that fit on one line. */
static int line_length(const char *text)
{
	const size_t room = LINE_WIDTH - HELP_COLUMN;
	const char *blank = strlen(text) > room ? memrchr(text, ' ', room + 1) : NULL;

	return (int)(blank ? (size_t)(blank - text) : strlen(text));
}

/* The first row with a letter has it. */
static struct xp_option as_reachable(const struct xp_option *options,
				     const struct xp_option *option)
{
	struct xp_option reachable = *option;

	for (; options < option; options++)
		if (options->letter == option->letter)
			reachable.letter = 0;
	return reachable;
}

static void print_option(const struct xp_option *option)
{
	XP_AUTO_BUF struct xp_buf synopsis = { 0 };
	const char *text = option->help;

	append_synopsis(&synopsis, option);
	if (synopsis.size + 2 > HELP_COLUMN) {
		puts(synopsis.data);
		xp_buf_resize(&synopsis, 0);
	}
	do {
		const int length = line_length(text);

		printf("%-*s%.*s\n", HELP_COLUMN, synopsis.data, length, text);
		xp_buf_resize(&synopsis, 0);
		text += length + strspn(text + length, " ");
	} while (*text);
}

_Noreturn void xp_help_and_exit(const struct xp_command *command, const struct xp_option *options)
{
	printf("Usage: xperf %s %s\n%s\n%s", command->name, command->usage, command->summary,
	       options->heading ? "" : "\n");
	for (const struct xp_option *option = options; !xp_option_is_end(option); option++) {
		const struct xp_option reachable = as_reachable(options, option);

		if (option->heading)
			printf("\n%s:\n", option->help);
		else if (!option->hidden)
			print_option(&reachable);
	}
	xp_exit_after_answer(command);
}

_Noreturn void xp_exit_after_answer(const struct xp_command *command)
{
	const bool failed = fflush(stdout) || ferror(stdout);

	if (failed)
		perror("xperf: cannot write to standard output");
	/* Not exit(): what the options before --help allocated is no leak. */
	_exit(failed ? command->failure_status : 0);
}
