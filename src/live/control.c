#include "live/control.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"

enum {
	LONGEST_COMMAND = 256
};

static const char *const command_names[] = {
	[XP_CONTROL_ENABLE] = "enable",
	[XP_CONTROL_DISABLE] = "disable",
	[XP_CONTROL_PING] = "ping",
	[XP_CONTROL_STOP] = "stop",
};

static struct xp_error *open_fifo(const char *path, int *fd)
{
	struct stat status;

	if (stat(path, &status) || !S_ISFIFO(status.st_mode))
		return xp_error_remedy(xp_error_new("'%s' is not a FIFO", path),
				       "make one with mkfifo");
	/* Holding both ends, xperf neither waits for the other side nor sees it come and go. */
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return *fd < 0 ? xp_error_os(errno, "cannot open %s", path) : NULL;
}

/* The original stays open, since the workload may be the one that gives the commands. */
static struct xp_error *copy_descriptor(const char *text, int wrong_mode, int *fd)
{
	uint64_t number;

	if (!xp_parse_u64(text, &number) || number > INT32_MAX)
		return xp_error_new("'%s' is not the number of a descriptor", text);

	const int flags = fcntl((int)number, F_GETFL);

	/* What xperf inherited cannot be close-on-exec. */
	if (flags < 0 || fcntl((int)number, F_GETFD) & FD_CLOEXEC ||
	    (flags & O_ACCMODE) == wrong_mode)
		return xp_error_new("descriptor %s is not open for %s", text,
				    wrong_mode == O_WRONLY ? "reading" : "writing");
	*fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
	return *fd < 0 ? xp_error_os(errno, "cannot use descriptor %s", text) : NULL;
}

static struct xp_error *open_channel(struct xp_control *control, const char *spec)
{
	const char *fifos = xp_skip_prefix(spec, "fifo:");
	const char *list = fifos ?: xp_skip_prefix(spec, "fd:");
	XP_AUTO_STRINGS struct xp_strings ends = { 0 };

	if (list)
		xp_strings_split(&ends, list, ',');
	if (!ends.count || ends.count > 2)
		return xp_error_remedy(xp_error_new("'%s' is not a channel", spec),
				       "write fifo:CTL[,ACK] or fd:CTL[,ACK]");
	XP_TRY(fifos ? open_fifo(ends.items[0], &control->fd)
		     : copy_descriptor(ends.items[0], O_WRONLY, &control->fd));
	if (ends.count == 1 || !*ends.items[1])
		return NULL;
	if (fifos && !strcmp(ends.items[0], ends.items[1]))
		return xp_error_new("commands and acknowledgements need a FIFO each");
	return fifos ? open_fifo(ends.items[1], &control->ack_fd)
		     : copy_descriptor(ends.items[1], O_RDONLY, &control->ack_fd);
}

struct xp_error *xp_control_init(struct xp_control *control, const char *spec)
{
	*control = (struct xp_control){ .fd = -1, .ack_fd = -1 };
	return spec ? xp_error_context(open_channel(control, spec), "--control") : NULL;
}

void xp_control_deinit(struct xp_control *control)
{
	xp_close(&control->fd);
	xp_close(&control->ack_fd);
	xp_buf_deinit(&control->received);
}

void xp_control_receive(struct xp_control *control)
{
	char bytes[LONGEST_COMMAND];
	const ssize_t count = read(control->fd, bytes, sizeof(bytes));

	if (count > 0)
		xp_buf_append(&control->received, bytes, (size_t)count);
	else if (!count || (errno != EAGAIN && errno != EINTR))
		xp_close(&control->fd);
}

static enum xp_control_command find_command(const char *name)
{
	for (size_t command = XP_CONTROL_ENABLE; command < XP_ARRAY_SIZE(command_names); command++)
		if (!strcmp(name, command_names[command]))
			return (enum xp_control_command)command;
	return XP_CONTROL_NONE;
}

enum xp_control_command xp_control_next(struct xp_control *control, struct xp_notices *notices)
{
	struct xp_buf *received = &control->received;

	while (received->size) {
		/* As in perf, a newline or a NUL ends a command, and a whole one needs neither. */
		const size_t length = strcspn(received->data, "\n");
		XP_AUTO_FREE char *line = xp_strndup(received->data, length);
		const char *name = xp_trim(line);
		const enum xp_control_command command = find_command(name);

		if (!command && length == received->size && length < LONGEST_COMMAND)
			break;
		xp_buf_consume(received, XP_MIN(length + 1, received->size));
		if (command)
			return command;
		if (!*name)
			continue;
		xp_notice(notices,
			  "--control: '%s' is ignored; the commands are enable, disable, ping and "
			  "stop",
			  name);
		xp_control_acknowledge(control);
	}
	return XP_CONTROL_NONE;
}

void xp_control_acknowledge(const struct xp_control *control)
{
	/* perf sends the NUL too, and its clients read five bytes. */
	static const char ack[] = "ack\n";
	struct pollfd room = { .fd = control->ack_fd, .events = POLLOUT };

	/* A client that does not listen must not stall or end the measurement. */
	if (poll(&room, 1, 0) == 1 && room.revents == POLLOUT)
		xp_error_destroy(xp_write_all(room.fd, "the acknowledgement", ack, sizeof(ack)));
}
