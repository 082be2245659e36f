/* Starts the libtraceevent child, asks it for texts, and replaces it after a crash or a hang. */
#include "parent.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../payload/format.h"
#include "packet.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"

enum {
	/* For a child that blocks. One that loops ends itself sooner. */
	WAIT_SECONDS = 5,
	/* Each failure costs time, so a format, and in the end the library, is given up. */
	STRIKES_PER_CRASH = 1,
	STRIKES_PER_HANG = 10,
	MOST_STRIKES_PER_FORMAT = 20,
	MOST_STRIKES = 100,
};

struct xp_traceevent {
	struct xp_traceevent_options options;
	pid_t child; /* 0 while there is none */
	int socket;
	uint32_t child_number, strikes;
	uint16_t last_id;
	char *why_missing; /* NULL unless it cannot be loaded */
	bool said_missing;
	struct xp_packet answer;
	struct xp_buf text; /* of the answer */
};

void xp_traceevent_enable(struct xp_payloads *payloads, struct xp_traceevent_options options)
{
	payloads->traceevent = XP_NEW(struct xp_traceevent);
	*payloads->traceevent = (struct xp_traceevent){ .options = options, .socket = -1 };
}

/* Returns its wait status. */
static int end_child(struct xp_traceevent *traceevent)
{
	int status = 0;

	if (traceevent->child) {
		kill(traceevent->child, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(traceevent->child, &status, 0));
	}
	traceevent->child = 0;
	xp_close(&traceevent->socket);
	return status;
}

void xp_traceevent_destroy(struct xp_traceevent *traceevent)
{
	if (!traceevent)
		return;
	end_child(traceevent);
	xp_buf_deinit(&traceevent->text);
	free(traceevent->why_missing);
	free(traceevent);
}

/* Returns an errno value. */
static int spawn(int socket, pid_t *child)
{
	char *arguments[] = { "xperf", XP_TRACEEVENT_ARGUMENT, NULL };
	XP_AUTO_VEC XP_VEC(char *) environment = { 0 };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;

	/* Only what finds the library and its plugins. */
	for (char **entry = environ; entry && *entry; entry++)
		if (xp_skip_prefix(*entry, "HOME=") || xp_skip_prefix(*entry, "LD_LIBRARY_PATH=") ||
		    xp_skip_prefix(*entry, "TRACEEVENT_PLUGIN_DIR="))
			xp_vec_push(&environment, *entry);
	xp_vec_push(&environment, NULL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
	/* Its warnings go nowhere, even in a root without /dev/null. */
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	/* In a group of its own, it outlasts Ctrl-C and prints what xperf still has queued. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETPGROUP);

	const int failure = posix_spawn(child, "/proc/self/exe", &actions, &attributes, arguments,
					environment.items);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return failure;
}

static struct xp_error *start_child(struct xp_traceevent *traceevent)
{
	const struct timeval limit = { .tv_sec = WAIT_SECONDS };
	int ends[2];
	pid_t child;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return xp_error_os(errno, "cannot start a process for it");

	XP_AUTO_CLOSE int ours = ends[0];
	XP_AUTO_CLOSE int theirs = ends[1];
	const int failure = spawn(theirs, &child);

	if (failure)
		return xp_error_os(failure, "cannot start a process for it");
	setsockopt(ours, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(ours, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	traceevent->child = child;
	traceevent->socket = xp_take_fd(&ours);
	traceevent->child_number++;
	if (traceevent->options.started)
		traceevent->options.started(traceevent->options.context, child);
	return NULL;
}

static bool send_name(const struct xp_payloads *payloads, uint64_t address)
{
	const char *name =
		payloads->namer ? payloads->namer(payloads->namer_context, &address) : NULL;

	return xp_packet_send(payloads->traceevent->socket, XP_PACKET_ANSWER, address, name,
			      name ? strlen(name) : 0);
}

static void note_failure(struct xp_payload_format *format, bool timed_out)
{
	struct xp_traceevent *traceevent = format->payloads->traceevent;
	const int status = end_child(traceevent);
	const bool hung = timed_out || (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF);
	const int strikes = hung ? STRIKES_PER_HANG : STRIKES_PER_CRASH;
	struct xp_notices *notices = traceevent->options.notices;

	format->traceevent.strikes += strikes;
	traceevent->strikes += strikes;
	xp_notice(notices, "libtraceevent %s on '%s:%s'; such payloads are shown without it",
		  hung ? "hung" : "crashed", format->file->system, format->file->name);
	if (traceevent->strikes >= MOST_STRIKES)
		xp_notice(notices, "libtraceevent failed too often, and is given no more payloads");
	else if (format->traceevent.strikes >= MOST_STRIKES_PER_FORMAT)
		xp_notice(notices,
			  "libtraceevent failed too often on '%s:%s', and is given no more",
			  format->file->system, format->file->name);
}

/* Leaves the answer in the struct. A failure ends the child, and counts against the format. */
static bool ask(struct xp_payload_format *format, enum xp_packet_kind kind, uint64_t number,
		const void *bytes, size_t size)
{
	struct xp_traceevent *traceevent = format->payloads->traceevent;
	struct xp_packet *answer = &traceevent->answer;
	bool sent = xp_packet_send(traceevent->socket, kind, number, bytes, size);

	while (sent && xp_packet_receive(traceevent->socket, XP_LONGEST_PAYLOAD_TEXT, answer,
					 &traceevent->text)) {
		if (answer->kind != XP_PACKET_NAME)
			return true;
		sent = send_name(format->payloads, answer->number);
	}
	note_failure(format, errno == EAGAIN);
	return false;
}

static bool have_child(struct xp_payload_format *format)
{
	struct xp_traceevent *traceevent = format->payloads->traceevent;
	const struct xp_tracing_data *data = &format->payloads->data;

	if (traceevent->child || traceevent->why_missing)
		return traceevent->child;

	XP_AUTO_ERROR struct xp_error *error = start_child(traceevent);

	if (error) {
		traceevent->why_missing = xp_strdup(error->message);
	} else if (ask(format, XP_PACKET_START, data->long_size, data->strings.at,
		       data->strings.left) &&
		   !traceevent->answer.number) {
		traceevent->why_missing = xp_strdup(xp_buf_text(&traceevent->text));
		end_child(traceevent);
	}
	return traceevent->child;
}

/* Sees to it that a child runs and has the format, unless that is known to be of no use. */
static bool offer(struct xp_payload_format *format, enum xp_traceevent_support needed)
{
	struct xp_traceevent *traceevent = format->payloads->traceevent;
	struct xp_traceevent_format *state = &format->traceevent;

	if (state->strikes >= MOST_STRIKES_PER_FORMAT || traceevent->strikes >= MOST_STRIKES ||
	    (state->child_number && state->support < needed) ||
	    (!state->id && traceevent->last_id == UINT16_MAX) || !have_child(format))
		return false;
	if (state->child_number == traceevent->child_number)
		return true;

	XP_AUTO_BUF struct xp_buf request = { 0 };

	/* A recording's own ids may be too large for the library. */
	state->id = state->id ?: ++traceevent->last_id;
	xp_buf_printf(&request, "%s%cname: %s\nID: %d\n%s", format->file->system, '\0',
		      format->file->name, state->id, format->file->body);
	if (!ask(format, XP_PACKET_FORMAT, state->id, request.data, request.size))
		return false;
	state->child_number = traceevent->child_number;
	state->support = (uint8_t)traceevent->answer.number;
	return state->support >= needed;
}

static bool print(struct xp_payload_format *format, enum xp_traceevent_support needed,
		  struct xp_bytes payload, struct xp_buf *out)
{
	const struct xp_traceevent *traceevent = format->payloads->traceevent;

	if (!offer(format, needed) ||
	    !ask(format, XP_PACKET_PRINT, format->traceevent.id, payload.bytes, payload.size))
		return false;
	if (traceevent->answer.number == XP_TRACEEVENT_BY_FORMAT)
		format->traceevent.support = XP_TRACEEVENT_BY_FORMAT;
	if (traceevent->answer.number < needed)
		return false;
	xp_buf_puts(out, xp_buf_text(&traceevent->text));
	return true;
}

bool xp_traceevent_print(struct xp_payload_format *format, struct xp_bytes payload,
			 struct xp_buf *out)
{
	return print(format, XP_TRACEEVENT_BY_FORMAT, payload, out);
}

bool xp_traceevent_take_over(struct xp_payload_format *format, struct xp_bytes payload,
			     struct xp_buf *out)
{
	struct xp_traceevent *traceevent = format->payloads->traceevent;

	if (!traceevent)
		return false;
	/* The library takes an unknown name for 0 and prints a wrong number. A plugin knows better.
	 */
	if (format->steps.count)
		return print(format, XP_TRACEEVENT_BY_PLUGIN, payload, out);
	if (xp_traceevent_print(format, payload, out))
		return true;
	if (traceevent->why_missing && !traceevent->said_missing) {
		xp_notice(traceevent->options.notices,
			  "some payloads are shown as plain fields, since libtraceevent cannot be "
			  "loaded: %s",
			  traceevent->why_missing);
		traceevent->said_missing = true;
	}
	return false;
}
