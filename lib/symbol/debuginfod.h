/* Downloads by build-id. libdebuginfod is loaded on first use, if DEBUGINFOD_URLS is set. */
#pragma once

#include <pthread.h>

#include "xperf/symbol/build_id.h"

struct xp_debuginfod {
	pthread_mutex_t lock;
	bool tried;
	void *library;
	void *client;
	/* Either ends a download. */
	const _Atomic bool *stopping;
	uint64_t (*signal_ns)(const void *context); /* may be NULL */
	const void *context;
	bool gave_up;
};

enum xp_file_role {
	XP_EXECUTABLE,
	XP_DEBUG_FILE
};

void xp_debuginfod_deinit(struct xp_debuginfod *debuginfod);
/* The file's path in libdebuginfod's cache, to be freed; or NULL. */
char *xp_debuginfod_find(struct xp_debuginfod *debuginfod, enum xp_file_role role,
			 const struct xp_build_id *id);
/* Whether servers are named but cannot be asked, for want of the library. */
bool xp_debuginfod_is_missing(struct xp_debuginfod *debuginfod);
