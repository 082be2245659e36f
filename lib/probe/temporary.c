#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/probe/tracefs.h"

#define GROUP_PREFIX "xperf_run_"

enum {
	TOKEN_DIGITS = 12,
	/* A child that has yet to exec or exit may hold the events a little longer. */
	REMOVAL_TRIES = 100,
	REMOVAL_PAUSE_US = 10000,
};

struct xp_temporary_probes {
	char *tracefs, *group;
	int lock;
	size_t count;
};

static bool token_of(const char *group, uint64_t *token)
{
	const char *digits = xp_skip_prefix(group, GROUP_PREFIX);

	if (!digits || strlen(digits) != TOKEN_DIGITS ||
	    strspn(digits, "0123456789abcdef") != TOKEN_DIGITS)
		return false;
	*token = strtoull(digits, NULL, 16);
	return true;
}

bool xp_probe_group_is_temporary(const char *group)
{
	return token_of(group, &(uint64_t){ 0 });
}

/* Every mount of tracefs shows the same file. */
static int open_lock_file(const char *tracefs)
{
	XP_AUTO_FREE char *path = xp_format("%s/README", tracefs);

	return open(path, O_RDONLY | O_CLOEXEC);
}

static struct flock lock_at(short type, uint64_t token)
{
	return (struct flock){ .l_type = type, .l_start = (off_t)token, .l_len = 1 };
}

void xp_probes_sweep(const char *tracefs, struct xp_notices *notices)
{
	XP_AUTO_CLOSE int fd = open_lock_file(tracefs);
	XP_AUTO_PROBES struct xp_probes probes = { 0 };
	size_t removed = 0;
	uint64_t token;

	xp_error_destroy(xp_probes_list(tracefs, &probes));
	XP_VEC_FOREACH(probe, &probes) {
		if (!token_of(probe->group, &token))
			continue;
		struct flock lock = lock_at(F_WRLCK, token);
		XP_AUTO_FREE char *directory =
			xp_format("%s/events/%s/%s", tracefs, probe->group, probe->event);

		/* An owner that has ended in good order since the listing has left nothing. */
		if (!fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type == F_UNLCK &&
		    !access(directory, F_OK))
			removed += xp_succeeded(xp_probe_remove(tracefs, probe));
	}
	if (removed)
		xp_notice(notices, "removed %zu probe%s that a killed xperf had left", removed,
			  removed == 1 ? "" : "s");
}

struct xp_error *xp_temporary_probes_create(const char *tracefs, struct xp_notices *notices,
					    struct xp_temporary_probes **out)
{
	XP_AUTO_CLOSE int fd = open_lock_file(tracefs);
	uint64_t token;

	if (getrandom(&token, sizeof(token), GRND_NONBLOCK) != sizeof(token))
		token = xp_hash_mix(xp_now_ns(), (uint64_t)getpid());
	token >>= 64 - 4 * TOKEN_DIGITS;
	struct flock lock = lock_at(F_RDLCK, token);

	if (fd < 0 || fcntl(fd, F_OFD_SETLK, &lock))
		return xp_error_os(errno, "cannot lock %s/README", tracefs);
	xp_probes_sweep(tracefs, notices);
	*out = XP_NEW(struct xp_temporary_probes);
	**out = (struct xp_temporary_probes){
		xp_strdup(tracefs), xp_format(GROUP_PREFIX "%0*" PRIx64, TOKEN_DIGITS, token),
		.lock = xp_take_fd(&fd)
	};
	return NULL;
}

struct xp_error *xp_temporary_probes_add(struct xp_temporary_probes *owner, struct xp_probe *probe)
{
	xp_replace_string(&probe->group, xp_strdup(owner->group));
	xp_replace_string(&probe->event, xp_format("%.52s_%zu", probe->event, ++owner->count));
	return xp_probe_add(owner->tracefs, probe);
}

void xp_temporary_probes_destroy(struct xp_temporary_probes *owner)
{
	XP_AUTO_PROBES struct xp_probes probes = { 0 };
	int tries = 0;

	if (!owner)
		return;
	xp_error_destroy(xp_probes_list(owner->tracefs, &probes));
	XP_VEC_FOREACH(probe, &probes)
		while (!strcmp(probe->group, owner->group) &&
		       !xp_succeeded(xp_probe_remove(owner->tracefs, probe)) &&
		       ++tries < REMOVAL_TRIES)
			usleep(REMOVAL_PAUSE_US);
	xp_close(&owner->lock);
	free(owner->tracefs);
	free(owner->group);
	free(owner);
}
