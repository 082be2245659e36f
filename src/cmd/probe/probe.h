/* What the actions of `xperf probe` share. */
#pragma once

#include "cli/command.h"
#include "xperf/probe/probe.h"

struct xp_probe_command {
	struct xp_invocation *invocation;
	struct xp_probe_options options; /* with the file of -x */
	const char *filter, *source_directory;
	bool quiet, dry_run, force, demangle, externs;
	int verbosity;
};

/* events.c */
XP_MUST_USE struct xp_error *xp_probe_command_add(const struct xp_probe_command *command,
						  const struct xp_strings *texts, bool only_shown);
XP_MUST_USE struct xp_error *xp_probe_command_delete(const struct xp_probe_command *command,
						     const struct xp_strings *patterns);
/* With no pattern, all. */
XP_MUST_USE struct xp_error *xp_probe_command_list(const struct xp_probe_command *command,
						   const struct xp_strings *patterns);

/* show.c */
XP_MUST_USE struct xp_error *xp_probe_show_functions(const struct xp_probe_command *command);
XP_MUST_USE struct xp_error *xp_probe_show_lines(const struct xp_probe_command *command,
						 const char *text);
XP_MUST_USE struct xp_error *xp_probe_show_variables(const struct xp_probe_command *command,
						     const char *text);
/* Globs, each perhaps after a "!", joined by "&" and, more loosely, by "|". */
bool xp_probe_filter_passes(const char *filter, const char *name);
