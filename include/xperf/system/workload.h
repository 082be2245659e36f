/*
 * The measured command. It is forked and held, so that events can be opened on it before it runs.
 * Its end is noticed without reaping it, so that /proc/PID can still be read. It gets SIGTERM if
 * the thread that forked it dies.
 */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "xperf/base/error.h"

#define XP_EXIT_NOT_EXECUTABLE 126
#define XP_EXIT_NOT_FOUND 127
#define XP_EXIT_SIGNAL_BASE 128

/* What a measuring process changes in itself, and its workload must get as it was. */
struct xp_workload_setup {
	sigset_t blocked;
	bool ignores_sigchld;
	struct rlimit descriptors;
	/* The rest is the caller's to set. */
	bool stdout_to_stderr;
	bool discards_output;
	const char *input; /* a file to read as standard input, or NULL */
	bool sheds_memory; /* so that the peak in its usage is not that of this process */
	/* NULL, or the variables, up to a NULL, that are 1 in its environment. */
	const char *const *switches_on;
};

void xp_workload_setup_save(struct xp_workload_setup *setup);

/* A zeroed one has no process. */
struct xp_workload {
	pid_t pid;
	int gate;
	const char *program;
	uint64_t setup_ns; /* the CPU time that it took to shed memory */
};

struct xp_workload_result {
	int status; /* as a shell gives it */
	int signal; /* that ended it, or 0 */
	struct rusage usage;
};

XP_MUST_USE struct xp_error *xp_workload_fork(char *const *argv,
					      const struct xp_workload_setup *setup,
					      struct xp_workload *workload);
/* Returns once the program runs. If it cannot, the process ends with 126 or 127. */
XP_MUST_USE struct xp_error *xp_workload_release(struct xp_workload *workload);
bool xp_workload_has_ended(const struct xp_workload *workload);
/* Also wakes it if it is stopped. */
void xp_workload_signal(const struct xp_workload *workload, int signal);
/* Waits for the end, and leaves no process. One that was never released ends without running. */
void xp_workload_reap(struct xp_workload *workload, struct xp_workload_result *result);
