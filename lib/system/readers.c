#include "xperf/system/readers.h"

#include <sys/stat.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/keyset.h"
#include "xperf/base/text.h"

/* A channel is a pipe's inode number, or this plus a terminal's number. */
#define TERMINAL (UINT64_C(1) << 63)

struct end {
	pid_t pid;
	uint64_t channel;
	bool reads;
};

XP_VEC_TYPE(ends, struct end);

static bool find_master(const char *process, const char *fd, struct end *end)
{
	XP_AUTO_FREE char *info = xp_read_attribute("/proc/%s/fdinfo/%s", process, fd);
	const char *index = info ? strstr(info, "tty-index:") : NULL;

	end->reads = true;
	end->channel = index ? TERMINAL + strtoull(strchr(index, ':') + 1, NULL, 10) : 0;
	return index;
}

static bool find_end(const char *process, const char *fd, struct end *end)
{
	XP_AUTO_FREE char *link = xp_format("/proc/%s/fd/%s", process, fd);
	char path[64] = "";
	struct stat status;

	if (readlink(link, path, sizeof(path) - 1) <= 0)
		return false;
	const char *inode = xp_skip_prefix(path, "pipe:[");
	const char *number = xp_skip_prefix(path, "/dev/pts/");

	if (xp_has_suffix(path, "/ptmx"))
		return find_master(process, fd, end);
	if (number)
		end->channel = TERMINAL + strtoull(number, NULL, 10);
	if (!inode || lstat(link, &status))
		return number;
	end->channel = strtoull(inode, NULL, 10);
	end->reads = status.st_mode & S_IRUSR;
	/* A program's other pipes rarely pass on what it reads. */
	return end->reads || !strcmp(fd, "1");
}

static void find_all_ends(struct ends *ends)
{
	XP_AUTO_STRINGS struct xp_strings processes = xp_directory_entries("/proc");

	XP_VEC_FOREACH(process, &processes) {
		const pid_t pid = (pid_t)strtol(*process, NULL, 10);

		if (!pid || pid == getpid())
			continue;
		XP_AUTO_STRINGS struct xp_strings fds = xp_directory_entries("/proc/%d/fd", pid);

		XP_VEC_FOREACH(fd, &fds) {
			struct end end = { .pid = pid };

			if (find_end(*process, *fd, &end))
				xp_vec_push(ends, end);
		}
	}
}

void xp_readers_of(int fd, struct xp_tasks *readers)
{
	XP_AUTO(xp_keyset_deinit) struct xp_keyset channels = { 0 };
	XP_AUTO_VEC struct ends ends = { 0 };
	XP_AUTO_FREE char *number = xp_format("%d", fd);
	struct end own = { 0 };

	find_end("self", number, &own);
	if (!own.channel)
		return;
	xp_keyset_insert(&channels, own.channel);
	find_all_ends(&ends);
	for (uint32_t i = 0; i < channels.count; i++) {
		XP_VEC_FOREACH(end, &ends) {
			if (!end->reads || end->channel != *xp_keyset_key(&channels, i, 1))
				continue;
			xp_vec_push(readers, { end->pid, end->pid });
			XP_VEC_FOREACH(output, &ends)
				if (output->pid == end->pid && !output->reads)
					xp_keyset_insert(&channels, output->channel);
		}
	}
}
