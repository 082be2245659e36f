/*
 * Runs the command of --on-switch, for one file at a time. A process of its own starts it, so the
 * recorder never waits for a fork, and the command inherits neither counters nor priority.
 */
#pragma once

#include "xperf/system/workload.h"

/* A zeroed one has no process. */
struct xp_switch_command {
	pid_t runner;
	int socket; /* readable once the command has ended */
	bool busy;
};

/* Before any thread is made. */
XP_MUST_USE struct xp_error *xp_switch_command_open(struct xp_switch_command *command,
						    const char *text,
						    const struct xp_workload_setup *setup);
/* Kills a command that still runs, with its children. */
void xp_switch_command_close(struct xp_switch_command *command);

/* Neither waits. The status is as a shell gives it. */
void xp_switch_command_start(struct xp_switch_command *command, const char *path);
bool xp_switch_command_has_ended(struct xp_switch_command *command, int *status);
