#include "debuginfod.h"

#include <dlfcn.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"

#define LIBRARY "libdebuginfod.so.1"

void xp_debuginfod_deinit(struct xp_debuginfod *debuginfod)
{
	/* The library stays loaded: those it pulls in do not all survive being unloaded. */
	if (debuginfod->client) {
		void (*end)(void *client) = dlsym(debuginfod->library, "debuginfod_end");

		if (end)
			end(debuginfod->client);
	}
	pthread_mutex_destroy(&debuginfod->lock);
}

/* libdebuginfod calls this about once a second, and gives up unless it gets 0. */
static int must_stop(void *client, long done, long total)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
	void *(*owner_of)(void *client) = dlsym(library, "debuginfod_get_user_data");
	const struct xp_debuginfod *debuginfod = owner_of ? owner_of(client) : NULL;

	(void)done, (void)total;
	return debuginfod && *debuginfod->stopping;
}

static void start_client(struct xp_debuginfod *debuginfod)
{
	debuginfod->tried = true;
	debuginfod->library = dlopen(LIBRARY, RTLD_LAZY);
	if (!debuginfod->library)
		return;
	void *(*begin)(void) = dlsym(debuginfod->library, "debuginfod_begin");
	void (*set_owner)(void *client, void *owner) =
		dlsym(debuginfod->library, "debuginfod_set_user_data");
	void (*set_progress)(void *client, int (*call)(void *client, long done, long total)) =
		dlsym(debuginfod->library, "debuginfod_set_progressfn");

	debuginfod->client = begin ? begin() : NULL;
	/* With a function of ours, libdebuginfod would not show the progress that is asked for. */
	if (!debuginfod->client || !set_owner || !set_progress ||
	    xp_getenv("DEBUGINFOD_PROGRESS", NULL))
		return;
	set_owner(debuginfod->client, debuginfod);
	set_progress(debuginfod->client, must_stop);
}

char *xp_debuginfod_find(struct xp_debuginfod *debuginfod, enum xp_file_role role,
			 const struct xp_build_id *id)
{
	static const char *const functions[] = {
		[XP_EXECUTABLE] = "debuginfod_find_executable",
		[XP_DEBUG_FILE] = "debuginfod_find_debuginfo",
	};
	int (*find)(void *client, const uint8_t *id, int size, char **path) = NULL;
	char *path = NULL;

	if (!id->size || !xp_getenv("DEBUGINFOD_URLS", NULL))
		return NULL;
	pthread_mutex_lock(&debuginfod->lock);
	if (!debuginfod->tried)
		start_client(debuginfod);
	if (debuginfod->client)
		find = dlsym(debuginfod->library, functions[role]);
	XP_AUTO_CLOSE int fd = find ? find(debuginfod->client, id->bytes, id->size, &path) : -1;

	pthread_mutex_unlock(&debuginfod->lock);
	return fd >= 0 ? path : NULL;
}

bool xp_debuginfod_is_missing(struct xp_debuginfod *debuginfod)
{
	pthread_mutex_lock(&debuginfod->lock);
	const bool missing = debuginfod->tried && !debuginfod->client;

	pthread_mutex_unlock(&debuginfod->lock);
	return missing;
}
