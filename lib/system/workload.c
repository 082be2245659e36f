#include "xperf/system/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/system/program.h"

void xp_workload_setup_save(struct xp_workload_setup *setup)
{
	struct sigaction child;

	*setup = (struct xp_workload_setup){ 0 };
	sigprocmask(SIG_SETMASK, NULL, &setup->blocked);
	setup->ignores_sigchld = !sigaction(SIGCHLD, NULL, &child) && child.sa_handler == SIG_IGN;
	getrlimit(RLIMIT_NOFILE, &setup->descriptors);
}

static bool is_missing(int code)
{
	return code == ENOENT || code == ENOTDIR;
}

static bool redirect(int fd, const char *path, int flags)
{
	XP_AUTO_CLOSE int opened = open(path, flags | O_CLOEXEC);

	return opened >= 0 && dup2(opened, fd) >= 0;
}

XP_VEC_TYPE(segments, struct iovec);

static int list_read_only_segments(struct dl_phdr_info *object, size_t size, void *context)
{
	const uintptr_t page_mask = (uintptr_t)getpagesize() - 1;
	struct segments *segments = context;

	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		const uintptr_t start = object->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W))
			xp_vec_push(segments, { (void *)(start & ~page_mask), segment->p_memsz });
	}
	return 0;
}

/*
 * The peak that wait4() gives begins at what the process held before exec. This halves that, to
 * less than a program needs that loads the C library, and tells the parent what CPU time it took.
 * Each function that runs afterwards brings 64 KiB of code back, so they are few.
 */
static void shed_memory(char *const *argv, int gate)
{
	const int peak = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
	struct segments segments = { 0 };
	struct timespec spent;

	/* Binding a function at its first call reads every library, so have that done now. */
	(void)!(read(-1, &spent, 1) + syscall(SYS_getpid) + execvp("", argv));
	dl_iterate_phdr(list_read_only_segments, &segments);
	xp_release_free_memory();
	XP_VEC_FOREACH(segment, &segments)
		syscall(SYS_madvise, segment->iov_base, segment->iov_len, MADV_DONTNEED);
	/* 5 resets the peak. Without /proc, it stays too high for the smallest programs. */
	syscall(SYS_write, peak, "5", 1);
	syscall(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &spent);
	syscall(SYS_write, gate, &spent, sizeof(spent));
}

/*
 * One byte through the gate lets it go. It answers with an errno, or by closing the gate in exec.
 */
static _Noreturn void run_child(char *const *argv, const struct xp_workload_setup *setup, int gate)
{
	/* The search is then no part of the run. */
	const char *found = setup->sheds_memory ? xp_program_find(argv[0]) : NULL;
	char go;

	prctl(PR_SET_PDEATHSIG, SIGTERM);
	setrlimit(RLIMIT_NOFILE, &setup->descriptors);
	if (setup->ignores_sigchld)
		signal(SIGCHLD, SIG_IGN);
	if (setup->stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	for (const char *const *name = setup->switches_on; name && *name; name++)
		setenv(*name, "1", true);
	sigprocmask(SIG_SETMASK, &setup->blocked, NULL);
	if (setup->input && !redirect(STDIN_FILENO, setup->input, O_RDONLY))
		_exit(XP_EXIT_NOT_EXECUTABLE);
	if (setup->discards_output && redirect(STDOUT_FILENO, "/dev/null", O_WRONLY))
		dup2(STDOUT_FILENO, STDERR_FILENO);
	if (setup->sheds_memory)
		shed_memory(argv, gate);
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
		_exit(EXIT_FAILURE);
	execvp(found ?: argv[0], argv);

	const int code = errno;

	send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(is_missing(code) ? XP_EXIT_NOT_FOUND : XP_EXIT_NOT_EXECUTABLE);
}

struct xp_error *xp_workload_fork(char *const *argv, const struct xp_workload_setup *setup,
				  struct xp_workload *workload)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return xp_error_os(errno, "cannot start %s", argv[0]);

	XP_AUTO_CLOSE int ours = ends[0];
	XP_AUTO_CLOSE int theirs = ends[1];
	const pid_t pid = fork();

	if (pid < 0)
		return xp_error_os(errno, "cannot start %s", argv[0]);
	if (!pid) {
		xp_close(&ours);
		run_child(argv, setup, theirs);
	}
	*workload =
		(struct xp_workload){ .pid = pid, .gate = xp_take_fd(&ours), .program = argv[0] };
	xp_close(&theirs);

	struct timespec spent;

	/* Waiting also keeps the shedding out of the run's time. */
	if (setup->sheds_memory &&
	    TEMP_FAILURE_RETRY(read(workload->gate, &spent, sizeof(spent))) == sizeof(spent))
		workload->setup_ns = xp_timespec_ns(spent);
	return NULL;
}

static struct xp_error *exec_failure(const char *program, int code)
{
	const bool searched = is_missing(code) && !strchr(program, '/');
	struct xp_error *error = searched ? xp_error_new("%s: command not found", program)
					  : xp_error_os(code, "cannot run %s", program);

	error->code = code;
	if (searched && !access(program, X_OK))
		return xp_error_remedy(error, "write ./%s for the one in this directory", program);
	if (!searched && code == ENOENT && !access(program, F_OK))
		return xp_error_remedy(error,
				       "the file exists, but not the interpreter that it names");
	return error;
}

struct xp_error *xp_workload_release(struct xp_workload *workload)
{
	XP_AUTO_CLOSE int gate = xp_take_fd(&workload->gate);
	int code;

	/* If it was killed while held, reaping it tells. */
	if (send(gate, "", 1, MSG_NOSIGNAL) != 1 ||
	    TEMP_FAILURE_RETRY(read(gate, &code, sizeof(code))) != sizeof(code))
		return NULL;
	return exec_failure(workload->program, code);
}

bool xp_workload_has_ended(const struct xp_workload *workload)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, (id_t)workload->pid, &info, WEXITED | WNOHANG | WNOWAIT) ||
	       info.si_pid;
}

void xp_workload_signal(const struct xp_workload *workload, int signal)
{
	if (workload->pid <= 0)
		return;
	kill(workload->pid, signal);
	kill(workload->pid, SIGCONT);
}

/* Returns what is left to take from elsewhere. */
static uint64_t deduct(struct timeval *time, uint64_t ns)
{
	const uint64_t had = xp_timeval_ns(*time), left = had - XP_MIN(had, ns);

	*time = (struct timeval){ (time_t)(left / XP_NS_PER_SEC),
				  (suseconds_t)(left % XP_NS_PER_SEC / XP_NS_PER_US) };
	return ns - (had - left);
}

void xp_workload_reap(struct xp_workload *workload, struct xp_workload_result *result)
{
	int status = 0;

	*result = (struct xp_workload_result){ 0 };
	if (!workload->pid)
		return;
	if (workload->gate >= 0)
		xp_workload_signal(workload, SIGKILL);
	xp_close(&workload->gate);
	TEMP_FAILURE_RETRY(wait4(workload->pid, &status, 0, &result->usage));
	deduct(&result->usage.ru_utime, deduct(&result->usage.ru_stime, workload->setup_ns));
	result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	result->status =
		result->signal ? XP_EXIT_SIGNAL_BASE + result->signal : WEXITSTATUS(status);
	*workload = (struct xp_workload){ 0 };
}
