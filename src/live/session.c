#include "live/session.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "live/control.h"
#include "live/exec_watch.h"
#include "output/guard.h"
#include "output/message.h"
#include "xperf/system/privileges.h"
#include "xperf/system/program.h"

/* How long a workload that got a signal is still measured, so that its way out is included. */
#define GRACE_NS XP_NS_PER_SEC
/* How long it may take over SIGTERM before the user is told what xperf waits for. */
#define PATIENCE_MS 2000
/* How often threads are looked at whose end no descriptor announces. */
#define TARGET_POLL_NS (20 * XP_NS_PER_MS)

enum {
	POLL_SIGNALS,
	POLL_CONTROL,
	POLL_TARGET,
	OWN_POLLS
};

struct run {
	struct xp_workload workload;
	const struct xp_target *target;
	struct xp_target_watch watch;
	struct xp_exec_watch execs;
	uint64_t start_ns;
	uint64_t enable_ns;
	uint64_t end_ns;
	uint64_t target_poll_ns;
	bool started;
	bool cut_short; /* the workload has been sent SIGTERM */
	bool enabled;
};

struct xp_session {
	struct xp_session_options options;
	struct xp_invocation *invocation;
	struct xp_workload_setup setup;
	struct xp_control control;
	bool owes_ack;
	bool stopped;
	bool got_sigusr2;
	int signal_fd;
	_Atomic unsigned int signals; /* how many have asked xperf to end */
	_Atomic uint64_t signal_ns;   /* when the first did */
	XP_VEC(struct pollfd) polls;
	struct run run;
};

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

static struct xp_error *catch_signals(struct xp_session *session)
{
	static const int caught[] = { SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGPIPE, SIGXFSZ };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < XP_ARRAY_SIZE(caught); i++)
		sigaddset(&set, caught[i]);
	if (!is_ignored(SIGHUP)) /* as under nohup */
		sigaddset(&set, SIGHUP);
	if (session->options.takes_sigusr2)
		sigaddset(&set, SIGUSR2);
	/* While it is ignored, the kernel reaps children and their status is lost. */
	if (session->setup.ignores_sigchld)
		signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &set, NULL);
	session->signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return session->signal_fd < 0 ? xp_error_os(errno, "cannot wait for signals") : NULL;
}

static void forward_signal(const struct xp_workload *workload, const struct signalfd_siginfo *info)
{
	const int number = (int)info->ssi_signo;
	const bool from_keyboard = info->ssi_code == SI_KERNEL && number != SIGHUP;

	/* A script's background job ignores SIGINT, and so does the workload that it starts. */
	if (number == SIGPIPE || is_ignored(number))
		xp_workload_signal(workload, SIGTERM);
	else if (!from_keyboard || getpgid(workload->pid) != getpgrp())
		xp_workload_signal(workload, number);
}

static void take_signals(struct xp_session *session)
{
	struct run *run = &session->run;
	struct signalfd_siginfo info;

	while (read(session->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		session->got_sigusr2 |= info.ssi_signo == SIGUSR2;
		if (info.ssi_signo == SIGCHLD || info.ssi_signo == SIGXFSZ ||
		    info.ssi_signo == SIGUSR2 || (info.ssi_signo == SIGPIPE && session->signals))
			continue;
		forward_signal(&run->workload, &info);
		session->invocation->got_sigint |= info.ssi_signo == SIGINT;

		const uint64_t end_ns =
			run->workload.pid && !session->signals ? xp_now_ns() + GRACE_NS : 0;

		run->end_ns = XP_MIN(run->end_ns, end_ns);
		session->signal_ns = session->signal_ns ?: xp_now_ns();
		session->signals++;
	}
}

/* False if the time ran out. A negative time is for ever. */
static bool await_signal(struct xp_session *session, int timeout_ms)
{
	const int ready =
		poll(&(struct pollfd){ .fd = session->signal_fd, .events = POLLIN }, 1, timeout_ms);

	take_signals(session);
	return ready;
}

void xp_session_end_workload(struct xp_session *session)
{
	struct run *run = &session->run;

	if (run->cut_short || !run->started || !run->workload.pid ||
	    xp_workload_has_ended(&run->workload))
		return;
	run->cut_short = true;
	xp_workload_signal(&run->workload, SIGTERM);
}

/* A workload may need its time to shut down cleanly, so only the user decides to kill it. */
static void await_workload(struct xp_session *session)
{
	const struct xp_workload *workload = &session->run.workload;
	struct xp_notices *notices = &session->invocation->notices;
	const unsigned int signals = session->signals;

	for (int timeout_ms = PATIENCE_MS; !xp_workload_has_ended(workload);) {
		if (!await_signal(session, timeout_ms)) {
			xp_notice(notices, "waiting for %s to end after SIGTERM; Ctrl-C kills it",
				  workload->program);
			xp_print_notices(notices);
			timeout_ms = -1;
		}
		if (session->signals > signals)
			xp_workload_signal(workload, SIGKILL);
	}
}

static void end_run(struct xp_session *session, struct xp_workload_result *result)
{
	struct run *run = &session->run;
	xp_session_end_workload(session);
	if (run->cut_short)
		await_workload(session);
	xp_workload_reap(&run->workload, result);
	xp_exec_watch_close(&run->execs, &result->usage);
	xp_target_watch_deinit(&run->watch);
	take_signals(session);
	if (run->cut_short && !session->signals && result->status == XP_EXIT_SIGNAL_BASE + SIGTERM)
		result->status = result->signal = 0;
	*run = (struct run){ .start_ns = run->start_ns };
}

struct xp_error *xp_session_create(const struct xp_session_options *options,
				   struct xp_invocation *invocation, struct xp_session **out)
{
	if (options->delay_ms < 0 && !options->control)
		return xp_error_remedy(xp_error_new("with -D -1 nothing would ever be measured"),
				       "add --control, and send it 'enable'");

	XP_AUTO_SESSION struct xp_session *session = XP_NEW(struct xp_session);

	XP_AUTO_FREE char *program = invocation->argc ? xp_program_find(invocation->argv[0]) : NULL;

	xp_guard_input(program, "the command to measure");
	session->options = *options;
	session->invocation = invocation;
	session->signal_fd = -1;
	xp_workload_setup_save(&session->setup);
	session->setup.stdout_to_stderr = options->stdout_to_stderr;
	session->setup.discards_output = options->discards_output;
	session->setup.sheds_memory = options->sheds_memory;
	session->setup.input = options->input;
	session->setup.switches_on = options->switches_on;
	/* Now, so that files opened after many events find room too. */
	xp_raise_descriptor_limit();
	XP_TRY(xp_control_init(&session->control, options->control));
	XP_TRY(catch_signals(session));
	*out = XP_TAKE(session);
	return NULL;
}

void xp_session_destroy(struct xp_session *session)
{
	struct xp_workload_result result;

	if (!session)
		return;
	end_run(session, &result);
	sigprocmask(SIG_SETMASK, &session->setup.blocked, NULL);
	xp_close(&session->signal_fd);
	xp_control_deinit(&session->control);
	xp_vec_deinit(&session->polls);
	free(session);
}

void xp_session_release(struct xp_session **session)
{
	xp_session_destroy(XP_TAKE(*session));
}

struct xp_error *xp_session_prepare(struct xp_session *session, struct xp_target *target)
{
	struct run *run = &session->run;

	run->target = target;
	if (!session->invocation->argc) {
		xp_target_watch_init(&run->watch, target);
		return NULL;
	}
	XP_TRY(xp_workload_fork(session->invocation->argv, &session->setup, &run->workload));
	xp_target_set_workload(target, run->workload.pid);
	return NULL;
}

void xp_session_watch_execs(struct xp_session *session, const struct xp_evlist *events,
			    bool inherits)
{
	struct run *run = &session->run;
	bool counts = false;

	XP_VEC_FOREACH(evsel, events)
		counts |= (*evsel)->kind == XP_EVSEL_COUNTER;
	if (counts)
		xp_exec_watch_open(&run->execs, run->target, run->workload.program, inherits,
				   &session->invocation->notices);
}

pid_t xp_session_pid(const struct xp_session *session)
{
	return session->run.workload.pid;
}

bool xp_session_starts_disabled(const struct xp_session *session)
{
	return session->options.delay_ms;
}

struct xp_error *xp_session_start(struct xp_session *session)
{
	const struct xp_session_options *options = &session->options;
	struct run *run = &session->run;

	run->started = true;
	run->enabled = !options->delay_ms;
	run->start_ns = xp_now_ns();

	const uint64_t measuring_ns = run->start_ns + XP_MAX(options->delay_ms, 0) * XP_NS_PER_MS;

	run->enable_ns = options->delay_ms > 0 ? measuring_ns : XP_NO_DEADLINE;
	run->end_ns = options->timeout_ms ? measuring_ns + options->timeout_ms * XP_NS_PER_MS
					  : XP_NO_DEADLINE;
	run->target_poll_ns = run->watch.target ? 0 : XP_NO_DEADLINE;
	if (xp_session_interrupted(session))
		run->end_ns = 0;

	struct xp_error *error = run->workload.pid ? xp_workload_release(&run->workload) : NULL;

	if (error) {
		struct xp_workload_result result;

		xp_workload_reap(&run->workload, &result);
		session->invocation->status = result.status;
	}
	return error;
}

uint64_t xp_session_start_ns(const struct xp_session *session)
{
	return session->run.start_ns;
}

/* Carries out the commands received, up to one that changes whether events are enabled. */
static bool obey_control(struct xp_session *session)
{
	struct run *run = &session->run;
	enum xp_control_command command;

	while (!session->stopped &&
	       (command = xp_control_next(&session->control, &session->invocation->notices))) {
		if (command == XP_CONTROL_STOP) {
			session->stopped = true;
			run->end_ns = 0;
		} else if (command != XP_CONTROL_PING) {
			run->enable_ns = XP_NO_DEADLINE;
			session->owes_ack = run->enabled != (command == XP_CONTROL_ENABLE);
			if (session->owes_ack)
				return true;
		}
		xp_control_acknowledge(&session->control);
	}
	return false;
}

static enum xp_wake toggle(struct run *run)
{
	run->enable_ns = XP_NO_DEADLINE;
	run->enabled = !run->enabled;
	return run->enabled ? XP_WAKE_ENABLE : XP_WAKE_DISABLE;
}

static void check_target(struct run *run)
{
	if (xp_target_has_ended(&run->watch))
		run->end_ns = 0;
	run->target_poll_ns = run->watch.fd < 0 ? xp_now_ns() + TARGET_POLL_NS : XP_NO_DEADLINE;
}

static void poll_until(struct pollfd *fds, size_t count, uint64_t deadline_ns)
{
	const uint64_t now = xp_now_ns();
	const uint64_t left = deadline_ns > now ? deadline_ns - now : 0;
	const struct timespec timeout = { (time_t)(left / XP_NS_PER_SEC),
					  (long)(left % XP_NS_PER_SEC) };

	ppoll(fds, count, deadline_ns == XP_NO_DEADLINE ? NULL : &timeout, NULL);
}

/* Sleeps once and serves the session's own descriptors. True if one of the caller's is ready. */
static bool sleep_once(struct xp_session *session, uint64_t deadline_ns, struct pollfd *fds,
		       size_t fd_count)
{
	struct run *run = &session->run;
	const uint64_t timers[] = { run->enable_ns, run->end_ns, run->target_poll_ns,
				    run->execs.due_ns ?: XP_NO_DEADLINE };
	const size_t first_ring = OWN_POLLS + fd_count;
	size_t ring_count;
	struct pollfd *rings = xp_exec_watch_wakeups(&run->execs, &ring_count);
	bool ready = false;

	xp_vec_reserve(&session->polls, first_ring + ring_count);

	struct pollfd *polls = session->polls.items;

	polls[POLL_SIGNALS] = (struct pollfd){ .fd = session->signal_fd, .events = POLLIN };
	polls[POLL_CONTROL] = (struct pollfd){ .fd = session->control.fd, .events = POLLIN };
	polls[POLL_TARGET] =
		(struct pollfd){ .fd = run->watch.target ? run->watch.fd : -1, .events = POLLIN };
	for (size_t i = 0; i < fd_count; i++)
		polls[OWN_POLLS + i] = (struct pollfd){ .fd = fds[i].fd, .events = fds[i].events };
	for (size_t i = 0; i < XP_ARRAY_SIZE(timers); i++)
		deadline_ns = XP_MIN(deadline_ns, timers[i]);
	for (size_t i = 0; i < ring_count; i++)
		polls[first_ring + i] = rings[i];
	poll_until(polls, first_ring + ring_count, deadline_ns);
	for (size_t i = 0; i < ring_count; i++)
		rings[i] = polls[first_ring + i];
	xp_exec_watch_check(&run->execs);
	for (size_t i = 0; i < fd_count; i++) {
		fds[i].revents = polls[OWN_POLLS + i].revents;
		ready |= fds[i].revents != 0;
	}
	if (polls[POLL_SIGNALS].revents) {
		take_signals(session);
		if (run->workload.pid && xp_workload_has_ended(&run->workload))
			run->end_ns = 0;
	}
	if (polls[POLL_CONTROL].revents)
		xp_control_receive(&session->control);
	if (polls[POLL_TARGET].revents || xp_now_ns() >= run->target_poll_ns)
		check_target(run);
	return ready;
}

enum xp_wake xp_session_wait(struct xp_session *session, uint64_t deadline_ns, struct pollfd *fds,
			     size_t fd_count)
{
	struct run *run = &session->run;

	if (session->owes_ack)
		xp_control_acknowledge(&session->control);
	session->owes_ack = false;
	for (size_t i = 0; i < fd_count; i++)
		fds[i].revents = 0;
	while (!obey_control(session)) {
		const bool ready = sleep_once(session, deadline_ns, fds, fd_count);
		const uint64_t now = xp_now_ns();

		if (obey_control(session) ||
		    (now >= run->enable_ns && run->enable_ns < run->end_ns))
			break;
		if (now >= run->end_ns)
			return XP_WAKE_END;
		if (now >= deadline_ns)
			return XP_WAKE_DEADLINE;
		if (ready || session->got_sigusr2)
			return XP_WAKE_READY;
	}
	return toggle(run);
}

bool xp_session_take_sigusr2(struct xp_session *session)
{
	const bool got = session->got_sigusr2;

	session->got_sigusr2 = false;
	return got;
}

void xp_session_finish(struct xp_session *session, struct xp_workload_result *result)
{
	const bool ran = session->run.started && session->run.workload.pid;
	struct xp_workload_result ended;

	end_run(session, &ended);
	if (ran)
		session->invocation->status = ended.status;
	if (result)
		*result = ended;
}

bool xp_session_interrupted(const struct xp_session *session)
{
	return session->signals || session->stopped;
}

uint64_t xp_session_signal_ns(const void *context)
{
	const struct xp_session *session = context;
	sigset_t waiting;

	if (session->signals || sigpending(&waiting))
		return session->signal_ns;
	return sigismember(&waiting, SIGINT) || sigismember(&waiting, SIGTERM) ||
			       sigismember(&waiting, SIGQUIT) || sigismember(&waiting, SIGHUP)
		       ? xp_now_ns()
		       : 0;
}

bool xp_session_await(struct xp_session *session, int fd, int timeout_ms)
{
	struct pollfd polls[] = { { .fd = session->signal_fd, .events = POLLIN },
				  { .fd = fd, .events = POLLIN } };
	const unsigned int signals = session->signals;

	poll(polls, XP_ARRAY_SIZE(polls), timeout_ms);
	take_signals(session);
	return session->signals == signals;
}

const struct xp_workload_setup *xp_session_setup(const struct xp_session *session)
{
	return &session->setup;
}

struct xp_error *xp_session_run_shell(struct xp_session *session, const char *command)
{
	char *const argv[] = { "/bin/sh", "-c", (char *)command, NULL };
	struct xp_workload *shell = &session->run.workload;
	struct xp_workload_result result;

	XP_TRY(xp_workload_fork(argv, &session->setup, shell));

	struct xp_error *error = xp_workload_release(shell);

	while (!xp_workload_has_ended(shell))
		await_signal(session, -1);
	end_run(session, &result);
	if (!error && result.status)
		return xp_error_new("'%s' ended with status %d", command, result.status);
	return error;
}
