#include "cmdline_reading.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"

#define PF_KTHREAD 0x00200000
#define CUT_MARK "..."

enum {
	/* Enough for all of `stat`, and for `status` up to the users. */
	HEAD_SIZE = 1024,
	/* Fields of `stat`, counted from the state. */
	FIELD_PARENT = 1,
	FIELD_FLAGS = 6,
	FIELD_START = 19,
};

void xp_cmdline_reading_deinit(struct xp_cmdline_reading *reading)
{
	xp_buf_deinit(&reading->stat);
	xp_buf_deinit(&reading->text);
}

/* In one call, so that the parts fit together. */
static bool read_start(int directory, const char *name, size_t size, struct xp_buf *out)
{
	XP_AUTO_CLOSE int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
	const ssize_t got = fd < 0 ? -1 : read(fd, xp_buf_reserve(out, size), size);

	if (got >= 0)
		xp_buf_resize(out, (size_t)got);
	return got >= 0;
}

static uint64_t stat_field(const char *state, int index)
{
	while (index-- && state)
		state = strchr(state + 1, ' ');
	return state ? strtoull(state, NULL, 10) : 0;
}

/* The real and the effective user must both be this one. */
static bool is_own(int directory, bool *own)
{
	XP_AUTO_BUF struct xp_buf status = { 0 };
	char *ids = read_start(directory, "status", HEAD_SIZE, &status)
			    ? strstr(status.data, "\nUid:")
			    : NULL;

	if (!ids)
		return false;

	const uint64_t real = strtoull(ids + strlen("\nUid:"), &ids, 10);

	*own = real == getuid() && strtoull(ids, NULL, 10) == geteuid();
	return true;
}

/* A rewritten title is padded with NULs or blanks. */
static const char *join_arguments(struct xp_buf *text)
{
	const bool is_cut = text->size > XP_CMDLINE_MAX_SIZE;

	for (size_t i = 0; i < text->size; i++)
		if (!text->data[i])
			text->data[i] = ' ';
	if (is_cut) {
		xp_buf_resize(text, XP_CMDLINE_MAX_SIZE);
		xp_buf_puts(text, CUT_MARK);
	}
	return xp_trim(text->data);
}

/* The user is checked on both sides, as a process may become another's and call exec meanwhile. */
static bool read_arguments(const struct xp_cmdline_reader *reader, int directory,
			   struct xp_cmdline_reading *out)
{
	bool may_store = true;

	if ((!reader->reads_all_users && !is_own(directory, &may_store)) ||
	    (may_store && !read_start(directory, "cmdline", XP_CMDLINE_MAX_SIZE + 1, &out->text)) ||
	    (may_store && !reader->reads_all_users && !is_own(directory, &may_store)))
		return false;
	if (may_store) {
		out->record.text = join_arguments(&out->text);
		out->record.status = *out->record.text ? XP_CMDLINE_READ : XP_CMDLINE_UNREAD;
	} else {
		out->record.status = XP_CMDLINE_WITHHELD;
	}
	return true;
}

bool xp_cmdline_read(const struct xp_cmdline_reader *reader, pid_t pid,
		     struct xp_cmdline_reading *out)
{
	XP_AUTO_FREE char *path = xp_format("/proc/%d", pid);
	struct xp_cmdline_record *record = &out->record;

	*record = (struct xp_cmdline_record){ .began = xp_clock_ns(reader->clock),
					      .pid = (uint32_t)pid,
					      .text = "" };

	/* It stays with this process, even if the pid is used again. */
	XP_AUTO_CLOSE int directory = open(path, O_PATH | O_CLOEXEC);

	if (directory < 0 || !read_start(directory, "stat", HEAD_SIZE, &out->stat))
		return false;

	char *name = strchr(out->stat.data, '('), *name_end = strrchr(out->stat.data, ')');

	if (!name || !name_end || !name_end[1] || xp_skip_prefix(name_end, ") Z"))
		return false;
	*name_end = '\0';
	record->comm = name + 1;
	record->parent_pid = (uint32_t)stat_field(name_end + 2, FIELD_PARENT);
	record->is_recorders_child = record->parent_pid == (uint32_t)getpid();
	out->start_ticks = stat_field(name_end + 2, FIELD_START);
	if (stat_field(name_end + 2, FIELD_FLAGS) & PF_KTHREAD)
		record->status = XP_CMDLINE_KERNEL;
	else if (!read_arguments(reader, directory, out))
		return false;
	record->time = xp_clock_ns(reader->clock);
	return true;
}
