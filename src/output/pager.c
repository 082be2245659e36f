#include "output/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "xperf/base/io.h"

static pid_t pager;
static size_t pager_width;

size_t xp_terminal_width(void)
{
	struct winsize size;

	if (pager)
		return pager_width;
	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

static const char *choose_pager(void)
{
	const char *name = getenv("PERF_PAGER");

	if (!name)
		name = getenv("PAGER");
	if (!name && !access("/usr/bin/pager", X_OK))
		name = "/usr/bin/pager";
	if (!name && !access("/usr/bin/less", X_OK))
		name = "/usr/bin/less";
	return name && *name && strcmp(name, "cat") != 0 ? name : NULL;
}

/* The terminal belongs to the pager until it quits. */
static void wait_for_pager(void)
{
	close(STDOUT_FILENO);
	if (!isatty(STDERR_FILENO))
		close(STDERR_FILENO);
	while (waitpid(pager, NULL, 0) < 0 && errno == EINTR)
		continue;
}

static void flush_and_wait(void)
{
	fflush(stdout);
	wait_for_pager();
}

static void wait_and_die(int signal_number)
{
	wait_for_pager();
	raise(signal_number);
}

static bool spawn_pager(const char *command, int input)
{
	char *const arguments[] = { "sh", "-c", (char *)command, NULL };
	posix_spawn_file_actions_t actions;

	/* Quit if it fits one screen, pass colours, cut long lines, and do not clear. */
	setenv("LESS", "FRSX", 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	const int failed = posix_spawn(&pager, "/bin/sh", &actions, NULL, arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	return !failed;
}

void xp_pager_start(void)
{
	static const int fatal_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
	const struct sigaction action = { .sa_handler = wait_and_die, .sa_flags = SA_RESETHAND };
	const char *command = choose_pager();
	int ends[2];

	if (pager || !command || !isatty(STDOUT_FILENO) || pipe2(ends, O_CLOEXEC))
		return;
	XP_AUTO_CLOSE int read_end = ends[0];
	XP_AUTO_CLOSE int write_end = ends[1];

	pager_width = xp_terminal_width();
	fflush(stdout);
	if (!spawn_pager(command, read_end))
		return;
	dup2(write_end, STDOUT_FILENO);
	/* Or the pager would draw over the notices. */
	if (isatty(STDERR_FILENO))
		dup2(write_end, STDERR_FILENO);
	for (size_t i = 0; i < XP_ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &action, NULL);
	atexit(flush_and_wait);
}
