/* One reading of a path, and how it is confirmed. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "parts.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"

/* A file that has stood unchanged for this long is not being rewritten. */
#define SETTLED_NS (250 * XP_NS_PER_MS)
#define FIRST_PAUSE_US 1000
#define QUICK_NS XP_NS_PER_MS
#define LONGEST_PAUSE_US 10000

enum {
	LARGEST_FILE = 16 << 20,
	FIRST_READ = 4096,
};

static bool is_on_kernfs(const struct xp_file_read *read)
{
	return read->file_system == SYSFS_MAGIC || read->file_system == CGROUP_SUPER_MAGIC ||
	       read->file_system == CGROUP2_SUPER_MAGIC ||
	       read->file_system == RDTGROUP_SUPER_MAGIC;
}

static bool is_control_file(const struct xp_file_event *event)
{
	const char *name = xp_skip_prefix(event->path, "{cgroup}/");

	return name && !strchr(name, '/');
}

bool xp_file_is_generated(const struct xp_file_read *read)
{
	return is_on_kernfs(read) || read->file_system == PROC_SUPER_MAGIC ||
	       read->file_system == DEBUGFS_MAGIC || read->file_system == TRACEFS_MAGIC;
}

/* Elsewhere a new inode is a file replaced by rename, or one that procfs has looked up afresh. */
bool xp_file_was_remade(const struct xp_file_read *before, const struct xp_file_read *now)
{
	return is_on_kernfs(now) && now->status.st_ino != before->status.st_ino;
}

static struct xp_error *parse(const struct xp_file_event *event, const struct xp_buf *bytes,
			      struct xp_file_read *out)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	xp_buf_append(&text, bytes->data, bytes->size);
	XP_TRY(xp_text_decode(&text));
	out->ends_line = text.size && text.data[text.size - 1] == '\n';
	out->length = text.size - out->ends_line;

	XP_AUTO_FREE char *copy = xp_buf_take(&text);

	return xp_file_select(event, copy, &out->sample);
}

static struct xp_error *read_open(const struct xp_file_event *event, const char *path, int fd,
				  int clock, const struct xp_file_read *last,
				  struct xp_file_read *out)
{
	XP_AUTO_BUF struct xp_buf bytes = { 0 }, rest = { 0 };
	const ssize_t count =
		TEMP_FAILURE_RETRY(read(fd, xp_buf_reserve(&bytes, FIRST_READ), FIRST_READ));
	struct statfs file_system;

	out->ended = xp_clock_ns(clock);
	if (count < 0 || fstat(fd, &out->status))
		return xp_error_os(errno, "cannot read %s", path);
	xp_buf_resize(&bytes, (size_t)count);
	/* Asking a network's file system is a request of its own. */
	if (last && last->status.st_dev == out->status.st_dev)
		out->file_system = last->file_system;
	else if (!fstatfs(fd, &file_system))
		out->file_system = (uint32_t)file_system.f_type;
	/* Reading on, only to find the end, can take a slow file as long again. */
	out->was_read = count && count < FIRST_READ && bytes.data[count - 1] == '\n' &&
			xp_succeeded(parse(event, &bytes, out)) && !out->sample.absent;
	if (out->was_read)
		return NULL;
	if (count)
		XP_TRY(xp_read_fd(fd, path, LARGEST_FILE, &rest));
	xp_buf_append(&bytes, rest.data, rest.size);
	out->was_read = true;
	return xp_error_context(parse(event, &bytes, out), "%s", path);
}

/* A read that merely lost its CPU to another task neither slept nor used that time itself. */
static uint64_t delay_since(uint64_t start_ns, const struct rusage *before)
{
	const uint64_t taken_ns = xp_now_ns() - start_ns;
	struct rusage now;

	if (taken_ns < QUICK_NS || getrusage(RUSAGE_THREAD, &now))
		return 0;

	const uint64_t used_ns = xp_timeval_ns(now.ru_stime) + xp_timeval_ns(now.ru_utime) -
				 xp_timeval_ns(before->ru_stime) - xp_timeval_ns(before->ru_utime);

	return now.ru_nvcsw > before->ru_nvcsw || used_ns > taken_ns / 2 ? taken_ns : 0;
}

/*
 * Opening the path each time follows a file that is replaced by rename. The files of a zombie
 * belong to root, but a descriptor from its lifetime still reads.
 */
static struct xp_error *read_once(const struct xp_file_event *event, const char *path, int spare_fd,
				  int clock, const struct xp_file_read *last,
				  struct xp_file_read *out)
{
	const uint64_t start_ns = xp_now_ns();
	struct rusage before = { 0 };
	int fd = -1;

	getrusage(RUSAGE_THREAD, &before);
	*out = (struct xp_file_read){ .began = xp_clock_ns(clock) };

	/* A path of the kernel's never turns into a device, so it needs no look before it is
	 * opened. */
	if (last ? is_on_kernfs(last) : is_control_file(event))
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	struct xp_error *error = (fd < 0 ? xp_open_regular(path, &fd) : NULL)
					 ?: read_open(event, path, fd, clock, last, out);

	if (error && error->code == EACCES && spare_fd >= 0 && !lseek(spare_fd, 0, SEEK_SET)) {
		xp_error_destroy(error);
		error = read_open(event, path, spare_fd, clock, last, out);
	}
	out->ended = out->ended ?: xp_clock_ns(clock);
	xp_close(&fd);
	out->delay_ns = delay_since(start_ns, &before);
	return error;
}

/* A file that has been replaced by rename is whole. */
static bool may_be_cut(const struct xp_file_read *last, const struct xp_file_read *read)
{
	return !read->ends_line && (!last || (read->length < last->length &&
					      read->status.st_ino == last->status.st_ino));
}

static bool has_settled(const struct xp_file_read *read)
{
	return xp_timespec_ns(read->status.st_mtim) + SETTLED_NS <= xp_clock_ns(CLOCK_REALTIME);
}

struct xp_error *xp_file_read(const struct xp_file_event *event, const char *path, int spare_fd,
			      int clock, const struct xp_file_read *last, struct xp_file_read *out)
{
	const uint64_t deadline_ns = xp_now_ns() + SETTLED_NS;

	for (useconds_t pause = FIRST_PAUSE_US;; pause = XP_MIN(2 * pause, LONGEST_PAUSE_US)) {
		XP_AUTO_ERROR struct xp_error *error =
			read_once(event, path, spare_fd, clock, last, out);

		if (!out->was_read || xp_file_is_generated(out))
			return XP_TAKE(error);

		const bool is_total = event->kind == XP_FILE_DELTA, is_cut = may_be_cut(last, out);
		/* Where lines never end, a shorter level is common, and waiting would pass it over.
		 */
		const bool incomplete =
			error || !out->length ||
			(is_cut && (!last || last->ends_line || (is_total && !event->wrap.digits)));
		/* A fall may be new digits beside old ones, which lasts only for a moment. */
		const bool fell = last && is_total && !out->sample.absent &&
				  xp_decimal_compare(out->sample.value, last->sample.value) < 0;

		if (incomplete ? !has_settled(out) && xp_now_ns() < deadline_ns
			       : (fell || is_cut) && pause == FIRST_PAUSE_US) {
			usleep(pause);
			continue;
		}
		if (!error && !out->sample.absent && last && last->ends_line && is_cut)
			out->sample.absent =
				"it looks half-written: it is shorter than before, and "
				"has lost its line end";
		return XP_TAKE(error);
	}
}
