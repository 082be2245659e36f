#include "jvm_attach.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/system/maps.h"
#include "xperf/system/procfs.h"
#include "xperf/system/root.h"

#define LAST_PATIENCE_NS (2 * XP_NS_PER_SEC)
#define SOCKET_POLL_NS (5 * XP_NS_PER_MS)
#define EXIT_MAP_REMEDY "start it with " XP_JVM_MAP_FLAGS ", and record until it exits"

enum {
	FIRST_VERSION_WITH_MAPS = 16,
	LARGEST_COUNTERS = 2 << 20, /* the most that -XX:PerfDataMemorySize takes */
	LARGEST_MAP = 64 << 20,
	LONGEST_REPLY = 4096,
	MOST_GROUPS = 1024,
};

struct file_name {
	char text[32];
};

static struct file_name name_of(const struct xp_jvm *jvm, const char *prefix, const char *suffix)
{
	struct file_name name;

	snprintf(name.text, sizeof(name.text), "%s%d%s", prefix, jvm->own_pid, suffix);
	return name;
}

#define SOCKET_NAME(jvm) name_of(jvm, ".java_pid", "").text
#define TRIGGER_NAME(jvm) name_of(jvm, ".attach_pid", "").text
#define MAP_NAME(jvm) name_of(jvm, "perf-", ".map").text

static struct xp_error *not_now(const char *why)
{
	return xp_error_code(xp_error_new("%s", why), EAGAIN);
}

static char *process_file(const struct xp_jvm *jvm, const char *name)
{
	return xp_task_file((struct xp_task){ jvm->pid, jvm->pid }, name);
}

/* The second number on a line of the status file. */
static uint32_t effective_id(const char *status, const char *label)
{
	const char *line = strstr(status, label);
	const char *second = line ? strchr(line + strlen(label), '\t') : NULL;

	return second ? (uint32_t)strtoul(second, NULL, 10) : UINT32_MAX;
}

struct xp_error *xp_jvm_locate(struct xp_jvm *jvm)
{
	XP_AUTO_FREE char *status = process_file(jvm, "status");

	jvm->user = effective_id(status, "\nUid:\t");
	jvm->group = effective_id(status, "\nGid:\t");
	jvm->own_pid = xp_innermost_pid(jvm->pid);
	jvm->tmp = xp_open_tmp_of(jvm->pid);
	if (jvm->tmp < 0)
		return xp_error_remedy(xp_error_os(errno, "its /tmp"), "run xperf as its user");
	return jvm->user == UINT32_MAX || jvm->group == UINT32_MAX
		       ? xp_error_new("its user is not known")
		       : NULL;
}

void xp_jvm_close(struct xp_jvm *jvm)
{
	xp_close(&jvm->process);
	xp_close(&jvm->tmp);
	xp_close(&jvm->counters);
}

bool xp_jvm_has_ended(const struct xp_jvm *jvm)
{
	return poll(&(struct pollfd){ .fd = jvm->process, .events = POLLIN }, 1, 0) > 0;
}

void xp_jvm_wait(struct xp_jvm *jvm, int fd, uint64_t ns)
{
	struct pollfd polls[] = { { .fd = jvm->deadline_ns ? -1 : jvm->stop, .events = POLLIN },
				  { .fd = jvm->process, .events = POLLIN },
				  { .fd = fd, .events = POLLIN } };

	if (poll(polls, XP_ARRAY_SIZE(polls), (int)(ns / XP_NS_PER_MS)) > 0 && polls[0].revents)
		jvm->deadline_ns = xp_now_ns() + LAST_PATIENCE_NS;
}

static bool may_wait(const struct xp_jvm *jvm)
{
	return !xp_jvm_has_ended(jvm) && (!jvm->deadline_ns || xp_now_ns() < jvm->deadline_ns);
}

uint64_t xp_jvm_map_time(const struct xp_jvm *jvm)
{
	struct stat status;

	return fstatat(jvm->tmp, MAP_NAME(jvm), &status, AT_SYMLINK_NOFOLLOW) ||
			       !S_ISREG(status.st_mode) || !status.st_size
		       ? 0
		       : xp_timespec_ns(status.st_mtim);
}

bool xp_jvm_read_map(const struct xp_jvm *jvm, struct xp_buf *text)
{
	XP_AUTO_CLOSE int file = openat(jvm->tmp, MAP_NAME(jvm), O_PATH | O_NOFOLLOW | O_CLOEXEC);
	XP_AUTO_FREE char *path = xp_format("/proc/self/fd/%d", file);

	return xp_succeeded(xp_read_file(path, LARGEST_MAP, text));
}

struct xp_jvm_counters xp_jvm_read_counters(const struct xp_jvm *jvm)
{
	XP_AUTO_BUF struct xp_buf bytes = { 0 };

	if (lseek(jvm->counters, 0, SEEK_SET) ||
	    !xp_succeeded(xp_read_fd(jvm->counters, "hsperfdata", LARGEST_COUNTERS, &bytes)))
		return (struct xp_jvm_counters){ 0 };
	return xp_jvm_counters_parse(bytes.data, bytes.size);
}

/*
 * Only the file that it has mapped counts: one of that name may be a former process's. To find it
 * under `tmp` also proves that the JVM will look for the trigger there.
 */
static void open_counters(struct xp_jvm *jvm, const struct xp_maps_entry *entry)
{
	XP_AUTO_FREE char *path =
		xp_format("/proc/self/fd/%d%s", jvm->tmp, strstr(entry->name, "/hsperfdata_"));
	struct stat status;

	if (xp_succeeded(xp_open_regular(path, &jvm->counters)) &&
	    (fstat(jvm->counters, &status) || status.st_ino != entry->inode ||
	     status.st_uid != jvm->user))
		xp_close(&jvm->counters);
}

/* It may have run another program since it mapped the library. */
static struct xp_error *check_mappings(struct xp_jvm *jvm)
{
	XP_AUTO_MAPS struct xp_maps maps = { 0 };
	bool has_library = false;

	xp_close(&jvm->counters);
	XP_TRY(xp_maps_read((struct xp_task){ jvm->pid, jvm->pid }, &maps));
	XP_VEC_FOREACH(entry, &maps.entries) {
		has_library |= xp_is_jvm_library(entry->name);
		if (jvm->counters < 0 && entry->shared && strstr(entry->name, "/hsperfdata_") &&
		    xp_has_suffix(entry->name, name_of(jvm, "/", "").text))
			open_counters(jvm, entry);
	}
	return has_library ? NULL : xp_error_new("it is no JVM any more");
}

/* The thread tells the JVM's own handler from that of a program around it. */
static bool handles_sigquit(const struct xp_jvm *jvm)
{
	XP_AUTO_FREE char *status = process_file(jvm, "status");
	XP_AUTO_VEC struct xp_tasks threads = { 0 };
	const char *caught = strstr(status, "\nSigCgt:");

	if (!caught || !(strtoull(strchr(caught, ':') + 1, NULL, 16) >> (SIGQUIT - 1) & 1))
		return false;
	xp_error_destroy(xp_tasks_of_process(jvm->pid, &threads));
	XP_VEC_FOREACH(thread, &threads) {
		XP_AUTO_FREE char *name = xp_task_name(*thread);

		if (name && !strcmp(name, "Signal Dispatch"))
			return true;
	}
	return false;
}

static bool is_stopped(const struct xp_jvm *jvm)
{
	XP_AUTO_FREE char *status = process_file(jvm, "status");

	return strcasestr(status, "\nState:\tT");
}

static bool has_socket(const struct xp_jvm *jvm)
{
	return !faccessat(jvm->tmp, SOCKET_NAME(jvm), F_OK, AT_SYMLINK_NOFOLLOW | AT_EACCESS);
}

static struct xp_error *check_willing(struct xp_jvm *jvm)
{
	XP_TRY(check_mappings(jvm));

	const struct xp_jvm_counters counters = xp_jvm_read_counters(jvm);

	if (jvm->counters < 0 && !has_socket(jvm))
		return xp_error_remedy(
			not_now("it has no hsperfdata file to show that it accepts attaching"),
			"run 'jcmd %d VM.version' first, or start it without -XX:-UsePerfData and "
			"-XX:+PerfDisableSharedMem",
			jvm->pid);
	/* It publishes its version only after it calls itself started. */
	if (jvm->counters >= 0 && (!counters.started || !counters.version))
		return not_now("it is still starting");
	if (counters.started && counters.version < FIRST_VERSION_WITH_MAPS)
		return xp_error_new("only JDK %d and later write one", FIRST_VERSION_WITH_MAPS);
	if (counters.started && !counters.accepts_attaching)
		return xp_error_remedy(xp_error_new("it runs with -XX:+DisableAttachMechanism"),
				       EXIT_MAP_REMEDY);
	/* The thread names itself a moment after it is made. */
	if (!handles_sigquit(jvm))
		return xp_error_remedy(not_now("it does not handle SIGQUIT, as under -Xrs"),
				       EXIT_MAP_REMEDY);
	return NULL;
}

/* The JVM follows a link at that path, and complains on its stdout if it cannot write there. */
static struct xp_error *claim_map(const struct xp_jvm *jvm)
{
	XP_AUTO_CLOSE int made =
		openat(jvm->tmp, MAP_NAME(jvm), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	struct stat status;

	if (made < 0 && errno != EEXIST)
		return xp_error_os(errno, "/tmp/%s", MAP_NAME(jvm));
	if (fstatat(jvm->tmp, MAP_NAME(jvm), &status, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(status.st_mode) || status.st_uid != jvm->user || status.st_nlink != 1 ||
	    !(status.st_mode & S_IWUSR))
		return xp_error_remedy(
			xp_error_new("/tmp/%s is not a plain file of its own", MAP_NAME(jvm)),
			"remove that file");
	return NULL;
}

/*
 * The signal is still on its way, and would bring a thread dump if the trigger were gone. So a
 * process stays behind, and removes that once the JVM has answered or ended.
 */
static void remove_trigger_later(const struct xp_jvm *jvm)
{
	const struct file_name trigger = name_of(jvm, ".attach_pid", "");
	const struct file_name socket = name_of(jvm, ".java_pid", "");
	const int tmp = 0, process = 1;

	if (fork())
		return;
	setsid();
	dup2(jvm->tmp, tmp);
	dup2(jvm->process, process);
	closefrom(process + 1);
	while (faccessat(tmp, socket.text, F_OK, AT_EACCESS) &&
	       poll(&(struct pollfd){ .fd = process, .events = POLLIN }, 1, 100) <= 0)
		continue;
	unlinkat(tmp, trigger.text, 0);
	_exit(EXIT_SUCCESS);
}

/* A signal may be on its way to a JVM that does not run, and would then bring a thread dump. */
static struct xp_error *foreign_trigger(const struct xp_jvm *jvm, const char *place)
{
	XP_AUTO_FREE char *why = xp_format("%s is in %s already", TRIGGER_NAME(jvm), place);

	return xp_error_remedy(not_now(why), "remove that file, unless the JVM is paused or hangs");
}

static struct xp_error *start_listener(struct xp_jvm *jvm)
{
	XP_AUTO_CLOSE int trigger =
		openat(jvm->tmp, TRIGGER_NAME(jvm), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct xp_error *error = NULL;
	struct stat status;

	if (trigger < 0)
		return errno == EEXIST ? foreign_trigger(jvm, "/tmp")
				       : xp_error_os(errno, "/tmp/%s", TRIGGER_NAME(jvm));
	/* It overlooks another user's trigger, and some file systems give all files one owner. */
	if (fstat(trigger, &status) || status.st_uid != jvm->user)
		error = xp_error_new("new files in its /tmp do not belong to its user");
	/* Another program may just have started it. */
	else if (!has_socket(jvm) && syscall(SYS_pidfd_send_signal, jvm->process, SIGQUIT, NULL, 0))
		error = xp_error_os(errno, "it cannot be signalled");
	while (!error && !has_socket(jvm) && may_wait(jvm))
		xp_jvm_wait(jvm, -1, SOCKET_POLL_NS);
	if (!error && !has_socket(jvm) && !xp_jvm_has_ended(jvm)) {
		remove_trigger_later(jvm);
		return xp_error_new("it does not answer");
	}
	unlinkat(jvm->tmp, TRIGGER_NAME(jvm), 0);
	return error;
}

static struct xp_error *connect_to(const struct xp_jvm *jvm, int connection)
{
	XP_AUTO_CLOSE int file =
		openat(jvm->tmp, SOCKET_NAME(jvm), O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct ucred peer;
	socklen_t size = sizeof(peer);
	struct stat status;

	if (file < 0 || fstat(file, &status))
		return not_now("its attach socket is gone");
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	if (S_ISSOCK(status.st_mode) && status.st_uid == jvm->user) {
		if (connect(connection, (struct sockaddr *)&address, sizeof(address)))
			return not_now("its attach socket takes no connection");
		if (!getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
		    peer.pid == jvm->pid)
			return NULL;
	}
	return xp_error_remedy(xp_error_new("/tmp/%s is not its socket", SOCKET_NAME(jvm)),
			       "remove that file");
}

static struct xp_error *converse(struct xp_jvm *jvm)
{
	/* The protocol's version, the operation, and always three arguments. */
	static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
	XP_AUTO_CLOSE int connection =
		socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	char reply[LONGEST_REPLY];
	size_t size = 0;

	XP_TRY(connect_to(jvm, connection));
	jvm->has_listened = true;
	XP_TRY(claim_map(jvm));
	if (send(connection, request, sizeof(request), MSG_NOSIGNAL) != sizeof(request))
		return not_now("it hung up");
	for (ssize_t got = -1; got && size < sizeof(reply);) {
		got = read(connection, reply + size, sizeof(reply) - size);
		if (got >= 0)
			size += (size_t)got;
		else if (errno == EAGAIN && may_wait(jvm))
			xp_jvm_wait(jvm, connection, 100 * XP_NS_PER_MS);
		else
			return not_now("it does not answer");
	}
	return size ? xp_jvm_reply_parse(reply, size) : not_now("it hung up");
}

static struct xp_error *attach(struct xp_jvm *jvm)
{
	if (!jvm->has_listened && jvm->counters >= 0 && !has_socket(jvm))
		XP_TRY(start_listener(jvm));
	return converse(jvm);
}

/* The bare system calls change only this thread; the C library's would change them all. */
static struct xp_error *attach_as_its_user(struct xp_jvm *jvm)
{
	const uid_t user = geteuid();
	const gid_t group = getegid();

	if (user == jvm->user && (user || group == jvm->group))
		return attach(jvm);

	gid_t groups[MOST_GROUPS];
	const int count = getgroups(MOST_GROUPS, groups);
	struct xp_error *error =
		syscall(SYS_setgroups, 0, NULL) || syscall(SYS_setresgid, -1, jvm->group, -1) ||
				syscall(SYS_setresuid, -1, jvm->user, -1)
			? xp_error_remedy(xp_error_new("it belongs to another user"),
					  "run xperf as that user")
			: attach(jvm);

	syscall(SYS_setresuid, -1, user, -1);
	syscall(SYS_setresgid, -1, group, -1);
	syscall(SYS_setgroups, XP_MAX(count, 0), groups);
	return error;
}

struct xp_error *xp_jvm_request_map(struct xp_jvm *jvm)
{
	XP_AUTO_FREE char *other = xp_format("/proc/%d/cwd/%s", jvm->pid, TRIGGER_NAME(jvm));

	if (is_stopped(jvm))
		return not_now("it is stopped");
	if (!jvm->has_listened) {
		XP_TRY(check_willing(jvm));
		/* The JVM looks there first, and no further if the file is another user's. */
		if (!has_socket(jvm) && !access(other, F_OK))
			return foreign_trigger(jvm, "its working directory");
	}
	/* While it lives, all that /proc said under its pid was about it. */
	return xp_jvm_has_ended(jvm) ? not_now("it has ended") : attach_as_its_user(jvm);
}
