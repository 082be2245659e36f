/* Finds a process's perf map and jitdump, and makes sure that they are its own. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "search.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/symbol/jit.h"
#include "xperf/system/jvm.h"
#include "xperf/system/procfs.h"
#include "xperf/system/root.h"

#define TRUST_REMEDY "if it is the recorded process's, give --symfs /"

struct xp_perf_map_writer xp_perf_map_writer_of(pid_t pid)
{
	XP_AUTO_FREE char *process = xp_format("/proc/%d", pid);
	struct xp_perf_map_writer writer = { .own_pid = pid, .directory = -1 };
	struct stat theirs, ours;

	if (stat(process, &theirs))
		return writer;
	XP_AUTO_CLOSE int directory = xp_open_tmp_of(pid);

	writer.own_pid = xp_innermost_pid(pid);
	writer.owner = theirs.st_uid;
	if (!fstat(directory, &theirs) &&
	    (stat("/tmp", &ours) || ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino))
		writer.directory = xp_take_fd(&directory);
	return writer;
}

void xp_perf_map_writer_close(struct xp_perf_map_writer *writer)
{
	xp_close(&writer->directory);
}

static struct xp_error *open_file(const char *path, bool is_dump, struct xp_jit_file *out)
{
	int fd;

	XP_TRY(xp_open_regular(path, &fd));
	*out = (struct xp_jit_file){ .open = true, .is_dump = is_dump, .fd = fd };
	return NULL;
}

/* Anyone can write to /tmp, and a pid is soon used again. */
static const char *objection(const struct stat *status, const struct xp_perf_map_writer *writer,
			     uint64_t not_before_ns)
{
	if (!S_ISREG(status->st_mode))
		return "is not a regular file";
	if (status->st_uid && status->st_uid != geteuid() && status->st_uid != writer->owner)
		return "belongs to another user";
	/* File times lag behind the clock, on some file systems by a second or two. */
	if ((uint64_t)(status->st_mtime + 2) * XP_NS_PER_SEC < not_before_ns)
		return "is older than the code that it should name";
	return NULL;
}

struct xp_error *xp_perf_map_open(const struct xp_perf_map_writer *writer, uint64_t not_before_ns,
				  struct xp_jit_file *out)
{
	XP_AUTO_FREE char *shown = xp_format("/tmp/perf-%d.map", writer->own_pid);
	XP_AUTO_CLOSE int fd =
		openat(writer->directory, writer->directory < 0 ? shown : xp_path_basename(shown),
		       O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return xp_error_remedy(
			xp_error_os(errno, "generated code needs %s", shown),
			"have the runtime write a perf map or a jitdump, as node does with "
			"--perf-prof and java with " XP_JVM_MAP_FLAGS);
	const char *why = objection(&status, writer, not_before_ns);

	if (why)
		return xp_error_remedy(xp_error_new("%s %s", shown, why), TRUST_REMEDY);
	XP_AUTO_FREE char *checked = xp_format("/proc/self/fd/%d", fd);

	return xp_error_context(open_file(checked, false, out), "%s", shown);
}

static struct xp_error *open_recorded_map(const struct xp_symbolizer *symbolizer,
					  const struct xp_binary_identity *recorded,
					  struct xp_jit_file *out)
{
	if (symbolizer->options.symfs) {
		XP_AUTO_FREE char *path =
			xp_format("%s/tmp/perf-%d.map", symbolizer->options.symfs, recorded->pid);

		return open_file(path, false, out);
	}
	XP_AUTO(xp_perf_map_writer_close)
	struct xp_perf_map_writer writer = xp_perf_map_writer_of(recorded->pid);

	return xp_perf_map_open(&writer, recorded->mapped_ns, out);
}

struct xp_error *xp_open_recorded_perf_map(const struct xp_binary *binary, struct xp_jit_file *out)
{
	return open_recorded_map(binary->symbolizer, &binary->identity, out);
}

bool xp_perf_map_exists(const struct xp_symbolizer *symbolizer, pid_t pid, uint64_t not_before_ns)
{
	const struct xp_binary_identity process = { .pid = pid, .mapped_ns = not_before_ns };
	XP_AUTO_JIT_FILE struct xp_jit_file map = { 0 };

	return xp_succeeded(open_recorded_map(symbolizer, &process, &map));
}

bool xp_is_jitdump(const char *path)
{
	const char *rest = xp_skip_prefix(xp_path_basename(path), "jit-");

	return rest && (xp_has_suffix(rest, ".dump") || xp_has_suffix(rest, ".dump (deleted)"));
}

/* With 0 for the inode, any will do. */
static struct xp_error *open_dump(const char *root, const char *path, uint64_t inode,
				  struct xp_jit_file *out)
{
	XP_AUTO_FREE char *rooted = xp_format("%s%s", root, path);
	struct stat status;

	XP_TRY(open_file(rooted, true, out));
	if (!inode || (!fstat(out->fd, &status) && status.st_ino == inode))
		return NULL;
	xp_jit_file_close(out);
	return xp_error_remedy(xp_error_new("%s is not the jitdump that was recorded", path),
			       TRUST_REMEDY);
}

struct xp_error *xp_jitdump_open(const struct xp_symbolizer *symbolizer,
				 const struct xp_binary_identity *mapped, struct xp_jit_file *out)
{
	XP_AUTO_FREE char *root = xp_format("/proc/%d/root", mapped->pid);

	if (symbolizer->options.symfs)
		return open_dump(symbolizer->options.symfs, mapped->path, 0, out);
	if (xp_succeeded(open_dump(root, mapped->path, mapped->inode, out)))
		return NULL;
	return open_dump("", mapped->path, mapped->inode, out);
}
