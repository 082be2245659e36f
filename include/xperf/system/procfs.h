/* In a new PID namespace, /proc stays that of the outer one until somebody mounts it afresh. */
#pragma once

#include <sys/types.h>

#include "xperf/base/compiler.h"

#define XP_PROC_REMEDY "mount a /proc for this PID namespace, as 'unshare --mount-proc' does"

/* Whether /proc/N is the process that has the id N here. */
bool xp_proc_is_ours(void);
/* The N of a process's directory /proc/N; 0 if it has none, or the kernel cannot tell. */
pid_t xp_proc_id(pid_t pid);
/* The id that a process has in its own PID namespace. */
pid_t xp_innermost_pid(pid_t pid);
