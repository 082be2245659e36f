/* What this process may do with perf events, and the limits on it. */
#pragma once

#include "xperf/base/error.h"

/* The highest perf_event_paranoid at which a process without capabilities may do each. */
enum xp_access {
	XP_ACCESS_RAW_TRACEPOINTS = -1, /* also lifts the limit on locked memory */
	XP_ACCESS_CPUS = 0,
	XP_ACCESS_KERNEL = 1,
	XP_ACCESS_USER = 2,
};

struct xp_privileges {
	bool has_perf_events; /* the kernel was built with them */
	int paranoid;
	/* Effective capabilities; false inside a user namespace, where perf events ignore them. */
	bool perfmon; /* CAP_PERFMON or CAP_SYS_ADMIN */
	bool sys_admin;
	bool sys_ptrace;
	bool in_user_namespace;
	bool seccomp;		  /* some filter is installed */
	uint64_t perf_mlock_kb;	  /* for each CPU, shared by all processes of the user */
	uint64_t memlock_bytes;	  /* RLIMIT_MEMLOCK, which comes on top; UINT64_MAX for none */
	uint64_t descriptors;	  /* the hard limit */
	uint64_t max_sample_rate; /* 0 if unknown */
	uint64_t max_stack;	  /* 0 if unknown */
};

void xp_privileges_read(struct xp_privileges *privileges);
bool xp_privileges_allow(const struct xp_privileges *privileges, enum xp_access access);
/* The commands that would grant it, to be freed. */
XP_ALLOCATES char *xp_privileges_remedy(const struct xp_privileges *privileges,
					enum xp_access access);

/* Other than the first, whose ids are those in the payloads of tracepoints. */
bool xp_in_pid_namespace(void);

/* Raises the soft limit to the hard one. False if it was there already. Keeps errno. */
bool xp_raise_descriptor_limit(void);
/* open(2) with O_CLOEXEC that raises the limit when it is in the way. */
int xp_open_raising_limit(const char *path, int flags);
