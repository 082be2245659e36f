#include "debuginfod.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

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
	struct xp_debuginfod *debuginfod = owner_of ? owner_of(client) : NULL;

	(void)done, (void)total;
	if (!debuginfod)
		return 0;
	debuginfod->gave_up |=
		*debuginfod->stopping ||
		(debuginfod->signal_ns && debuginfod->signal_ns(debuginfod->context));
	return debuginfod->gave_up;
}

/*
 * libdebuginfod 0.188 takes a download that was given up for a file that no server has. It leaves
 * an empty one in its cache, and for ten minutes no program asks again.
 */
static void remove_false_miss(enum xp_file_role role, const struct xp_build_id *id)
{
	static const char *const caches[][2] = {
		{ "DEBUGINFOD_CACHE_PATH", "" },
		{ "HOME", "/.debuginfod_client_cache" },
		{ "XDG_CACHE_HOME", "/debuginfod_client" },
		{ "HOME", "/.cache/debuginfod_client" },
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(caches); i++) {
		XP_AUTO_FREE char *path =
			xp_format("%s%s/%s/%s", xp_getenv(caches[i][0], ""), caches[i][1],
				  xp_build_id_format(id).text,
				  role == XP_EXECUTABLE ? "executable" : "debuginfo");
		struct stat status;

		if (!lstat(path, &status) && S_ISREG(status.st_mode) && !status.st_size)
			unlink(path);
	}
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

	if (fd < 0 && debuginfod->gave_up)
		remove_false_miss(role, id);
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
