#include "live/dated_files.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "output/message.h"
#include "xperf/base/io.h"
#include "xperf/base/links.h"
#include "xperf/base/text.h"

enum {
	MOST_WAITING = 100,
	PATIENCE_MS = 2000,
	DATE_DIGITS = 16,
};

/* False if it is gone, or is no longer a plain file. */
static bool measure(struct xp_dated_file *file)
{
	struct stat status;

	if (lstat(file->path, &status) || !S_ISREG(status.st_mode))
		return false;
	file->bytes = (uint64_t)XP_MAX(status.st_size, status.st_blocks * S_BLKSIZE);
	file->modified_ns = xp_timespec_ns(status.st_mtim);
	return true;
}

static void forget(struct xp_dated_files *files, struct xp_dated_file *file)
{
	files->bytes -= file->bytes;
	files->own_count -= file->state != XP_DATED_EARLIER;
	free(file->path);
	memmove(file, file + 1, (size_t)(&xp_vec_last(&files->all) - file) * sizeof(*file));
	files->all.count--;
}

/* Without a limit, only the command has a use for the list. */
static void set_done(struct xp_dated_files *files, struct xp_dated_file *file)
{
	files->bytes -= file->bytes;

	const bool exists = measure(file);

	files->bytes += file->bytes;
	file->state = XP_DATED_DONE;
	if (!exists || !(files->options->most_files || files->options->budget_bytes))
		forget(files, file);
}

static struct xp_dated_file *oldest_in(const struct xp_dated_files *files,
				       enum xp_dated_state state)
{
	XP_VEC_FOREACH(file, &files->all)
		if (file->state == state)
			return file;
	return NULL;
}

static void count_as_skipped(struct xp_dated_files *files)
{
	files->waiting_count--;
	files->skipped++;
}

static void tend_command(struct xp_dated_files *files)
{
	int status;

	if (xp_switch_command_has_ended(&files->command, &status)) {
		struct xp_dated_file *file = oldest_in(files, XP_DATED_IN_USE);

		if (status && !files->failed++)
			xp_notice(&files->notices,
				  "the command of --on-switch ended with status %d for %s; further "
				  "failures are only counted",
				  status, file->path);
		set_done(files, file);
	}
	if (files->waiting_count && !files->command.busy) {
		struct xp_dated_file *file = oldest_in(files, XP_DATED_WAITING);

		files->waiting_count--;
		file->state = XP_DATED_IN_USE;
		xp_switch_command_start(&files->command, file->path);
	}
	while (files->waiting_count > MOST_WAITING) {
		xp_notice(&files->notices,
			  "the command of --on-switch is %d files behind, so the oldest that wait "
			  "for it are skipped",
			  MOST_WAITING);
		count_as_skipped(files);
		set_done(files, oldest_in(files, XP_DATED_WAITING));
	}
}

static void remove_file(struct xp_dated_files *files, struct xp_dated_file *file)
{
	struct xp_dated_file now = *file;
	/* If someone has removed what an earlier run left, this run may be using the name. */
	const bool is_same = file->state != XP_DATED_EARLIER ||
			     (measure(&now) && now.modified_ns == file->modified_ns);

	if (file->state == XP_DATED_WAITING) {
		xp_notice(
			&files->notices,
			"the command of --on-switch does not keep up, so files are removed before "
			"their turn to stay within the limit");
		count_as_skipped(files);
	}
	if (is_same && unlink(file->path) && errno != ENOENT)
		xp_notice_error(&files->notices,
				xp_error_os(errno, "cannot remove %s", file->path));
	forget(files, file);
}

/* The file that the command has stays, and so does the newest of this run. */
static struct xp_dated_file *oldest_removable(const struct xp_dated_files *files, bool only_own)
{
	XP_VEC_FOREACH(file, &files->all) {
		if (file->state == XP_DATED_EARLIER
			    ? !only_own
			    : file->state != XP_DATED_IN_USE && file != &xp_vec_last(&files->all))
			return file;
	}
	return NULL;
}

static void keep_limits(struct xp_dated_files *files, uint64_t unfinished_bytes)
{
	const size_t most = (size_t)files->options->most_files;
	const uint64_t budget = files->options->budget_bytes;
	const uint64_t reserve = XP_MAX(unfinished_bytes, budget / XP_BUDGET_RESERVE_PARTS);
	struct xp_dated_file *file;

	while (most && files->own_count > most && (file = oldest_removable(files, true)))
		remove_file(files, file);
	while (budget && files->bytes + reserve > budget && (file = oldest_removable(files, false)))
		remove_file(files, file);
	if (budget && files->bytes + unfinished_bytes > budget)
		xp_notice(&files->notices, "--switch-max-size is exceeded: it is too small for the "
					   "newest file and those that are in use");
}

void xp_dated_files_check(struct xp_dated_files *files, uint64_t unfinished_bytes)
{
	tend_command(files);
	keep_limits(files, unfinished_bytes);
	xp_print_notices(&files->notices);
}

void xp_dated_files_add(struct xp_dated_files *files, const char *path)
{
	struct xp_dated_file file = { .path = xp_strdup(path), .state = XP_DATED_WAITING };

	measure(&file);
	xp_vec_push(&files->all, file);
	files->bytes += file.bytes;
	files->own_count++;
	files->finished++;
	if (files->command.runner)
		files->waiting_count++;
	else
		set_done(files, &xp_vec_last(&files->all));
}

/* A dated file, or one that a killed recorder was writing or closing. */
static bool is_left_by_recorder(const char *suffix)
{
	const char *closing = xp_skip_prefix(suffix, XP_CLOSING_SUFFIX);
	const char *number = xp_skip_prefix(closing ?: suffix, ".");
	const size_t digits = number ? strspn(number, "0123456789") : 0;

	if (closing)
		return !*closing || (digits && !number[digits]);
	return strcmp(suffix, ".old") == 0 || (digits == DATE_DIGITS && !number[digits]);
}

static int by_age(const void *left, const void *right)
{
	const struct xp_dated_file *a = left, *b = right;

	return XP_COMPARE(a->modified_ns, b->modified_ns) ?: strcmp(a->path, b->path);
}

struct xp_error *xp_dated_files_adopt(struct xp_dated_files *files, const char *output)
{
	XP_AUTO_FREE char *path = xp_strdup(output);
	XP_AUTO_STRINGS struct xp_strings names = { 0 };

	if (!files->options->budget_bytes)
		return NULL;
	XP_TRY(xp_resolve_output_links(&path));

	XP_AUTO_FREE char *directory = xp_path_beside(path, ".");

	XP_TRY(xp_list_directory(directory, &names));
	XP_VEC_FOREACH(name, &names) {
		const char *suffix = xp_skip_prefix(*name, xp_path_basename(path));

		if (!suffix || !is_left_by_recorder(suffix))
			continue;

		struct xp_dated_file file = { .path = xp_path_beside(path, *name) };

		if (measure(&file))
			xp_vec_push(&files->all, file);
		else
			free(file.path);
		files->bytes += file.bytes;
	}
	xp_vec_sort(&files->all, by_age);
	if (files->all.count && files->command.runner)
		xp_notice(&files->notices,
			  "earlier runs have left %zu file%s; such files are removed first when "
			  "room is "
			  "needed, and are not given to the command of --on-switch",
			  files->all.count, files->all.count == 1 ? "" : "s");
	xp_dated_files_check(files, 0);
	return NULL;
}

void xp_dated_files_finish(struct xp_dated_files *files, struct xp_session *session)
{
	const uint64_t patient_until_ns = xp_now_ns() + PATIENCE_MS * XP_NS_PER_MS;

	do {
		if (files->command.busy && xp_now_ns() >= patient_until_ns)
			xp_notice(&files->notices,
				  "waiting for the command of --on-switch; Ctrl-C kills it");
		xp_dated_files_check(files, 0);
	} while (files->command.busy &&
		 xp_session_await(session, files->command.socket, PATIENCE_MS));
}

struct xp_error *xp_dated_files_open(struct xp_dated_files *files,
				     const struct xp_long_run_options *options,
				     const struct xp_session *session)
{
	files->options = options;
	if (!options->on_switch)
		return NULL;
	return xp_switch_command_open(&files->command, options->on_switch,
				      xp_session_setup(session));
}

void xp_dated_files_deinit(struct xp_dated_files *files)
{
	if (files->command.busy)
		xp_notice(&files->notices, "the command of --on-switch was killed while it had %s",
			  oldest_in(files, XP_DATED_IN_USE)->path);
	files->failed += files->command.busy;
	files->skipped += files->waiting_count;
	xp_switch_command_close(&files->command);
	if (files->failed || files->skipped)
		xp_notice(&files->notices,
			  "of %" PRIu64 " files, the command of --on-switch failed on %" PRIu64
			  " and never got %" PRIu64,
			  files->finished, files->failed, files->skipped);
	xp_print_notices(&files->notices);
	xp_notices_deinit(&files->notices);
	XP_VEC_FOREACH(file, &files->all)
		free(file->path);
	xp_vec_deinit(&files->all);
}
