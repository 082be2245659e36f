/*
 * A subcommand is the folder src/cmd/NAME, whose command.c defines `const struct xp_command
 * xp_command_NAME`. The build lists those folders in the table of subcommands.
 */
#pragma once

#include "xperf/base/error.h"

#define XP_EXIT_FAILURE 1
/* xperf's own failure, where every other status may be the workload's. */
#define XP_EXIT_OWN_FAILURE 125

struct xp_invocation {
	const struct xp_command *command;
	int argc; /* the arguments after the subcommand's name */
	char **argv;
	char **command_line;	 /* all of them, from the program's name to a NULL */
	const char *buildid_dir; /* of --buildid-dir, or NULL */
	/* Printed when the command returns, unless xp_print_notices() has shown them by then. */
	struct xp_notices notices;
	/* The exit status. If the command fails and this is still 0, failure_status is used. */
	int status;
	bool got_sigint; /* it was held back, so that the command could finish */
	const struct xp_inspector *inspector; /* if set, the command only shows its options */
};

struct xp_command {
	const char *name;
	const char *summary; /* one line */
	const char *usage;   /* what follows "xperf NAME" */
	int failure_status;
	struct xp_error *(*run)(struct xp_invocation *invocation);
};

/* `commands` ends with NULL. */
static inline const struct xp_command *xp_command_find(const struct xp_command *const *commands,
						       const char *name)
{
	while (*commands && strcmp((*commands)->name, name) != 0)
		commands++;
	return *commands;
}

#define XP_COMMAND(name) extern const struct xp_command xp_command_##name;
#include "commands.inc"
#undef XP_COMMAND
