/*
 * `xperf NAME` runs the script xperf-NAME where NAME is no subcommand. It is looked for in the
 * install's libexec directory, then in the build tree, then in PATH.
 */
#pragma once

#include "xperf/base/error.h"

/* Replaces the process if there is a wrapper called argv[0]; returns NULL if there is none. */
XP_MUST_USE struct xp_error *xp_wrapper_exec(char **argv);
/* Their names, sorted. */
struct xp_strings xp_wrappers_list(void);
/* One of the comments that follow the script's first line, to be freed; or NULL. */
char *xp_wrapper_comment(const char *name, size_t index);
