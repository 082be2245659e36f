#include "output/guard.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>
#include <zlib.h>

#include "xperf/base/io.h"
#include "xperf/base/links.h"
#include "xperf/base/text.h"
#include "xperf/event/evlist.h"
#include "xperf/event/file.h"
#include "xperf/system/target.h"

struct input {
	char *path;
	const char *what;
	struct stat status; /* at the start: a watched file's server may stop answering */
};

/* Global, because inputs and outputs are named in parts of the program that know nothing of each
 * other. */
static XP_VEC(struct input) inputs;

static const char a_recording[] = "a recording";

static const struct {
	const char *magic;
	const char *what;
} formats[] = {
	{ "PERFILE2", a_recording }, { "2ELIFREP", a_recording }, { "PERFFILE", a_recording },
	{ "ELIFFREP", a_recording }, { ELFMAG, "a binary" },	  { "DTiJ", "a jitdump" },
};

void xp_guard_input(const char *path, const char *what)
{
	struct stat status;

	if (path && !stat(path, &status))
		xp_vec_push(&inputs, { xp_strdup(path), what, status });
}

static void guard_watched(const struct xp_file_event *file, pid_t pid)
{
	XP_AUTO_FREE char *path = xp_file_path_expand(file->path, pid, NULL);

	xp_guard_input(path, "a watched file");
}

void xp_guard_watched_files(const struct xp_evlist *events, const struct xp_target *target)
{
	XP_VEC_FOREACH(evsel, events) {
		const struct xp_file_event *file = (*evsel)->file;

		/* The files of a cgroup or of resctrl hold nothing that an output could destroy. */
		if (!file || file->per_cgroup || file->per_resctrl)
			continue;
		if (file->per_process) {
			XP_VEC_FOREACH(task, &target->tasks)
				if (task == target->tasks.items || task[-1].pid != task->pid)
					guard_watched(file, task->pid);
		} else {
			guard_watched(file, 0);
		}
	}
}

/* By its first bytes, also inside gzip; or NULL. */
static const char *format_of(const char *path)
{
	XP_AUTO_CLOSE int fd = -1;
	char start[9] = "";

	if (!xp_succeeded(xp_open_regular(path, &fd)))
		return NULL;

	gzFile file = gzdopen(xp_take_fd(&fd), "r");

	if (!file)
		xp_out_of_memory();
	gzread(file, start, sizeof(start) - 1);
	gzclose(file);
	for (size_t i = 0; i < XP_ARRAY_SIZE(formats); i++)
		if (xp_skip_prefix(start, formats[i].magic))
			return formats[i].what;
	return NULL;
}

bool xp_is_recording(const char *path)
{
	return format_of(path) == a_recording;
}

/* Those that have no magic. */
static const char *kind_by_name(const char *path)
{
	XP_AUTO_FREE char *real = realpath(path, NULL);
	XP_AUTO_FREE char *header = real ? xp_path_beside(real, "data") : NULL;
	const char *name = real ? xp_path_basename(real) : "";

	if (!fnmatch("data.+([0-9])", name, FNM_EXTMATCH) && format_of(header) == a_recording)
		return "a part of a recording";
	return fnmatch("perf-+([0-9]).map", name, FNM_EXTMATCH) ? NULL : "a perf map";
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Why it must stay, or NULL. */
static const char *value_of(const char *path, unsigned int how)
{
	struct stat status, other;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;

	const char *format = status.st_size ? format_of(path) : NULL;

	if (format == a_recording)
		return how & XP_OVERWRITE_RECORDING ? NULL : format;
	/* The inode of an input that has been replaced may be another file's by now. */
	XP_VEC_FOREACH(input, &inputs)
		if (is_same(&status, &input->status) && !stat(input->path, &other) &&
		    is_same(&status, &other))
			return input->what;
	if (!fstat(STDIN_FILENO, &other) && is_same(&status, &other))
		return "the standard input";
	if (format || how & XP_OVERWRITE_OPEN)
		return format;
	/* As `sudo xperf record` leaves it, in a directory where this user could replace it. */
	if (!(how & XP_OVERWRITE_RECORDING) && status.st_size &&
	    (status.st_mode & ACCESSPERMS) == (S_IRUSR | S_IWUSR) &&
	    faccessat(AT_FDCWD, path, R_OK, AT_EACCESS))
		return "private to another user, as a recording is";
	return kind_by_name(path);
}

static struct xp_error *check(const char *path, const char *name, unsigned int how)
{
	const char *what = value_of(path, how);

	if (!what)
		return NULL;
	return xp_error_remedy(xp_error_new("will not overwrite %s: it is %s", name, what),
			       "name another file for the output");
}

struct xp_error *xp_guard_output(const char *path, unsigned int how)
{
	XP_TRY(check(path, path, how));

	XP_AUTO_FREE char *real = how & XP_OVERWRITE_KEEPS_OLD ? realpath(path, NULL) : NULL;
	XP_AUTO_FREE char *old = real ? xp_format("%s.old", real) : NULL;

	return old ? xp_error_context(check(old, old, how), "to keep the former %s", path) : NULL;
}

struct xp_error *xp_guard_descriptor(int fd, const char *name)
{
	XP_AUTO_FREE char *path = xp_format("/proc/self/fd/%d", fd);

	return check(path, name, XP_OVERWRITE_OPEN);
}
