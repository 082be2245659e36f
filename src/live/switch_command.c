#include "live/switch_command.h"

#include <errno.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"

/* The name is an argument of the shell, and so is never parsed by it. */
static char *script_for(const char *text)
{
	static const char *const uses[] = { "$1", "${1", "$@", "${@", "$*", "${*" };
	XP_AUTO_FREE char *copy = xp_strdup(text);

	for (size_t i = 0; i < XP_ARRAY_SIZE(uses); i++)
		if (strstr(text, uses[i]))
			return XP_TAKE(copy);
	return xp_format("%s \"$1\"", xp_trim(copy));
}

static int run_once(char *script, const char *path, const struct xp_workload_setup *setup)
{
	/* A whole path outlasts a cd, and cannot be taken for an option. */
	XP_AUTO_FREE char *whole = realpath(path, NULL);
	char *const argv[] = { "/bin/sh", "-c", script, "sh", whole ?: (char *)path, NULL };
	struct xp_workload shell = { 0 };
	struct xp_workload_result result;
	XP_AUTO_ERROR struct xp_error *error =
		xp_workload_fork(argv, setup, &shell) ?: xp_workload_release(&shell);

	xp_workload_reap(&shell, &result);
	return error ? result.status ?: XP_EXIT_NOT_EXECUTABLE : result.status;
}

/*
 * A session of its own keeps Ctrl-C from a command that is under way. The signals that end xperf
 * stay blocked here; this ends when the socket does.
 */
static _Noreturn void serve(int socket, const char *text, struct xp_workload_setup setup)
{
	char *script = script_for(text);
	char path[PATH_MAX + 1];
	ssize_t length;

	setsid();
	dup2(socket, STDIN_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	closefrom(STDERR_FILENO + 1);
	setup.input = "/dev/null";
	while ((length = TEMP_FAILURE_RETRY(read(STDIN_FILENO, path, PATH_MAX))) > 0) {
		path[length] = '\0';

		const int status = run_once(script, path, &setup);

		send(STDIN_FILENO, &status, sizeof(status), MSG_NOSIGNAL);
	}
	_exit(0);
}

struct xp_error *xp_switch_command_open(struct xp_switch_command *command, const char *text,
					const struct xp_workload_setup *setup)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return xp_error_os(errno, "cannot prepare for --on-switch");

	XP_AUTO_CLOSE int ours = ends[0];
	XP_AUTO_CLOSE int theirs = ends[1];
	const pid_t runner = fork();

	if (runner < 0)
		return xp_error_os(errno, "cannot prepare for --on-switch");
	if (!runner)
		serve(theirs, text,
		      (struct xp_workload_setup){ .blocked = setup->blocked,
						  .descriptors = setup->descriptors });
	*command = (struct xp_switch_command){ .runner = runner, .socket = xp_take_fd(&ours) };
	return NULL;
}

void xp_switch_command_close(struct xp_switch_command *command)
{
	if (!command->runner)
		return;
	kill(command->runner, SIGKILL);
	if (command->busy)
		kill(-command->runner, SIGKILL);
	xp_close(&command->socket);
	TEMP_FAILURE_RETRY(waitpid(command->runner, NULL, 0));
	*command = (struct xp_switch_command){ 0 };
}

void xp_switch_command_start(struct xp_switch_command *command, const char *path)
{
	send(command->socket, path, strlen(path), MSG_NOSIGNAL | MSG_DONTWAIT);
	command->busy = true;
}

bool xp_switch_command_has_ended(struct xp_switch_command *command, int *status)
{
	if (!command->busy)
		return false;

	const ssize_t length = recv(command->socket, status, sizeof(*status), MSG_DONTWAIT);

	if (length < 0 && errno == EAGAIN)
		return false;
	/* Someone has killed the runner. */
	if (length != sizeof(*status))
		*status = XP_EXIT_SIGNAL_BASE + SIGKILL;
	command->busy = false;
	return true;
}
