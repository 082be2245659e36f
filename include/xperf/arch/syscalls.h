/* The system calls and errors of the architecture that xperf was built for, from its headers. */
#pragma once

#include "xperf/base/compiler.h"

/* Every call has a lower number, also those newer than the headers. */
#define XP_SYSCALL_LIMIT 1024
/* A result from -1 down to minus this is an error. */
#define XP_ERRNO_MAX 4095

/* NULL for a number that the headers lack. */
const char *xp_syscall_name(int64_t number);
/* The kernel's function for a call, after which its tracepoints are named. */
const char *xp_syscall_function(const char *name);
/* Whether those numbers are valid on a machine whose `uname -m` says this. */
bool xp_syscall_names_suit(const char *machine);

/* Likewise, and with the codes by which the kernel restarts a call. */
const char *xp_errno_name(int code);
/* NULL where there is no name. */
const char *xp_errno_meaning(int code);
