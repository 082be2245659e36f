#include "xperf/probe/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/system/sysfs.h"

#define LARGEST_LIST ((size_t)64 << 20)
/* By default the kernel follows only a few calls of a function at once, and misses the others. */
#define CALLS_AT_ONCE "1024"

static char *control_file(const char *tracefs, bool in_kernel)
{
	return xp_format("%s/%cprobe_events", tracefs, in_kernel ? 'k' : 'u');
}

static char *define(const struct xp_probe *probe, const struct xp_probe_site *site,
		    const char *path)
{
	struct xp_buf line = { 0 };

	xp_buf_puts(&line, site->returns ? "r" : "p");
	if (site->returns && !path && xp_probe_group_is_temporary(probe->group))
		xp_buf_puts(&line, CALLS_AT_ONCE);
	xp_buf_printf(&line, ":%s/%s %s%s%s", probe->group, probe->event, path ?: "",
		      path ? ":" : "", site->place);
	XP_VEC_FOREACH(fetch, &site->fetches)
		xp_buf_printf(&line, " %s=%s%s%s", fetch->name, fetch->source,
			      fetch->type ? ":" : "", fetch->type ?: "");
	return xp_buf_take(&line);
}

char *xp_probe_definition(const struct xp_probe *probe, const struct xp_probe_site *site)
{
	return define(probe, site, site->path);
}

/* Truncating the file would remove everybody's probes. */
static struct xp_error *open_control(const char *tracefs, bool in_kernel, int *fd)
{
	XP_AUTO_FREE char *path = control_file(tracefs, in_kernel);

	*fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (*fd >= 0)
		return NULL;
	if (errno == ENOENT)
		return xp_error_remedy(
			xp_error_new("this kernel has no %s", in_kernel ? "kprobes" : "uprobes"),
			"it must be built with CONFIG_%cPROBE_EVENTS", in_kernel ? 'K' : 'U');
	return xp_error_remedy(xp_error_os(errno, "cannot define probes in %s", path),
			       "that needs root, a writable tracefs and a kernel not in lockdown");
}

struct xp_error *xp_probe_find_tracefs(struct xp_notices *notices, char **tracefs)
{
	struct xp_error *error = xp_tracefs_find(notices, tracefs);

	/* The usual remedy only lets the user read it. */
	return error && geteuid() ? xp_error_remedy(error, "run as root, which probes need")
				  : error;
}

struct xp_error *xp_probe_check_access(const char *tracefs, bool in_kernel)
{
	XP_AUTO_CLOSE int fd = -1;

	return open_control(tracefs, in_kernel, &fd);
}

/* An entry of the log is "[TIME] WHO: error: REASON", and then "  Command: LINE". */
static char *logged_reason(const char *tracefs, const char *line)
{
	XP_AUTO_FREE char *path = xp_format("%s/error_log", tracefs);
	XP_AUTO_STRINGS struct xp_strings lines = { 0 };
	XP_AUTO_BUF struct xp_buf log = { 0 };

	if (xp_succeeded(xp_read_file(path, LARGEST_LIST, &log)))
		xp_strings_split(&lines, xp_buf_text(&log), '\n');
	for (size_t i = lines.count; i-- > 1;) {
		const char *command = xp_skip_prefix(lines.items[i], "Command: ");
		const char *reason = strstr(lines.items[i - 1], "error: ");

		if (command && reason && xp_skip_prefix(line, command))
			return xp_strdup(reason + strlen("error: "));
	}
	return NULL;
}

static struct xp_error *add_site(const char *tracefs, int control, const struct xp_probe *probe,
				 const struct xp_probe_site *site)
{
	/* The kernel cuts a definition at blanks and at a comment. */
	const bool is_awkward = site->path && strpbrk(site->path, " \t\r\n\f\v#");
	XP_AUTO_CLOSE int file = is_awkward ? open(site->path, O_PATH | O_CLOEXEC) : -1;

	if (is_awkward && file < 0)
		return xp_error_os(errno, "probing %s", site->path);
	XP_AUTO_FREE char *stand_in = is_awkward ? xp_format("/proc/self/fd/%d", file) : NULL;
	XP_AUTO_FREE char *line = define(probe, site, stand_in ?: site->path);

	if (write(control, line, strlen(line)) >= 0)
		return NULL;
	const int code = errno;
	XP_AUTO_FREE char *reason = logged_reason(tracefs, line);

	return xp_error_remedy(xp_error_new("the kernel refuses the probe at %s: %s", site->label,
					    reason ?: strerror(code)),
			       "it was given '%s'", line);
}

struct xp_error *xp_probe_add(const char *tracefs, const struct xp_probe *probe)
{
	XP_AUTO_CLOSE int fd = -1;

	XP_TRY(open_control(tracefs, !probe->sites.items->path, &fd));
	XP_VEC_FOREACH(site, &probe->sites) {
		struct xp_error *error = add_site(tracefs, fd, probe, site);

		if (error && site != probe->sites.items)
			xp_error_destroy(xp_probe_remove(tracefs, probe));
		XP_TRY(error);
	}
	return NULL;
}

struct xp_error *xp_probe_remove(const char *tracefs, const struct xp_probe *probe)
{
	XP_AUTO_FREE char *line = xp_format("-:%s/%s", probe->group, probe->event);
	XP_AUTO_CLOSE int fd = -1;

	XP_TRY(open_control(tracefs, !probe->sites.items->path, &fd));
	if (write(fd, line, strlen(line)) >= 0 || errno == ENOENT)
		return NULL;
	struct xp_error *error =
		xp_error_os(errno, "cannot remove %s:%s", probe->group, probe->event);

	return error->code == EBUSY ? xp_error_remedy(error, "end the program that is using it")
				    : error;
}

/* "p:GROUP/EVENT [PATH:]PLACE NAME=SOURCE[:TYPE]..." */
static void read_line(const char *line, bool in_kernel, struct xp_probes *out)
{
	XP_AUTO_STRINGS struct xp_strings words = { 0 };
	struct xp_probe *probe = NULL;

	xp_strings_split(&words, line, ' ');
	char *group = words.count > 1 ? strchr(*words.items, ':') : NULL;
	char *event = group ? strchr(group++, '/') : NULL;
	const char *colon = event && !in_kernel ? strrchr(words.items[1], ':') : NULL;

	if (!event || (!in_kernel && !colon))
		return;
	*event++ = '\0';
	XP_VEC_FOREACH(known, out)
		if (!strcmp(known->group, group) && !strcmp(known->event, event))
			probe = known;
	if (!probe) {
		xp_vec_push(out, { xp_strdup(group), .event = xp_strdup(event) });
		probe = &xp_vec_last(out);
	}
	struct xp_probe_site *site = xp_vec_add(&probe->sites);

	site->returns = *line == 'r';
	site->path = colon ? xp_strndup(words.items[1], (size_t)(colon - words.items[1])) : NULL;
	site->place = xp_strdup(colon ? colon + 1 : words.items[1]);
	for (size_t i = 2; i < words.count; i++) {
		const size_t length = strcspn(words.items[i], "=");

		if (words.items[i][length])
			xp_vec_push(&site->fetches,
				    { xp_strndup(words.items[i], length),
				      .source = xp_strdup(words.items[i] + length + 1) });
	}
}

struct xp_error *xp_probes_list(const char *tracefs, struct xp_probes *out)
{
	for (int in_kernel = 1; in_kernel >= 0; in_kernel--) {
		XP_AUTO_FREE char *path = control_file(tracefs, in_kernel);
		XP_AUTO_STRINGS struct xp_strings lines = { 0 };
		XP_AUTO_BUF struct xp_buf text = { 0 };
		XP_AUTO_ERROR struct xp_error *error = xp_read_file(path, LARGEST_LIST, &text);

		if (error && error->code != ENOENT)
			return XP_TAKE(error);
		xp_strings_split(&lines, xp_buf_text(&text), '\n');
		XP_VEC_FOREACH(line, &lines)
			read_line(*line, in_kernel, out);
	}
	return NULL;
}
