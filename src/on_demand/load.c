#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <unistd.h>

#include "cli/libraries.h"
#include "on_demand/forward.h"
#include "xperf/base/thread.h"

struct wanted {
	const char *library, *name;
};

static void *find(const struct wanted *wanted)
{
	void *handle = dlopen(wanted->library, RTLD_LAZY);
	void *address = handle ? dlsym(handle, wanted->name) : NULL;

	if (!address)
		xp_library_is_missing(dlerror());
	return address;
}

static void *find_with_own_descriptors(void *wanted)
{
	if (!unshare(CLONE_FILES))
		close(STDIN_FILENO);
	return find(wanted);
}

static bool has_free_descriptor(void)
{
	const int spare = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);

	return spare >= 0 && !close(spare);
}

void *xp_library_symbol(const char *library, const char *name)
{
	struct wanted wanted = { library, name };
	const int callers_errno = errno;
	pthread_t thread;
	void *address;

	/* Counters may have taken every descriptor. A thread with a copy of the table can spare
	 * one. */
	if (has_free_descriptor() || xp_start_thread(&thread, find_with_own_descriptors, &wanted))
		address = find(&wanted);
	else
		pthread_join(thread, &address);
	errno = callers_errno;
	return address;
}

static struct xp_error *load_each(const char *const *library)
{
	for (; *library; library++)
		if (!dlopen(*library, RTLD_LAZY))
			return xp_library_error(dlerror());
	return NULL;
}

struct xp_error *xp_libraries_load(void)
{
	return load_each((const char *[]){ "libelf.so.1", "libdw.so.1", "libzstd.so.1",
					   "liblzma.so.5", "libz.so.1", "libdeflate.so.0",
					   "libcap.so.2", NULL });
}

struct xp_error *xp_libraries_load_all(void)
{
	XP_TRY(xp_libraries_load());
	return load_each(
		(const char *[]){ "libm.so.6", "libjansson.so.4", "libncursesw.so.6", NULL });
}
