/* --help, drawn from an option table. */
#pragma once

#include "cli/options.h"

/* Ends a command that was only asked about itself, once the answer is printed. */
_Noreturn void xp_exit_after_answer(const struct xp_command *command);
_Noreturn void xp_help_and_exit(const struct xp_command *command, const struct xp_option *options);
